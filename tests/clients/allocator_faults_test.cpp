#include <set>
#include <thread>

#include "tests/clients/agreement.hpp"

namespace numberhub::client::testing {
namespace {

/// Leaves the game without a server until its deadline has passed.
void lose_lease_in_outage(Site& site, Game& game) {
    site.kill();
    REQUIRE(game.until([&] { return !game.told(Kind::lease_lost).empty(); }));
    CHECK_FALSE(game.ids.is_valid());
    CHECK(outcome(game.ids.acquire("generic", "late")) == "no_lease");
    CHECK(game.ids.at_hand("generic") == 0);
}

void reclaim(Game& game) {
    // On a busy machine a short lease can be lost again at once.
    REQUIRE(game.until([&] { return game.ids.reclaim(), game.ids.is_valid(); }));
}

TEST_CASE("a block whose reply was lost, and a release that never arrived, are mended") {
    Site site;
    Game game(site.connect(), {.owner = "east", .ttl = 3600s});
    game.spawn("tank");
    REQUIRE(game.until([&] { return agrees(site, game, 1); }));

    site.relay.lose_replies();
    const std::vector<Want> army(100, {"generic", "soldier"});
    CHECK(outcome(game.ids.acquire_all(army)) == "none_at_hand");
    REQUIRE(eventually([&] { return site.pool().reserved > 32; }));
    site.relay.cut();
    REQUIRE(
        game.until([&] { return game.ids.at_hand("generic") >= 100 && agrees(site, game, 1); }));

    site.relay.lose_requests();
    const std::size_t lost_before = site.relay.lost().size();
    game.ids.release("tank");
    const Number again = game.spawn("tank");
    REQUIRE(eventually([&] { return site.relay.lost().size() > lost_before; }));
    site.relay.cut();
    CHECK(game.until([&] { return agrees(site, game, 1); }));
    CHECK(must(site.ask(Lookup{"world", "tank"})).number == again);
    CHECK(game.told(Kind::object_lost).empty());
}

TEST_CASE("the lease outlives its ttl with the traffic stuck and no tick") {
    Site site;
    Game game(site.connect(), {.owner = "east", .ttl = 4s});
    site.relay.lose_requests_of_first();
    game.spawn("tank");
    std::this_thread::sleep_for(6s);
    CHECK(game.ids.is_valid());
    CHECK(outcome(site.ask(Lookup{"world", "tank"})) == "not_found");
    site.relay.cut();
    CHECK(eventually([&] { return agrees(site, game, 1); }));
}

TEST_CASE("an outage of 5 s goes unnoticed by a game with blocks in hand") {
    Site site;
    Game game(site.connect(), {.owner = "east"});
    int shots = 0;
    const auto play = [&](int ticks) {
        for (const int end = shots + ticks; shots < end; ++shots) {
            game.tick();
            must(game.ids.acquire("generic", std::to_string(shots)));
            game.ids.release(std::to_string(shots - 10));
            std::this_thread::sleep_for(50ms);
        }
    };
    // A fight in which 200 shots are fired stands for ten seconds of play at this rate.
    for (int shot = 0; shot < 200; ++shot) {
        game.ids.release(game.spawn("earlier"));
    }
    REQUIRE(game.until([&] { return game.ids.at_hand("generic") >= 110; }));
    site.kill();
    play(100);
    site.start();
    play(10);
    CHECK(game.until([&] { return agrees(site, game, 10); }));
    CHECK(game.told(Kind::lease_lost).empty());
    CHECK(game.told(Kind::object_lost).empty());
}

TEST_CASE("the deadline is the ttl less the margin from when a renewal was sent, not answered") {
    Site site;
    Game game(site.connect(), {.owner = "east", .ttl = 4s, .margin = 1s});
    // Replies are let through until one to a renewal has been caught.
    REQUIRE(eventually([&] {
        site.relay.hold_replies(true);
        std::this_thread::sleep_for(100ms);
        const bool holds_renewal =
            site.relay.held_replies().find(R"("ttl_ms":4000,"revision")") != std::string::npos;
        site.relay.hold_replies(holds_renewal);
        std::this_thread::sleep_for(20ms);
        return holds_renewal;
    }));
    const auto sent_by = std::chrono::steady_clock::now();
    site.relay.lose_requests();
    std::this_thread::sleep_for(1s);
    site.relay.hold_replies(false);
    std::this_thread::sleep_until(sent_by + 3s);
    CHECK(outcome(game.ids.acquire("generic", "late")) == "no_lease");
    game.tick();
    CHECK(game.told(Kind::lease_lost).size() == 1);
}

TEST_CASE("a lease that is lost stays so until it is reclaimed") {
    Site site;
    Game game(site.connect(), {.owner = "east", .ttl = 3s});
    const Number tank = game.spawn("tank");
    game.spawn("jeep");
    lose_lease_in_outage(site, game);
    game.ids.release("jeep");
    site.start();
    REQUIRE(game.until([&] { return outcome(site.ask(Lookup{"world", "jeep"})) == "not_found"; }));
    CHECK_FALSE(game.ids.is_valid());

    reclaim(game);
    CHECK(game.ids.number_of("tank") == tank);
    CHECK(game.until([&] { return agrees(site, game, 1); }));
}

TEST_CASE(
    "reclaiming after expiry reports the numbers that others have, and hands out no old one") {
    Site site("[zones.world]\ncooldown_ms = 0\n");
    Game game(site.connect(), {.owner = "east", .ttl = 3s});
    const Number tank = game.spawn("tank");
    const Number jeep = game.spawn("jeep");
    REQUIRE(eventually([&] { return site.relay.connections() == 2; }));
    site.relay.lose_requests();
    REQUIRE(game.until([&] { return must(site.ask(GetZone{"world"})).leases.empty(); }));
    CHECK_FALSE(game.ids.is_valid());
    RegisterAll theft{"world"};
    for (Number number = jeep; number < 40; ++number) {
        theft.objects.push_back({"thief-" + std::to_string(number), "", number});
    }
    REQUIRE(eventually([&] { return outcome(site.ask(theft)) == "ok"; }));

    site.relay.cut();
    reclaim(game);
    const auto lost = game.told(Kind::object_lost);
    REQUIRE(lost.size() == 1);
    CHECK(lost[0].object == "jeep");
    CHECK(must(site.ask(Lookup{"world", "tank"})).number == tank);
    CHECK(game.spawn("boat") >= 40);
    CHECK(game.until([&] { return agrees(site, game, 2); }));
    CHECK(site.pool().registered == 2 + theft.objects.size());
}

TEST_CASE("reclaiming reports a number as gone while it cools from another holder") {
    Site site("[zones.world]\ncooldown_ms = 0\npools.hulls = { ranges = [[1, 1000]] }\n");
    Game game(site.connect(), {.owner = "east", .pools = {"hulls"}, .ttl = 2s});
    const Number tank = game.spawn("tank", "hulls");
    const Number jeep = game.spawn("jeep", "hulls");
    site.relay.refuse(true);
    site.relay.cut();
    const Register theft{.zone = "world", .object = "thief", .number = jeep};
    REQUIRE(eventually([&] { return outcome(site.ask(theft)) == "ok"; }));
    REQUIRE(eventually([&] { return site.pool("hulls").free == 999; }));
    must(site.ask(SetPool{"world", "hulls", {.ranges = {{1, 1000}}, .cooldown = 100s}}));
    must(site.ask(Unregister{"world", {"thief"}}));

    site.relay.refuse(false);
    reclaim(game);
    const auto lost = game.told(Kind::object_lost);
    REQUIRE(lost.size() == 1);
    CHECK(lost[0].object == "jeep");
    CHECK(lost[0].failure.error == Error::number_taken);
    CHECK(must(site.ask(Lookup{"world", "tank"})).number == tank);
}

TEST_CASE("a successor keeps the objects, and its predecessor cannot take the lease back") {
    const Site site;
    Game old(site.connect(), {.owner = "east", .takeover = Takeover::keep});
    const Number tank = old.spawn("tank");
    REQUIRE(old.until([&] { return agrees(site, old, 1); }));

    auto rival = must(Allocator::open(site.connect(), {.owner = "east"}));
    CHECK(eventually([&] { return outcome(rival.wait_until_ready(200ms)) == "owner_busy"; }));
    must(rival.close(patience));

    Game heir(site.connect(), {.owner = "east", .takeover = Takeover::keep});
    CHECK(heir.told(Kind::object_adopted).size() == 1);
    CHECK(heir.ids.object_of(tank) == "tank"sv);
    old.ids.release("tank");
    REQUIRE(old.until([&] { return !old.ids.is_valid(); }));
    old.ids.reclaim();
    REQUIRE(old.until([&] { return !old.told(Kind::trouble).empty(); }));
    CHECK(old.told(Kind::trouble)[0].failure.error == Error::owner_busy);
    CHECK_FALSE(old.ids.is_valid());
    CHECK(heir.until([&] { return agrees(site, heir, 1); }));
}

}  // namespace
}  // namespace numberhub::client::testing
