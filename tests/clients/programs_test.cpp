#include <algorithm>
#include <array>
#include <csignal>
#include <deque>
#include <map>
#include <random>
#include <sstream>
#include <thread>

#include "tests/clients/rig.hpp"

namespace numberhub::client::testing {
namespace {

constexpr Milliseconds ttl = 1s;

/// A stretch of time in which one process was told that it could use a number.
struct Use {
    std::int64_t from = 0;
    std::int64_t until = 0;
    std::size_t process = 0;
};

std::size_t count_lines(const Process& process, const std::string& line) {
    const std::string log = process.output();
    std::size_t count = 0;
    for (std::size_t at = 0; (at = log.find(line + '\n', at)) != std::string::npos; ++at) {
        ++count;
    }
    return count;
}

/// Returns how often a number went from one process to another.
std::size_t check_that_no_uses_overlap(const std::deque<Process>& players) {
    std::map<Number, std::vector<Use>> uses;
    for (std::size_t process = 0; process < players.size(); ++process) {
        std::istringstream log(players[process].output());
        for (std::string word; log >> word;) {
            Number number = 0;
            if (Use use{.process = process};
                word == "used" && log >> number >> use.from >> use.until) {
                uses[number].push_back(use);
            }
        }
    }
    std::size_t handovers = 0;
    for (auto& [number, all] : uses) {
        std::sort(all.begin(), all.end(), [](Use one, Use other) { return one.from < other.from; });
        for (std::size_t index = 1; index < all.size(); ++index) {
            if (all[index].from < all[index - 1].until) {
                FAIL("number " << +number << " was valid in " << all[index - 1].process << " and "
                               << all[index].process << " at " << all[index].from);
            }
            handovers += all[index].process != all[index - 1].process ? 1 : 0;
        }
    }
    return handovers;
}

std::vector<Entry> objects_of(const Site& site, const std::string& owner) {
    auto entries = must(site.ask(List{.zone = "world", .owner = owner})).entries;
    std::erase_if(entries, [](const Entry& entry) { return entry.object.empty(); });
    return entries;
}

/// It wakes only once its lease has ended, and others have numbers that its objects had.
void freeze_past_lease(const Site& site, const Process& player, const std::string& owner) {
    std::vector<Entry> objects;
    REQUIRE(eventually([&] {
        player.signal(SIGCONT);
        std::this_thread::sleep_for(100ms);
        player.signal(SIGSTOP);
        objects = objects_of(site, owner);
        return objects.size() >= 20;
    }));
    REQUIRE(eventually([&] { return objects_of(site, owner).empty(); }));
    REQUIRE(eventually([&] {
        return std::count_if(objects.begin(), objects.end(), [&](const Entry& object) {
                   const Lookup lookup{.zone = "world", .number = object.number};
                   return must(site.ask(lookup)).state == State::registered;
               }) >= 5;
    }));
    player.signal(SIGCONT);
}

TEST_CASE(
    "four processes share a zone through kills, cuts and freezes, with no double and no leak") {
    // The zone is small and has no cooldown, so a number that is let go of too early is soon taken.
    Site site("[zones.world]\nmax = 400\ncooldown_ms = 0\npools.generic.selector = 'random'\n");
    const std::array<std::string, 4> owners{"north", "east", "south", "west"};
    std::deque<Process> players;
    for (const std::string& owner : owners) {
        players.emplace_back(std::vector<std::string>{PLAYER_PROGRAM, site.relay.address(), owner,
                                                      std::to_string(ttl.count())},
                             site.folder.path() + "/" + owner);
    }
    std::mt19937 random(doctest::getContextOptions()->rand_seed);
    const auto pause_up_to = [&](Milliseconds most) {
        std::this_thread::sleep_for(Milliseconds{random() % most.count()});
    };
    for (std::size_t round = 0; round < owners.size(); ++round) {
        freeze_past_lease(site, players[round], owners.at(round));
        for (const auto fault : {&Relay::lose_replies, &Relay::lose_requests, &Relay::cut}) {
            pause_up_to(300ms);
            (site.relay.*fault)();
            pause_up_to(200ms);
            site.relay.cut();
        }
        pause_up_to(400ms);
        site.kill();
        pause_up_to(round % 2 == 0 ? ttl / 4 : 2 * ttl);
        site.start();
    }

    // Each ends well only once the server holds exactly what it does, and then closes.
    for (const Process& player : players) {
        player.signal(SIGTERM);
    }
    std::size_t objects_gone = 0;
    for (Process& player : players) {
        CHECK(player.wait() == 0);
        CHECK(count_lines(player, "lost") >= 1);
        objects_gone += count_lines(player, "gone");
    }
    const std::size_t handovers = check_that_no_uses_overlap(players);
    MESSAGE(handovers << " handovers, and " << objects_gone << " objects gone at a reclaim");
    CHECK(handovers > 400);
    CHECK(objects_gone > 0);
    CHECK(eventually([&] { return site.pool().free == 400; }));
}

TEST_CASE("the examples run, and leave nothing behind") {
    const Site site;
    const std::vector<std::vector<std::string>> commands{
        {ZONE_SERVER_PROGRAM, site.relay.address()},
        {PYTHON_PROGRAM, EXAMPLES "/leased_block.py", site.relay.address()},
        {NODE_PROGRAM, EXAMPLES "/match.js", site.relay.address()},
    };
    for (const auto& command : commands) {
        const Seq before = must(site.ask(GetZone{"world"})).seq;
        Process example(command, site.folder.path() + "/example.log");
        const int status = example.wait();
        CHECK_MESSAGE(status == 0, command[0] << ": " << example.output());
        const auto page = must(site.ask(List{"world"}));
        CHECK(page.seq > before);
        CHECK(page.entries.empty());
    }
}

}  // namespace
}  // namespace numberhub::client::testing
