#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <charconv>
#include <stdexcept>
#include <thread>

#include "benchmarks/load/must.hpp"
#include "benchmarks/load/report.hpp"
#include "numberhub/allocator.hpp"

namespace {

using namespace numberhub::client;
using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;
using numberhub::load::Histogram;
using numberhub::load::must;

struct Options {
    std::string address = "127.0.0.1:7400";
    std::string zone = "world";
    std::size_t held = 10'000;
    std::size_t key_bytes = 16;
    double rate = 0;
    double seconds = 3;
    double warm_up_seconds = 1;
};

struct Figures {
    /// Of every call that gave a number, with one reading of the clock in each.
    Histogram latency;
    std::uint64_t acquired = 0;
    /// Ticks that ended early, as no number was at hand.
    std::uint64_t starved_ticks = 0;
    Seconds time{};
};

/// Acquires a number for a new key, and releases the oldest, over and over.
class Cycle {
public:
    explicit Cycle(const Options& options)
        : options_(options),
          hub_(must(Connection::open({.addresses = {options.address}}))),
          ids_(must(Allocator::open(hub_, {.zone = options.zone, .owner = "client-bench"}))),
          key_(options.key_bytes, '-'),
          alive_(options.held) {
        must(ids_.wait_until_ready());
    }

    /// The time includes the wait until the server has every change.
    Figures run(Seconds length) {
        constexpr double most_in_tick = 1'000;
        Figures figures;
        const auto start = Clock::now();
        for (; figures.time < length; figures.time = Clock::now() - start) {
            poll();
            const double due = options_.rate * figures.time.count() - double(figures.acquired);
            const double count = options_.rate > 0 ? std::min(due, most_in_tick) : most_in_tick;
            const bool has_starved = !step(static_cast<int>(count), figures);
            figures.starved_ticks += has_starved ? 1 : 0;
            if (has_starved || count < most_in_tick) {
                std::this_thread::sleep_for(1ms);
            }
        }
        settle();
        figures.time = Clock::now() - start;
        return figures;
    }

    [[nodiscard]] bool is_full() const { return made_ >= alive_.size(); }

private:
    bool step(int count, Figures& figures) {
        for (; count > 0; --count, ++made_, ++figures.acquired) {
            std::to_chars(key_.data(), key_.data() + key_.size(), made_, 16);
            const auto before = Clock::now();
            const auto number = ids_.acquire("generic", key_);
            const auto after = Clock::now();
            if (!number) {
                return false;
            }
            figures.latency.add(after - before);
            const Number oldest = std::exchange(alive_[made_ % alive_.size()], *number);
            if (made_ >= alive_.size()) {
                ids_.release(oldest);
            }
        }
        return true;
    }

    void poll() {
        for (const Notice& notice : ids_.poll()) {
            if (notice.kind != Notice::Kind::ready && notice.kind != Notice::Kind::trouble) {
                throw std::runtime_error(notice.failure.message);
            }
        }
    }

    void settle() {
        const std::uint64_t alive = std::min<std::uint64_t>(made_, alive_.size());
        const Lookup newest{.zone = options_.zone, .number = alive_[(made_ - 1) % alive_.size()]};
        for (const auto deadline = Clock::now() + 10s; Clock::now() < deadline; poll()) {
            if (must(hub_.ask(newest).get()).state == State::registered &&
                must(hub_.ask(GetZone{options_.zone}).get()).pools.at("generic").registered ==
                    alive) {
                return;
            }
        }
        throw std::runtime_error("the server's objects are not those of the benchmark");
    }

    const Options& options_;
    Connection hub_;
    Allocator ids_;
    std::string key_;
    std::vector<Number> alive_;
    std::uint64_t made_ = 0;
};

std::chrono::nanoseconds cost_of_timing() {
    Histogram empty;
    for (int round = 0; round < 100'000; ++round) {
        const auto before = Clock::now();
        empty.add(Clock::now() - before);
    }
    return empty.quantile(0.5);
}

}  // namespace

int main(int argc, char** argv) try {
    Options options;
    CLI::App app(
        "Times the C++ client's acquire() against a server, and reports JSON. Each acquire is\n"
        "followed by the release of the oldest object. The zone must be empty, and have room.");
    app.option_defaults()->always_capture_default();
    app.add_option("-a,--address", options.address, "The server's HOST:PORT");
    app.add_option("-z,--zone", options.zone, "The zone to use");
    app.add_option("--held", options.held, "Objects kept alive")->check(CLI::Range(1, 100'000'000));
    app.add_option("--key-bytes", options.key_bytes, "Size of a key")->check(CLI::Range(12, 256));
    app.add_option("-r,--rate", options.rate, "Acquires a second; 0 for no limit")
        ->check(CLI::Range(0.0, 1e8));
    app.add_option("-s,--seconds", options.seconds, "Time measured")->check(CLI::Range(0.1, 1e4));
    app.add_option("--warm-up", options.warm_up_seconds,
                   "Seconds of load before measuring, repeated until the held objects are alive")
        ->check(CLI::Range(0.1, 1e4));
    CLI11_PARSE(app, argc, argv);

    Cycle cycle(options);
    do {
        cycle.run(Seconds{options.warm_up_seconds});
    } while (!cycle.is_full());
    const Figures figures = cycle.run(Seconds{options.seconds});
    const auto at = [&](double share) { return figures.latency.quantile(share).count(); };
    fmt::print(R"({{"per_second":{:.0f},"starved_ticks":{},"p50_ns":{},"p99_ns":{},"p999_ns":{},)"
               R"("max_ns":{},"timing_ns":{}}})"
               "\n",
               static_cast<double>(figures.acquired) / figures.time.count(), figures.starved_ticks,
               at(0.5), at(0.99), at(0.999), at(1), cost_of_timing().count());
    return 0;
} catch (const std::exception& error) {
    fmt::print(stderr, "client-bench: {}\n", error.what());
    return 1;
}
