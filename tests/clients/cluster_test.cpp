#include <csignal>
#include <cstdlib>
#include <list>
#include <set>
#include <thread>
#include <utility>

#include "tests/clients/rig.hpp"

namespace numberhub::client::testing {
namespace {

constexpr int zone_count = 9;

/// Three nodes on the test's database, and a connection to them.
struct Cluster {
    explicit Cluster(const std::string& prefix) {
        // NOLINTNEXTLINE(concurrency-mt-unsafe): nothing sets variables.
        const char* url = std::getenv("TESTED_POSTGRES");
        REQUIRE_MESSAGE(url != nullptr, "run this through tests/end_to_end/postgres.py");
        std::string configuration;
        for (int index = 0; index < zone_count; ++index) {
            configuration += "[zones." + zones.emplace_back(prefix + std::to_string(index)) + "]\n";
        }
        const auto file = folder.write("numberhub.toml", configuration);
        ConnectionOptions options{.addresses = {}, .request_timeout = patience};
        for (const char* name : {"a", "b", "c"}) {
            const Process& node = nodes.emplace_back(
                std::vector<std::string>{NUMBERHUB_PROGRAM, "serve", "--listen", "127.0.0.1:0",
                                         "--config", file, "--postgres", url, "--node", name},
                folder.path() + "/" + name);
            options.addresses.push_back("127.0.0.1:" + std::to_string(node.await_port()));
        }
        options.on_event = [this](const Event& event) { heard[event.zone].push_back(event.seq); };
        hub = must(Connection::open(std::move(options)));
    }

    ScratchFolder folder;
    std::vector<std::string> zones;
    std::list<Process> nodes;
    std::map<std::string, std::vector<Seq>> heard;
    std::optional<Connection> hub;
};

TEST_CASE("requests and watches follow their zones as nodes stop and die, and none fails") {
    Cluster cluster{"plain"};
    const Connection& hub = *cluster.hub;
    for (const auto& zone : cluster.zones) {
        must(hub.ask(Watch{zone, 0}).get());
    }
    constexpr Seq rounds = 60;
    auto slowest = std::chrono::steady_clock::duration{};
    for (Seq round = 1; round <= rounds; ++round) {
        if (round % 20 == 0 && round < rounds) {
            std::next(cluster.nodes.begin(), round == 20 ? 0 : 1)
                ->signal(round == 20 ? SIGTERM : SIGKILL);
        }
        const auto start = std::chrono::steady_clock::now();
        std::vector<std::future<Result<Registered>>> replies;
        replies.reserve(cluster.zones.size());
        for (const auto& zone : cluster.zones) {
            replies.push_back(hub.ask(Register{.zone = zone, .object = std::to_string(round)}));
        }
        for (auto& reply : replies) {
            REQUIRE(must(reply.get()).seq == round);
        }
        slowest = std::max(slowest, std::chrono::steady_clock::now() - start);
        if (round % 20 == 19) {
            MESSAGE("up to round ", round, " the slowest took ", std::exchange(slowest, {}) / 1ms,
                    " ms");
        }
        std::this_thread::sleep_for(10ms);
    }
    for (const auto& zone : cluster.zones) {
        CHECK(eventually([&] {
            hub.poll();
            return cluster.heard[zone].size() == rounds;
        }));
    }
}

TEST_CASE("allocators keep their leases and blocks through a failover") {
    Cluster cluster{"leased"};
    std::list<Game> games;
    for (const auto& zone : cluster.zones) {
        games.emplace_back(*cluster.hub, AllocatorOptions{.zone = zone, .owner = "game"})
            .spawn("before");
    }
    cluster.nodes.front().signal(SIGKILL);
    auto zone = cluster.zones.begin();
    for (Game& game : games) {
        // More than it has at hand.
        std::set<Number> numbers;
        for (int index = 0; index < 100; ++index) {
            REQUIRE(numbers.insert(game.spawn(std::to_string(index))).second);
        }
        CHECK(game.until([&] {
            const auto status = cluster.hub->ask(GetZone{*zone}).get();
            return status && status->pools.at("generic").registered == 101;
        }));
        CHECK(game.told(Notice::Kind::lease_lost).empty());
        CHECK(game.told(Notice::Kind::object_lost).empty());
        ++zone;
    }
}

}  // namespace
}  // namespace numberhub::client::testing
