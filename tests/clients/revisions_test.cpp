#include <thread>

#include "tests/clients/agreement.hpp"

namespace numberhub::client::testing {
namespace {

/// A game that has a tank, in a zone where a number is free as soon as its quarantine ends, and
/// another owner.
struct Shard {
    explicit Shard(Milliseconds ttl, ConnectionOptions options = {})
        : hub(site.connect(std::move(options))), game(hub, {.owner = "east", .ttl = ttl}) {
        REQUIRE(game.until([&] { return agrees(site, game, 1) && site.relay.connections() == 2; }));
        // Once this is answered, the reply to the bind is past the relay too.
        must(hub.ask(GetZone{"world"}).get());
    }

    void force(std::vector<Number> numbers) const {
        must(site.ask(Unregister{.zone = "world", .numbers = std::move(numbers), .force = true}));
    }

    /// Waits until the other owner can have this number.
    void take(const std::string& object, Number number) const {
        const Register claim{.zone = "world", .object = object, .number = number, .lease = west};
        REQUIRE(eventually([&] { return outcome(site.ask(claim)) == "ok"; }));
    }

    void send_east(const std::string& object, Number number) const {
        take(object, number);
        must(site.ask(Transfer{"world", {object}, {}, west, "east"}));
    }

    Site site{"[zones.world]\ncooldown_ms = 0\npools.spare = { ranges = [[60000, 60009]] }\n"};
    std::uint64_t west = must(site.ask(Lease{"world", "west", 1h})).lease;
    Connection hub;
    Game game;
    Number tank = game.spawn("tank");
};

TEST_CASE("a forced release and a transfer that leave the count as it was are both reported") {
    Shard shard(4s);
    Game& game = shard.game;
    shard.force({shard.tank});
    shard.send_east("guest", 999);
    REQUIRE(game.until([&] { return !game.told(Kind::object_adopted).empty(); }));
    CHECK(game.told(Kind::object_adopted)[0].object == "guest");
    REQUIRE(game.told(Kind::object_lost).size() == 1);
    CHECK(game.told(Kind::object_lost)[0].object == "tank");
    CHECK(game.told(Kind::lease_lost).empty());
    CHECK(game.until([&] { return agrees(shard.site, game, 1); }));
}

TEST_CASE("a game that has not polled cannot use what was forced away, and keeps its lease") {
    Shard shard(3s);
    Game& game = shard.game;
    SUBCASE("an object's number") {
        shard.force({shard.tank});
        shard.take("thief", shard.tank);
        CHECK_FALSE(game.ids.is_valid());
        game.tick();
        CHECK(game.told(Kind::object_lost).size() == 1);
    }
    SUBCASE("the next number at hand") {
        shard.force({shard.tank + 1});
        shard.take("thief", shard.tank + 1);
        CHECK_FALSE(game.ids.acquire("generic", "jeep"));
        game.tick();
        CHECK(game.told(Kind::object_lost).empty());
    }
    CHECK(game.ids.is_valid());
    CHECK(game.spawn("boat") != must(shard.site.ask(Lookup{"world", "thief"})).number);
    CHECK(game.told(Kind::lease_lost).empty());
}

TEST_CASE("revisions that take nothing away do not interrupt a game, even one that never polls") {
    Shard shard(3s);
    std::size_t guests = 0;
    std::function<void()> revise;
    SUBCASE("suspensions and changes of layout") {
        revise = [&] {
            must(shard.site.ask(Suspend{"world", "spare"}));
            must(shard.site.ask(Resume{"world", "spare"}));
            for (const Number last : {60'005U, 60'009U}) {
                must(shard.site.ask(SetPool{"world", "spare", {.ranges = {{60'000, last}}}}));
            }
            std::this_thread::sleep_for(100ms);
        };
    }
    SUBCASE("a stream of transfers") {
        revise = [&] {
            ++guests;
            shard.send_east("guest-" + std::to_string(guests), static_cast<Number>(1000 + guests));
            std::this_thread::sleep_for(2ms);
        };
    }
    for (const auto end = std::chrono::steady_clock::now() + 5s;
         std::chrono::steady_clock::now() < end; revise()) {
        REQUIRE(shard.game.ids.is_valid());
    }
    CHECK(shard.game.until([&] { return agrees(shard.site, shard.game, 1 + guests); }));
    CHECK(shard.game.told(Kind::object_adopted).size() == guests);
    CHECK(shard.game.told(Kind::object_lost).empty());
}

TEST_CASE("renewals alone keep no forced number valid, and what comes back under it is adopted") {
    Shard shard(2s);
    Game& game = shard.game;
    shard.site.relay.lose_requests_of_first();
    shard.force({shard.tank});
    std::string guest = "guest";
    std::size_t losses = 1;
    SUBCASE("another object") {}
    SUBCASE("an object of the same name") {
        guest = "tank";
    }
    SUBCASE("after the game has released its own") {
        game.ids.release("tank");
        losses = 0;
    }
    shard.take(guest, shard.tank);
    game.tick();
    CHECK_FALSE(game.ids.is_valid());
    shard.send_east(guest, shard.tank);

    shard.site.relay.cut();
    REQUIRE(game.until([&] {
        game.ids.reclaim();
        return game.ids.is_valid() && !game.told(Kind::object_adopted).empty();
    }));
    CHECK(game.told(Kind::object_lost).size() == losses);
    CHECK(game.ids.number_of(guest) == shard.tank);
    CHECK(game.until([&] { return agrees(shard.site, game, 1); }));
}

TEST_CASE("a release spares the object that has come back under its number") {
    SUBCASE("when its reply was lost") {
        Shard shard(1h);
        shard.site.relay.lose_replies();
        shard.game.ids.release("tank");
        shard.send_east("tank", shard.tank);
        shard.site.relay.cut();
        CHECK(shard.game.until([&] { return shard.game.ids.number_of("tank") == shard.tank; }));
        CHECK(shard.game.until([&] { return agrees(shard.site, shard.game, 1); }));
    }
    SUBCASE("when only the replies to renewals were lost") {
        Shard shard(2s, {.request_timeout = 500ms});
        shard.site.relay.lose_replies_of_last();
        shard.force({shard.tank});
        shard.send_east("guest", shard.tank);
        // Time for a reply whose seq is past the transfer.
        std::this_thread::sleep_for(1s);
        shard.game.ids.release("tank");
        CHECK(shard.game.until([&] { return shard.game.ids.number_of("guest") == shard.tank; }));
        CHECK(must(shard.site.ask(Lookup{"world", "guest"})).number == shard.tank);
    }
}

}  // namespace
}  // namespace numberhub::client::testing
