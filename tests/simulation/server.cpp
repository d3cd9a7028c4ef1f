#include "tests/simulation/server.hpp"

#include "tests/simulation/trace.hpp"
#include "zone/restoring.hpp"

namespace numberhub::simulation {

using zone::test::Node;

Server::Server(World& world)
    : world_(world), disk_(world, [this](const storage::Append& row) {
          digest_ = digest_ * 31 + std::hash<std::string>{}(row.bytes);
          if (History* its_history = history(row.zone)) {
              its_history->store(row.bytes);
          }
      }) {
    for (const std::string_view zone : zone_names) {
        histories_.try_emplace(zone, world);
    }
}

Server::~Server() {
    // An exception has left the server in the middle of a step, where it cannot be stopped.
    static_cast<void>(node_.release());
}

History* Server::history(std::string_view zone) {
    const auto found = histories_.find(zone);
    return found != histories_.end() ? &found->second : nullptr;
}

bool Server::step() {
    if (!node_) {
        return world_.run_one();
    }
    const std::array threads{&node_->first, &node_->second, &node_->worker};
    const auto first = world_.below(4);
    for (auto turn = first; turn < first + 4; ++turn) {
        if (turn % 4 == 3 ? world_.run_one() : threads.at(turn % 4)->run_one()) {
            return true;
        }
    }
    return false;
}

void Server::start() {
    note(world_, "start");
    disk_.work_instantly();
    node_ = std::make_unique<Node>(world_.clock, disk_, disk_, options());
    const auto failure = node_->start();
    world_.promise(!failure, "what was stored can be loaded: " + failure.value_or(""));
    disk_.work_slowly();
}

void Server::stop() {
    note(world_, "clean stop");
    disk_.work_instantly();
    end_run();
}

void Server::crash() {
    note(world_, "crash");
    disk_.cut_power();
    end_run();
}

void Server::kill_an_actor() {
    constexpr std::array paths{"/user/zones/north", "/user/zones/south/pools/ammo-a"};
    if (const auto actor = node_->system.find(world_.any_of(paths))) {
        note(world_, "killed actor");
        actor.kill();
    }
}

void Server::back_up() {
    note(world_, "backup");
    backup_ = {disk_.contents.backup(), world_.now()};
    for (const auto& [zone, its_history] : histories_) {
        backup_->seqs[zone] = its_history.stored();
    }
}

std::optional<Server::Backups> Server::restore() {
    // Two restores of one backup are told apart only by the wall clock's seconds.
    if (!backup_ || wall() < backup_->last_restored.value_or(0ms) + 1s) {
        return std::nullopt;
    }
    Rows restored;
    try {
        zone::Restoration plan{backup_->rows, zone::Gaps{}, wall()};
        plan.write_to(restored);
    } catch (const std::invalid_argument&) {
        note(world_, "restore refused, as the wall clock went back");
        return std::nullopt;
    }
    crash();
    note(world_, backup_->last_restored ? "restore of the same backup again" : "restore");
    backup_->last_restored = wall();
    for (auto& [zone, its_history] : histories_) {
        Seq seq = 0;
        restored.replay(zone, [&seq](std::string_view row) { seq = History::start_of(row); });
        its_history.restore(backup_->seqs.at(zone), seq);
    }
    disk_.contents = std::move(restored);
    ++store_;
    return open(*backup_);
}

Milliseconds Server::wall() const {
    return floor<Milliseconds>(world_.now().time_since_epoch()) + wall_offset_;
}

zone::Options Server::options() {
    return {.snapshot_bytes = world_.one_in(2) ? 50U : 300U,
            .snapshot_piece = 1 + world_.below(8),
            .random = [this] { return world_.random(); },
            .wall = [this] { return wall(); }};
}

/// Serves a copy of the backup on the side, to ask what is in it.
Server::Backups Server::open(const Backup& backup) {
    actors::ManualClock clock;
    Disk disk{world_, [](const storage::Append&) {}};
    disk.contents = backup.rows;
    Node node{clock, disk, disk, options()};
    world_.promise(!node.start(), "a backup can be loaded");
    Backups zones;
    for (const std::string_view zone : zone_names) {
        const auto sent = std::make_shared<zone::test::Sent>();
        sent->caller = std::make_shared<zone::test::Client>(0);
        sent->calls = {{{.op = zone::Op::zone, .zone = zone}},
                       {{.op = zone::Op::list, .zone = zone}}};
        node.submit(sent);
        clock.run_until_idle();
        const auto* status = std::get_if<zone::ZoneStatus>(&sent->reply(0).outcome);
        BackedUpZone& seen = zones[zone] = {.taken = backup.taken, .exists = status != nullptr};
        if (!seen.exists) {
            continue;
        }
        for (const zone::LeaseStatus& lease : status->leases) {
            seen.longest_ttl = std::max(seen.longest_ttl, Milliseconds{lease.ttl_ms});
        }
        for (const zone::Entry& entry : std::get<zone::Page>(sent->reply(1).outcome).entries) {
            if (entry.owner.empty()) {
                seen.unleased.emplace(entry.number, entry.object);
            }
        }
    }
    world_.promise(!node.stop(), "a server can stop");
    return zones;
}

void Server::end_run() {
    ++run_;
    world_.promise(!node_->stop(), "a server can stop");
    node_.reset();
}

}  // namespace numberhub::simulation
