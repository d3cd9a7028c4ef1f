#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <fstream>
#include <sstream>
#include <thread>

#include "tests/clients/agreement.hpp"

namespace numberhub::client::testing {
namespace {

/// Returns the lines that `work` writes in a child of this process, and then how the child ended.
std::string in_child(const Site& site, const std::function<void(std::ostream&)>& work) {
    const std::string path = site.folder.path() + "/child.log";
    const pid_t child = ::fork();
    if (child == 0) {
        ::alarm(30);
        std::ofstream log(path);
        work(log << std::unitbuf << std::boolalpha);
        ::_exit(0);
    }
    int status = -1;
    REQUIRE(child > 0);
    REQUIRE(::waitpid(child, &status, 0) == child);
    std::ostringstream text;
    text << std::ifstream(path).rdbuf();
    return text.str() + (status == 0 ? "exited" : "hung or crashed");
}

TEST_CASE("the child of a fork is denied and exits, and the parent plays on") {
    Site site;
    std::optional hub = site.connect();
    std::optional<Game> game(std::in_place, *hub, AllocatorOptions{.owner = "east"});
    game->spawn("tank");
    REQUIRE(game->until([&] { return agrees(site, *game, 1); }));

    const std::string seen = in_child(site, [&](std::ostream& log) {
        log << "acquire " << outcome(game->ids.acquire("generic", "jeep")) << '\n';
        log << "valid " << game->ids.is_valid() << '\n';
        game->ids.reclaim();
        game->tick();
        log << "lost " << game->told(Kind::lease_lost).size() << '\n';
        log << "ready " << outcome(game->ids.wait_until_ready(patience)) << '\n';
        game->ids.release("tank");
        log << "close " << outcome(game->ids.close(patience)) << '\n';
        game.reset();
        hub.reset();
    });
    CHECK(seen == "acquire no_lease\nvalid false\nlost 1\nready unreachable\nclose ok\nexited");

    game->spawn("jeep");
    CHECK(game->until([&] { return agrees(site, *game, 2); }));
    CHECK(game->told(Kind::lease_lost).empty());
    CHECK(game->told(Kind::trouble).empty());
}

TEST_CASE("a child's requests fail at once, and it gets none of the parent's replies") {
    const Site site;
    const Connection hub = site.connect();
    std::string heard;
    hub.send(Register{"world", "tank"}, [&](const auto& reply) { heard += outcome(reply); });
    must(hub.ask(GetZones{}).get());

    const std::string seen = in_child(site, [&](std::ostream& log) {
        log << outcome(hub.ask(Register{"world", "jeep"}).get()) << '\n';
        hub.send(Register{"world", "boat"}, [&](const auto& reply) { heard += outcome(reply); });
        hub.poll();
        log << heard << '\n' << outcome(Allocator::open(hub, {.owner = "west"})) << '\n';
    });
    CHECK(seen == "unreachable\nunreachable\nunreachable\nexited");
    hub.poll();
    CHECK(heard == "ok");
    CHECK(must(hub.ask(List{"world"}).get()).entries.size() == 1);
}

// ThreadSanitizer lets no child of a process with threads start one.
#ifndef __SANITIZE_THREAD__
TEST_CASE("a child plays on a connection of its own") {
    const Site site;
    Game game(site.connect(), {.owner = "east"});
    const std::string seen = in_child(site, [&](std::ostream& log) {
        auto ids = Allocator::open(site.connect(), {.owner = "west"});
        log << outcome(ids->wait_until_ready(patience)) << '\n';
        log << *ids->acquire("generic", "jeep") << '\n';
    });
    // The first 32 are the parent's block.
    CHECK(seen == "ok\n33\nexited");
    CHECK(game.spawn("tank") == 1);
}
#endif

TEST_CASE("no child keeps a connection open that the parent has closed") {
    Site site;
    std::optional hub = site.connect();
    must(hub->ask(GetZones{}).get());
    pid_t child = 0;
    SUBCASE("one that is forked") {
        child = ::fork();
        if (child == 0) {
            std::this_thread::sleep_for(100s);
            ::_exit(0);
        }
    }
    SUBCASE("one that is spawned, which runs no fork handler") {
        std::string program = "sleep";
        std::string seconds = "100";
        const std::array<char*, 3> words{program.data(), seconds.data(), nullptr};
        REQUIRE(::posix_spawnp(&child, words[0], nullptr, nullptr, words.data(), environ) == 0);
    }
    REQUIRE(child > 0);
    hub.reset();
    CHECK(eventually([&] { return site.relay.connections() == 0; }));
    ::kill(child, SIGKILL);
    ::waitpid(child, nullptr, 0);
}

}  // namespace
}  // namespace numberhub::client::testing
