#include <fmt/format.h>
#include <sys/resource.h>

#include <CLI/CLI.hpp>

#include "benchmarks/load/engine.hpp"
#include "benchmarks/load/game.hpp"
#include "benchmarks/load/machine_limits.hpp"
#include "benchmarks/load/watchers.hpp"

namespace numberhub::load {
namespace {

struct Options {
    Target target;
    Work work;
    std::string protocol = "ws";
    std::uint32_t redis_numbers = 65'535;
    bool json = false;
    bool fill = false;
    std::size_t watchers = 0;
    std::size_t players = 0;
    bool serve_echo = false;
    std::string sync_folder;
};

constexpr const char* description =
    "Loads a numberhub server, or Redis doing the same job, and reports objects a second and\n"
    "latency. Requests register a new key and unregister the oldest, by turns. Every reply is\n"
    "checked: a refusal, a reply out of order or a duplicate number ends the run with status 1.\n"
    "Ctrl-C ends it early, with a report.";

constexpr const char* footer =
    "The zone needs room for the held objects and for all that cool meanwhile, so give it\n"
    "cooldown_ms = 0 or a wide range:\n"
    "  curl -X PUT localhost:7400/v1/zones/bench -d '{\"cooldown_ms\":0}'\n"
    "  numberhub-bench --zone bench --connections 16 --depth 16 --bundle 64\n"
    "scripts/bench runs the whole comparison with Redis.";

void add_options(CLI::App& app, Options& options) {
    auto& [address, zone, pool, tag, lease] = options.target;
    auto& work = options.work;
    app.option_defaults()->always_capture_default();
    app.add_option("-a,--address", address, "The server's HOST:PORT");
    app.add_option("-p,--protocol", options.protocol,
                   "ws and rest speak to numberhub. redis runs Lua scripts, and redis-set bare "
                   "SPOP and SADD; both replace the keys nhb:*. echo speaks to --serve-echo")
        ->check(CLI::IsMember({"ws", "rest", "redis", "redis-set", "echo"}));
    app.add_option("-z,--zone", zone, "The zone to use");
    app.add_option("--pool", pool, "The pool or group to draw from, if not generic");
    app.add_option("--tag", tag, "The tag to register with");
    app.add_option("--lease", lease, "The token of a live lease to register under");
    app.add_option("--zones", work.zones, "Spread the connections over ZONE-0, ZONE-1 and so on")
        ->check(CLI::Range(0, 65'535));
    app.add_option("--key-bytes", work.key_bytes, "Size of a key")->check(CLI::Range(8, 256));
    app.add_option("-c,--connections", work.connections, "Connections to open")
        ->check(CLI::Range(1, 65'535));
    app.add_option("-d,--depth", work.depth, "Requests in flight on each connection")
        ->check(CLI::Range(1, 100'000));
    app.add_option("-b,--bundle", work.bundle, "Objects in each request")
        ->check(CLI::Range(1, 10'000));
    app.add_option("--held", work.held, "Objects kept registered; at least those in flight")
        ->check(CLI::Range(0, 1'000'000'000));
    app.add_option("-r,--rate", work.rate,
                   "Requests offered a second, each timed from when it was due; 0 for no limit")
        ->check(CLI::Range(0.0, 1e8));
    app.add_option("-s,--seconds", work.seconds, "Time measured")->check(CLI::Range(0.01, 1e6));
    app.add_option("--warm-up", work.warm_up_seconds, "Seconds of load before measuring")
        ->check(CLI::Range(0.0, 1e6));
    app.add_option("--redis-numbers", options.redis_numbers, "Size of the pool made in Redis");
    app.add_flag("--json", options.json, "Report as JSON");
    auto* modes = app.add_option_group("Instead")->require_option(0, 1);
    modes->add_flag("--fill", options.fill, "Register the --held objects, and leave them");
    modes->add_option("--watchers", options.watchers, "Watch the zone on this many connections")
        ->check(CLI::Range(0, 65'535));
    modes
        ->add_option("--game", options.players,
                     "Play 32 new zones with this many players, through the C++ client. --rate "
                     "and latency are then of events, such as a death")
        ->check(CLI::Range(0, 40'000));
    modes->add_flag("--serve-echo", options.serve_echo,
                    "Be a TCP echo server at --address: the network's limit");
    modes->add_option("--sync", options.sync_folder,
                      "Time a bare fdatasync in this folder: the disk's limit");
    app.footer(footer);
}

std::unique_ptr<Protocol> make_protocol(const Options& options) {
    if (options.protocol == "ws") {
        return websocket_protocol(options.target);
    }
    if (options.protocol == "rest") {
        return rest_protocol(options.target);
    }
    if (options.protocol == "redis") {
        return redis_script_protocol(options.target, options.redis_numbers);
    }
    if (options.protocol == "redis-set") {
        return redis_set_protocol(options.target, options.redis_numbers);
    }
    return echo_protocol();
}

void print(const Report& report, std::string_view unit, bool as_json) {
    if (report.count == 0) {
        throw std::runtime_error(fmt::format("no {} were done within the measured time", unit));
    }
    const auto microseconds = [&](double share) {
        return std::chrono::duration<double, std::micro>(report.latency.quantile(share)).count();
    };
    const auto rate = static_cast<double>(report.count) / report.time.count();
    if (as_json) {
        fmt::print(R"({{"count":{},"per_second":{:.0f},"p50_us":{:.1f},"p99_us":{:.1f},)"
                   R"("p999_us":{:.1f},"max_us":{:.1f}}})",
                   report.count, rate, microseconds(0.5), microseconds(0.99), microseconds(0.999),
                   microseconds(1));
    } else {
        fmt::print("{:.0f} {} a second", rate, unit);
        if (microseconds(1) > 0) {
            fmt::print("; latency p50 {:.0f} us, p99 {:.0f} us, p99.9 {:.0f} us, longest {:.0f} us",
                       microseconds(0.5), microseconds(0.99), microseconds(0.999), microseconds(1));
        }
    }
    fmt::print("\n");
}

void run(const Options& options) {
    const auto& target = options.target;
    const auto& work = options.work;
    if (options.serve_echo) {
        serve_echo(target.address);
    } else if (!options.sync_folder.empty()) {
        print(time_syncs(options.sync_folder, work.seconds), "syncs", options.json);
    } else if (options.players > 0) {
        print(play_game(work, target, options.players), "objects", options.json);
    } else if (options.watchers > 0) {
        print(watch(target, options.watchers, work.seconds), "events", options.json);
    } else {
        const auto load = options.fill ? fill : cycle;
        print(load(work, target, *make_protocol(options)), "objects", options.json);
    }
}

void allow_many_connections() {
    rlimit files{};
    checked(::getrlimit(RLIMIT_NOFILE, &files), "read the limit on open files");
    files.rlim_cur = files.rlim_max;
    checked(::setrlimit(RLIMIT_NOFILE, &files), "raise the limit on open files");
}

}  // namespace
}  // namespace numberhub::load

int main(int argc, char** argv) {
    using namespace numberhub::load;
    CLI::App app(description, "numberhub-bench");
    Options options;
    add_options(app, options);
    CLI11_PARSE(app, argc, argv);
    try {
        allow_many_connections();
        catch_interrupt();
        run(options);
        return 0;
    } catch (const std::exception& error) {
        fmt::print(stderr, "numberhub-bench: {}\n", error.what());
        return 1;
    }
}
