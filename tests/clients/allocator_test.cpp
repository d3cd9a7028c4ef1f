#include <array>
#include <set>
#include <thread>

#include "tests/clients/agreement.hpp"

namespace numberhub::client::testing {
namespace {

TEST_CASE("numbers come at once, are looked up locally, and reach the server without a tick") {
    const Site site;
    Game game(site.connect(), {.owner = "east"});
    const Number tank = must(game.ids.acquire("generic", "tank"));
    const Number jeep = must(game.ids.acquire("generic", "jeep"));
    CHECK(game.ids.object_of(tank) == "tank"sv);
    CHECK(game.ids.number_of("jeep") == jeep);
    REQUIRE(eventually([&] { return agrees(site, game, 2); }));

    CHECK(game.ids.release("tank"));
    CHECK(game.ids.release(jeep));
    CHECK_FALSE(game.ids.release(jeep));
    CHECK_FALSE(game.ids.object_of(tank));
    CHECK(eventually([&] { return agrees(site, game, 0); }));
}

TEST_CASE("a denial names its cause and changes nothing") {
    const Site site;
    Game game(site.connect(), {.owner = "east"});
    must(game.ids.acquire("generic", std::string(256, 'x')));
    must(game.ids.acquire("generic", "tänk"));
    CHECK(outcome(game.ids.acquire("generic", "tänk")) == "object_in_use");
    CHECK(outcome(game.ids.acquire("shots", "jeep")) == "unknown_pool");
    for (const std::string& key : {""s, std::string(257, 'x'), "\xff"s}) {
        CHECK(outcome(game.ids.acquire("generic", key)) == "bad_object");
    }
    CHECK(game.until([&] { return agrees(site, game, 2); }));
}

TEST_CASE("a vehicle gets all its numbers or none") {
    const Site site(R"([zones.world]
        pools.hulls = { ranges = [[1, 1000]] }
        pools.guns = { ranges = [[1001, 1003]] })");
    Game game(site.connect(), {.owner = "east", .pools = {"hulls", "guns"}});
    const auto tank = std::to_array<Want>({{"hulls", "tank"}, {"guns", "left"}, {"guns", "right"}});
    CHECK(outcome(game.ids.acquire_all(tank)) == "none_at_hand");
    CHECK_FALSE(game.ids.number_of("tank"));
    REQUIRE(game.until([&] { return game.ids.at_hand("guns") == 2; }));

    const auto twice = std::to_array<Want>({{"hulls", "tank"}, {"guns", "left"}, {"guns", "tank"}});
    CHECK(outcome(game.ids.acquire_all(twice)) == "object_in_use");
    CHECK(must(game.ids.acquire_all(tank)) == std::vector<Number>{1, 1001, 1002});

    const auto jeep = std::to_array<Want>({{"hulls", "jeep"}, {"guns", "fore"}, {"guns", "aft"}});
    REQUIRE(game.until([&] { return game.ids.at_hand("guns") == 1; }));
    CHECK(outcome(game.ids.acquire_all(jeep)) == "none_at_hand");
    CHECK(must(game.ids.acquire("hulls", "jeep")) == 2);
}

TEST_CASE("a burst of 200 on a block of 32 is told so at once, and larger blocks follow") {
    Site site;
    Game game(site.connect(), {.owner = "east", .lookahead = 600s});
    REQUIRE(game.ids.at_hand("generic") == 32);

    // No reply can come during the burst, so a call that waited for one would never return.
    site.relay.lose_requests();
    std::set<Number> numbers;
    for (int shot = 0; shot < 200; ++shot) {
        const auto number = game.ids.acquire("generic", std::to_string(shot));
        REQUIRE(outcome(number) == (shot < 32 ? "ok" : "none_at_hand"));
        if (number) {
            numbers.insert(*number);
        }
    }
    site.relay.cut();
    REQUIRE(game.until([&] { return game.ids.at_hand("generic") >= 200; }));
    for (int shot = 200; shot < 400; ++shot) {
        numbers.insert(must(game.ids.acquire("generic", std::to_string(shot))));
    }
    CHECK(numbers.size() == 232);
    CHECK_FALSE(numbers.contains(0));
}

TEST_CASE("a hungry game takes only its share of a small pool, and gives back what it outgrew") {
    const Site site("[zones.world]\npools.small = { ranges = [[1, 80]] }\n");
    Game game(site.connect(), {.owner = "east", .pools = {"small", "generic"}, .lookahead = 200ms});
    const std::vector<Want> one_each{{"small", "a"}, {"generic", "a"}};
    std::size_t most = 0;
    REQUIRE(game.until([&] {
        for (int attempt = 0; attempt < 100; ++attempt) {
            CHECK_FALSE(game.ids.acquire_all(one_each));
        }
        most = std::max(most, game.ids.at_hand("small"));
        return game.ids.at_hand("generic") > 300;
    }));
    CHECK(most == 10);
    CHECK(game.until([&] { return site.pool().reserved <= 64; }));
}

TEST_CASE("a released number comes back only when the server's cooldown is over") {
    const Site site("[zones.world]\nmax = 1\ncooldown_ms = 700\n");
    Game game(site.connect(), {.owner = "east"});
    game.spawn("first");
    const auto released = std::chrono::steady_clock::now();
    game.ids.release("first");
    CHECK(game.spawn("second") == 1);
    CHECK(std::chrono::steady_clock::now() - released >= 700ms);
    CHECK(game.told(Kind::trouble).at(0).failure.error == Error::exhausted);
}

TEST_CASE("an object that is released and acquired again in one tick gets a new number") {
    const Site site;
    Game game(site.connect(), {.owner = "east"});
    const Number first = game.spawn("alice");
    REQUIRE(game.until([&] { return agrees(site, game, 1); }));
    game.ids.release("alice");
    CHECK(game.spawn("alice") != first);
    CHECK(game.until([&] { return agrees(site, game, 1); }));
    CHECK(game.told(Kind::object_lost).empty());
}

TEST_CASE("a refused bind is reported, and spoils no other of its batch") {
    const Site site;
    must(site.ask(Register{"world", "taken"}));
    Game game(site.connect(), {.owner = "east"});
    const auto batch =
        std::to_array<Want>({{"generic", "a"}, {"generic", "taken"}, {"generic", "b"}});
    const Number number = must(game.ids.acquire_all(batch))[1];
    REQUIRE(game.until([&] { return agrees(site, game, 2); }));

    const auto lost = game.told(Kind::object_lost);
    REQUIRE(lost.size() == 1);
    CHECK(lost[0].object == "taken");
    CHECK(lost[0].number == number);
    CHECK(lost[0].failure.error == Error::not_owner);
    CHECK_FALSE(game.ids.object_of(number));
}

TEST_CASE("fixed objects are claimed first, and one that is taken is told of before any use") {
    const Site site;
    must(site.ask(Register{.zone = "world", .object = "squatter", .number = 3}));
    auto ids = must(Allocator::open(
        site.connect(), {.owner = "east", .objects = {{"gate", 1}, {"door", 2}, {"lift", 3}}}));
    CHECK_FALSE(ids.is_valid());
    must(ids.wait_until_ready(patience));
    CHECK_FALSE(ids.is_valid());
    const auto notices = ids.poll();
    REQUIRE(notices.size() == 2);
    CHECK(notices[0].object == "lift");
    CHECK(notices[0].failure.error == Error::number_taken);
    CHECK(notices[1].kind == Kind::ready);
    CHECK(must(site.ask(Lookup{"world", "door"})).number == 2);
    CHECK(must(ids.acquire("generic", "tank")) > 3);
}

TEST_CASE("a fixed object's first claim skips a cooldown, as any exact claim of the game does") {
    const Site site("[zones.world]\ncooldown_ms = 100000\n");
    must(site.ask(Register{.zone = "world", .object = "earlier", .number = 7}));
    must(site.ask(Unregister{"world", {"earlier"}}));
    const Game game(site.connect(), {.owner = "east", .objects = {{"gate", 7}}});
    CHECK(game.ids.number_of("gate") == 7U);
    CHECK(must(site.ask(Lookup{"world", "gate"})).number == 7);
}

TEST_CASE("closing ends the lease and leaves nothing held") {
    const Site site;
    std::optional<Game> game(std::in_place, site.connect(), AllocatorOptions{.owner = "east"});
    game->spawn("tank");
    must(game->ids.close(patience));
    CHECK(outcome(game->ids.acquire("generic", "jeep")) == "no_lease");
    CHECK(must(site.ask(List{"world"})).entries.empty());

    game.emplace(site.connect(), AllocatorOptions{.owner = "east"});
    game.reset();
    CHECK(eventually([&] { return must(site.ask(GetZone{"world"})).leases.empty(); }));
}

TEST_CASE("what an operator forces away is given up, and what is transferred is adopted") {
    const Site site;
    Game game(site.connect(), {.owner = "east", .ttl = 6s});
    const Number tank = game.spawn("tank");
    REQUIRE(game.until([&] { return agrees(site, game, 1); }));
    must(site.ask(Unregister{.zone = "world", .numbers = {tank, tank + 1}, .force = true}));
    const auto west = must(site.ask(Lease{"world", "west", 100s})).lease;
    must(site.ask(Register{.zone = "world", .object = "guest", .number = 999, .lease = west}));
    must(site.ask(Transfer{"world", {"guest"}, {}, west, "east"}));

    REQUIRE(game.until([&] { return game.ids.object_of(999) == "guest"sv; }));
    CHECK(game.told(Kind::object_lost).at(0).object == "tank");
    CHECK(game.spawn("jeep") == tank + 2);
    CHECK(game.until([&] { return agrees(site, game, 2); }));
}

TEST_CASE("batches shrink to fit a server with a low limit on items") {
    const Site site("[limits]\nitems = 300\n[zones.world]\n");
    Game game(site.connect(), {.owner = "east", .min_block = 1'000});
    for (int index = 0; index < 1'000; ++index) {
        game.spawn(std::to_string(index));
    }
    CHECK(game.until([&] { return site.pool().registered == 1'000; }));
}

TEST_CASE("an allocator that opens before the server names the address, and then gets ready") {
    Site site;
    site.kill();
    auto ids = must(Allocator::open(site.connect(), {.owner = "east"}));
    CHECK(eventually([&] {
        const Failure failure = ids.wait_until_ready(10ms).failure();
        return failure.message.find(site.relay.address()) != std::string::npos;
    }));
    site.start();
    must(ids.wait_until_ready(patience));
}

TEST_CASE("mistakes in the options are named") {
    const Site site("[zones.world]\npools.fixed = { ranges = [[1, 9]], selector = 'specific' }");
    const Connection hub = site.connect();
    const auto fault_in = [&](AllocatorOptions options) {
        auto ids = Allocator::open(hub, std::move(options));
        return ids ? outcome(ids->wait_until_ready(patience)) : ids.failure().message;
    };
    CHECK(fault_in({}).starts_with("'owner'"));
    CHECK(fault_in({.owner = "a", .pools = {"x", "x"}}).starts_with("'pools'"));
    CHECK(fault_in({.owner = "a", .ttl = 100ms}).starts_with("'ttl'"));
    CHECK(fault_in({.owner = "a", .margin = 0ms}).starts_with("'margin'"));
    CHECK(fault_in({.owner = "a", .objects = {{"a", 1}, {"b", 1}}}).ends_with("given twice"));
    CHECK(fault_in({.zone = "nowhere", .owner = "b"}) == "unknown_zone");
    CHECK(fault_in({.owner = "c", .pools = {"nothing"}}) == "unknown_pool");
    CHECK(fault_in({.owner = "d", .pools = {"fixed"}}) == "bad_request");
}

}  // namespace
}  // namespace numberhub::client::testing
