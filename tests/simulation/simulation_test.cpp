// NUMBERHUB_FIRST_SEED and NUMBERHUB_SEEDS choose the runs. A failure names its seed.

#include <doctest/doctest.h>

#include <cstdlib>
#include <list>

#include "tests/simulation/disk.hpp"
#include "tests/simulation/game_server.hpp"

namespace numberhub::simulation {
namespace {

using numberpool::Selector;

constexpr Milliseconds tick = 4ms;

zone::ZoneLayout layout(World& world) {
    const auto selector = [&] { return static_cast<Selector>(world.below(5)); };
    const numberpool::Layout numbers{
        .max = highest_number,
        .cooldown = cooldown,
        .pools = {
            {"statics", {{1, 4}}, Selector::specific},
            {.name = "players", .ranges = {{5, 12}}, .selector = selector(), .fallback = "generic"},
            {"ammo-a", {{13, 20}}, selector()},
            {"ammo-b", {{21, 28}}, selector()}}};
    return {numberpool::normalised(numbers),
            {{"ammo", {"ammo-a", "ammo-b"}, static_cast<zone::Routing>(world.below(5))}},
            {{"item"}}};
}

class Simulation {
public:
    explicit Simulation(std::uint64_t seed) : world_(seed) {
        for (const char* zone : {"north", "south"}) {
            layouts_.emplace(zone, layout(world_));
            Referee& referee = referees_.try_emplace(zone, world_).first->second;
            for (const char* name : {"free", "one", "two"}) {
                servers_.emplace_back(world_, node_, referee, zone, name, *name != 'f');
            }
        }
        start_server();
    }
    Simulation(const Simulation&) = delete;
    Simulation& operator=(const Simulation&) = delete;
    /// After a broken promise the server is in the middle of a step, and cannot be stopped.
    ~Simulation() { static_cast<void>(node_.release()); }

    /// Returns a digest of all that was stored.
    std::size_t run() {
        world_.is_faulty = true;
        run_for(15s);
        world_.is_faulty = false;
        for (GameServer& server : servers_) {
            server.retire();
        }
        run_for(8s);
        kill_server();
        start_server();
        run_for(4s);
        check_end();
        kill_server();
        return digest_;
    }

private:
    void run_for(Milliseconds time) {
        for (const TimePoint end = world_.now() + time; world_.now() < end;) {
            for (GameServer& server : servers_) {
                server.act();
            }
            // Stopping short of idle lets faults strike in the middle of things.
            for (int steps = 0; step() && (++steps <= 3 || !world_.has_fault(30));) {
            }
            strike();
            world_.clock.advance(tick);
        }
    }

    /// Gives one thread, or the network and the disk, a turn. Returns false if all are idle.
    bool step() {
        const auto first = world_.below(4);
        for (std::uint64_t turn = first; turn < first + 4; ++turn) {
            if (turn % 4 == 3 ? world_.run_one() : node_ && thread(turn % 4).run_one()) {
                return true;
            }
        }
        return false;
    }

    actors::ManualDispatcher& thread(std::uint64_t index) {
        return *std::array{&node_->first, &node_->second, &node_->worker}.at(index);
    }

    void strike() {
        if (!node_) {
            if (world_.one_in(60)) {
                start_server();
            }
        } else if (world_.has_fault(900)) {
            kill_server();
        } else if (world_.has_fault(1500)) {
            const std::array paths{"/user/zones/north", "/user/zones/south/pools/ammo-a"};
            if (const auto actor = node_->system.find(paths.at(world_.below(2)))) {
                actor.kill();
            }
        }
        if (world_.has_fault(2000)) {
            world_.clock.advance(world_.up_to(2s));
        }
        if (world_.has_fault(1000)) {
            wall_offset_ += world_.up_to(2h) - 1h;
        }
    }

    void start_server() {
        disk_.has_power = disk_.is_instant = true;
        const zone::Options options{
            .snapshot_bytes = 300,
            .snapshot_piece = 1 + world_.below(8),
            .random = [this] { return world_.random(); },
            .wall =
                [this] {
                    return std::chrono::floor<Milliseconds>(world_.now().time_since_epoch()) +
                           wall_offset_;
                }};
        node_ = std::make_unique<Node>(world_.clock, disk_, disk_, options);
        promise(!node_->start() && !node_->configure(layouts_), "what was stored can be loaded");
        disk_.is_instant = false;
    }

    void kill_server() {
        for (GameServer& server : servers_) {
            server.on_server_death();
        }
        disk_.cut_power();
        promise(!node_->stop(), "a server can stop");
        node_.reset();
    }

    void check_end() {
        for (auto server = servers_.begin(); const auto& [zone, referee] : referees_) {
            std::map<Number, std::string> believed;
            for (int count = 0; count < 3; ++count, ++server) {
                promise(server->is_idle(), "every request is answered");
                server->check_refusals();
                believed.merge(server->lasting_numbers());
            }
            const auto sent = std::make_shared<zone::test::Sent>();
            sent->caller = std::make_shared<zone::test::Client>(0);
            sent->calls = {{{.op = zone::Op::list, .zone = zone}},
                           {{.op = zone::Op::zone, .zone = zone}}};
            node_->submit(sent);
            run_for(100ms);
            std::map<Number, std::string> held;
            for (const zone::Entry& entry : std::get<zone::Page>(sent->reply().outcome).entries) {
                held.emplace(entry.number, entry.object);
            }
            promise(held == believed, "no number is lost or leaks");
            std::uint64_t free = 0;
            for (const auto& pool : std::get<zone::ZoneStatus>(sent->reply(1).outcome).pools) {
                free += pool.free;
            }
            promise(free + held.size() == highest_number, "all other numbers come back");
        }
    }

    World world_;
    std::map<std::string, zone::ZoneLayout> layouts_;
    std::map<std::string, Referee> referees_;
    std::size_t digest_ = 0;
    Disk disk_{world_, [this](const storage::Append& row) {
                   digest_ = digest_ * 31 + std::hash<std::string>{}(row.bytes);
                   referees_.at(row.zone).store(row.bytes);
               }};
    std::unique_ptr<Node> node_;
    std::list<GameServer> servers_;
    Milliseconds wall_offset_ = std::chrono::years{50};
};

std::uint64_t setting(const char* name, std::uint64_t otherwise) {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): there is one thread.
    const char* text = std::getenv(name);
    return text != nullptr ? std::stoull(text) : otherwise;
}

TEST_CASE("no crash, stall, lost reply or failed write breaks a promise") {
    const auto first = setting("NUMBERHUB_FIRST_SEED", 1);
    const auto end = first + setting("NUMBERHUB_SEEDS", 150);
    for (auto seed = first; seed < end; ++seed) {
        CAPTURE(seed);
        Simulation simulation{seed};
        REQUIRE_NOTHROW(simulation.run());
    }
}

TEST_CASE("a seed decides every stored byte") {
    CHECK(Simulation{7}.run() == Simulation{7}.run());
    CHECK(Simulation{7}.run() != Simulation{8}.run());
}

}  // namespace
}  // namespace numberhub::simulation
