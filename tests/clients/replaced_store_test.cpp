#include <filesystem>
#include <utility>

#include "tests/clients/agreement.hpp"

namespace numberhub::client::testing {
namespace {

namespace fs = std::filesystem;

/// A server whose data folder is replaced.
struct Volume : Site {
    Volume() : Site("[zones.world]\ncooldown_ms = 100000\nsequences.item = {}\n") {}

    /// Notes the state that start_on_copy() and start_restored() go back to.
    void save() {
        kill();
        fs::copy(data, copy, fs::copy_options::recursive);
        start();
    }

    void start_empty() {
        kill();
        fs::remove_all(data);
        start();
    }

    void start_on_copy() {
        kill();
        fs::remove_all(data);
        fs::rename(copy, data);
        start();
    }

    void start_restored() {
        kill();
        fs::remove_all(data);
        const std::string backup = folder.path() + "/backup";
        run({NUMBERHUB_PROGRAM, "backup", backup, "--data", copy});
        run({NUMBERHUB_PROGRAM, "restore", backup, "--data", data});
        start();
    }

    void run(std::vector<std::string> command) {
        Process process(std::move(command), folder.path() + "/command.log");
        const int status = process.wait();
        REQUIRE_MESSAGE(status == 0, process.output());
    }

    std::string data = folder.path() + "/data";
    std::string copy = folder.path() + "/copy";
};

TEST_CASE("a game loses its lease with the store, drops its stock, and reclaims its objects") {
    Volume site;
    // No renewal is due within the test, so only the new socket can tell.
    Game game(site.connect(), {.owner = "east", .ttl = 1h});
    const Number tank = game.spawn("tank");
    game.spawn("wreck");
    REQUIRE(game.until([&] { return agrees(site, game, 2); }));
    site.save();
    game.ids.release("wreck");
    const Number jeep = game.spawn("jeep");
    REQUIRE(game.until([&] { return agrees(site, game, 2); }));

    SUBCASE("an empty folder") {
        site.start_empty();
    }
    SUBCASE("an older copy of the folder") {
        site.start_on_copy();
    }
    SUBCASE("a restore") {
        site.start_restored();
    }
    REQUIRE(game.until([&] { return !game.told(Kind::lease_lost).empty(); }));
    CHECK(outcome(game.ids.acquire("generic", "late")) == "no_lease");

    game.ids.reclaim();
    must(game.ids.wait_until_ready(patience));
    CHECK(game.until([&] { return agrees(site, game, 2); }));
    CHECK(game.ids.number_of("tank") == tank);
    CHECK(game.ids.number_of("jeep") == jeep);
    CHECK(game.told(Kind::object_lost).empty());
    CHECK(game.told(Kind::object_adopted).empty());
}

TEST_CASE("a game reclaims at once in a copy that is older than its lease") {
    Volume site;
    site.save();
    Game game(site.connect(), {.owner = "east", .ttl = 1h});
    const Number tank = game.spawn("tank");
    site.start_on_copy();
    REQUIRE(game.until([&] { return !game.told(Kind::lease_lost).empty(); }));
    game.ids.reclaim();
    must(game.ids.wait_until_ready(patience));
    CHECK(must(site.ask(Lookup{"world", "tank"})).number == tank);
}

TEST_CASE("guarded requests to many zones go on after a restart on the same store") {
    Volume site;
    const Connection hub = site.connect();
    std::vector<std::future<Result<Done>>> made;
    made.reserve(300);
    for (int zone = 0; zone < 300; ++zone) {
        made.push_back(hub.ask(CreateZone{std::to_string(zone)}));
    }
    for (auto& reply : made) {
        must(reply.get());
    }
    site.kill();
    std::vector<std::future<Result<Released>>> replies;
    replies.reserve(300);
    for (int zone = 0; zone < 300; ++zone) {
        replies.push_back(
            hub.ask(Unregister{.zone = std::to_string(zone), .numbers = {1}, .if_seq = 1}));
    }
    site.start();
    for (auto& reply : replies) {
        REQUIRE(outcome(reply.get()) == "ok");
    }
}

TEST_CASE("a game whose deadline has passed waits for a restored zone, and loses nothing by it") {
    Volume site;
    site.save();
    Game game(site.connect(), {.owner = "east", .ttl = 2s});
    const Number tank = game.spawn("tank");
    site.kill();
    REQUIRE(game.until([&] { return !game.told(Kind::lease_lost).empty(); }));
    site.start_restored();

    game.ids.reclaim();
    REQUIRE(eventually([&] { return outcome(game.ids.wait_until_ready(50ms)) == "suspended"; }));
    CHECK(outcome(site.ask(Lookup{"world", "tank"})) == "not_found");
    CHECK(outcome(site.ask(Resume{"world"})) == "suspended");
    must(site.ask(Resume{.zone = "world", .force = true}));
    REQUIRE(game.until([&] { return game.ids.reclaim(), game.ids.is_valid(); }));
    CHECK(must(site.ask(Lookup{"world", "tank"})).number == tank);
    CHECK(game.told(Kind::object_lost).empty());
}

TEST_CASE("a connection gives no value of a sequence twice") {
    Volume site;
    site.save();
    const Connection hub = site.connect();
    must(hub.ask(Next{"world", "item", 10}).get());
    SUBCASE("after an empty folder") {
        site.start_empty();
    }
    SUBCASE("after an older copy") {
        site.start_on_copy();
    }
    CHECK(outcome(hub.ask(Next{"world", "item", 9}).get()) == "stale");
    CHECK(outcome(hub.ask(Next{"world", "item", 5}).get()) == "stale");
    CHECK(must(hub.ask(Next{"world", "item"}).get()).first == 15);
}

TEST_CASE("pipelined requests for values all succeed, though they are repeated after cuts") {
    Volume site;
    const Connection hub = site.connect();
    std::vector<std::future<Result<Issued>>> replies;
    for (int round = 0; round < 5; ++round) {
        must(hub.ask(Next{"world", "item"}).get());
        for (int index = 0; index < 500; ++index) {
            replies.push_back(hub.ask(Next{"world", "item", 3}));
        }
        site.relay.cut();
    }
    std::uint64_t end = 0;
    for (auto& reply : replies) {
        const Issued issued = must(reply.get());
        REQUIRE(issued.first >= std::exchange(end, issued.first + issued.count));
    }
}

TEST_CASE("neither a guarded request nor a watch goes on in a store that has been replaced") {
    Volume site;
    must(site.ask(Register{"world", "tank"}));
    site.save();
    std::vector<Event> events;
    const Connection hub =
        site.connect({.on_event = [&](const Event& event) { events.push_back(event); }});
    must(hub.ask(Unregister{"world", {"tank"}}).get());
    const Seq seq = must(hub.ask(Register{"world", "tank"}).get()).seq;
    must(hub.ask(Watch{"world"}).get());

    site.relay.lose_requests();
    auto sent = hub.ask(Unregister{.zone = "world", .objects = {"tank"}, .if_seq = seq});
    REQUIRE(eventually([&] { return !site.relay.lost().empty(); }));
    // The client is let in only once the new store has another tank.
    site.relay.refuse(true);
    SUBCASE("an empty folder, whose seq has caught up") {
        site.start_empty();
        for (const char* object : {"tank", "a", "b", "c"}) {
            must(site.ask(Register{"world", object}));
        }
    }
    SUBCASE("an older copy") {
        site.start_on_copy();
    }
    SUBCASE("a restore") {
        site.start_restored();
    }
    auto waiting = hub.ask(Unregister{.zone = "world", .objects = {"tank"}, .if_seq = seq});
    auto look = hub.ask(Lookup{"world", "tank"});
    // This fails within the client, after it has taken in the two before.
    REQUIRE(outcome(hub.ask(Lookup{"world", "\xff"}).get()) == "bad_request");
    site.relay.refuse(false);

    CHECK(outcome(sent.get()) == "unavailable");
    CHECK_FALSE(waiting.get());
    CHECK(outcome(look.get()) == "ok");
    REQUIRE(eventually([&] { return hub.poll(), !events.empty(); }));
    CHECK(events[0].kind == "watch_lost");
    CHECK(events[0].seq == seq);
}

}  // namespace
}  // namespace numberhub::client::testing
