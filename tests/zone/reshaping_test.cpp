#include "tests/zone/rig.hpp"

namespace numberhub::zone::test {
namespace {

ZoneLayout with_players(Number last) {
    return layout_of({.pools = {{"players", {{1, last}}}}});
}

TEST_CASE("a pool grows while it runs, but neither shrinks nor goes from under a held number") {
    Rig rig{with_players(1)};
    rig.draw("first", "players");
    const Setting larger = pool_table(1, 2);
    rig.get({.op = Op::set_pool, .pool = "players", .settings = &larger});
    CHECK(rig.draw("second", "players") == 2);

    const Setting smaller = pool_table(1, 1);
    const auto refusal =
        rig.get<Refusal>({.op = Op::set_pool, .pool = "players", .settings = &smaller});
    CHECK(refusal.error == Error::in_use);
    REQUIRE(refusal.conflicts.size() == 1);
    CHECK(refusal.conflicts[0].object == "second");
    CHECK(rig.error({.op = Op::remove_pool, .pool = "players"}) == Error::in_use);
}

TEST_CASE("a number that moves to another pool goes on cooling") {
    Rig rig{with_players(1)};
    rig.draw("gone", "players");
    rig.get<Released>({.op = Op::unregister, .object = "gone"});
    rig.get({.op = Op::remove_pool, .pool = "players"});
    CHECK(rig.draw("next") == 2);
    CHECK_FALSE(rig.system().find("/user/zones/z/pools/players"));
}

TEST_CASE("a change through the API lasts until the file changes that zone") {
    Rig rig{with_players(10)};
    const Setting table = pool_table(1, 20);
    rig.get({.op = Op::set_pool, .pool = "players", .settings = &table});
    rig.restart();
    REQUIRE_FALSE(rig.configure({{"z", with_players(10)}}));
    CHECK(rig.pool("players").size == 20);
    REQUIRE_FALSE(rig.configure({{"z", with_players(30)}}));
    CHECK(rig.pool("players").size == 30);
}

TEST_CASE("a file that one zone refuses changes no zone") {
    Rig rig{with_players(10)};
    rig.get<Registered>({.op = Op::register_objects, .object = "far", .number = 9});
    const auto failure = rig.configure({{"a", with_players(5)}, {"z", with_players(5)}});
    CHECK(failure.value_or("").find("9 (of 'players')") != std::string::npos);
    CHECK(rig.error({.op = Op::zone, .zone = "a"}) == Error::unknown_zone);
    CHECK(rig.pool("players").size == 10);
}

TEST_CASE("a file whose new zones do not all fit changes no zone") {
    Rig rig{with_players(10), {.limits = {.zones = 3}}};
    rig.get({.op = Op::create_zone, .zone = "cave"});
    CHECK(rig.configure({{"a", with_players(5)}, {"b", with_players(5)}, {"z", with_players(5)}}));
    CHECK(rig.get<Zones>({.op = Op::zones}).zones.size() == 2);
    CHECK(rig.pool("players").size == 10);
    CHECK_FALSE(rig.configure({{"a", with_players(5)}, {"z", with_players(5)}}));
    CHECK(rig.error({.op = Op::create_zone, .zone = "b"}) == Error::too_large);
}

TEST_CASE("a request that comes while a file is being applied cannot spoil it") {
    Rig rig{with_players(10)};
    std::optional<std::string> failure = "no answer";
    // The first round cannot end before this zone's commit has.
    rig.get({.op = Op::create_zone, .zone = "slow"});
    rig.disk().hold();
    rig.send({{.op = Op::register_objects, .zone = "slow", .object = "any"}});
    rig.service().configure({.zones = {{"slow", layout_of({})}, {"z", with_players(5)}}},
                            [&](std::optional<std::string> cause) { failure = std::move(cause); });
    rig.settle();
    const auto claim = rig.send({{.op = Op::register_objects, .object = "far", .number = 9}});
    rig.disk().release();
    rig.settle();
    CHECK(failure.value_or("") == "");
    CHECK(Rig::outcome_of<Registered>(claim->reply()).pool == "generic");
}

TEST_CASE("a file is checked again if a zone was so slow that the others went on serving") {
    Rig rig{with_players(10)};
    std::optional<std::string> failure;
    rig.get({.op = Op::create_zone, .zone = "slow"});
    rig.disk().hold();
    rig.send({{.op = Op::register_objects, .zone = "slow", .object = "any"}});
    const ZoneLayout larger = layout_of({.max = 99'999});
    rig.service().configure({.zones = {{"slow", larger}, {"z", with_players(5)}}},
                            [&](std::optional<std::string> cause) { failure = std::move(cause); });
    rig.wait(2s);
    rig.send({{.op = Op::register_objects, .object = "far", .number = 9}});
    rig.disk().release();
    rig.settle();
    CHECK(failure.value_or("").contains("9 (of 'players')"));
    CHECK(rig.get<ZoneStatus>({.op = Op::zone, .zone = "slow"}).max == 65'535);
}

TEST_CASE("a zone serves again if the layout that it has checked never comes") {
    Rig rig{with_players(10)};
    const ZoneLayout layout = with_players(5);
    rig.get({.op = Op::configure, .stage = Stage::prepare, .layout = &layout});
    const auto sent = rig.send({{.op = Op::register_objects, .object = "patient"}});
    CHECK_FALSE(sent->is_answered);
    rig.wait(1s);
    CHECK(sent->is_answered);
}

TEST_CASE("creating a zone again is harmless, and deleting one in use needs force") {
    Rig rig{with_players(10)};
    CHECK(rig.error({.op = Op::create_zone}) == Error::in_use);
    CHECK(rig.ask({.op = Op::create_zone, .zone = "cave"}).seq == 1);
    CHECK(rig.ask({.op = Op::create_zone, .zone = "cave"}).seq == 1);
    rig.draw("tank");
    CHECK(rig.error({.op = Op::delete_zone}) == Error::in_use);
    rig.get({.op = Op::delete_zone, .force = true});
    CHECK(rig.error({.op = Op::zone}) == Error::unknown_zone);
}

TEST_CASE("deleted zones leave no actor behind, and do not count against the limit") {
    Rig rig{layout_of({}), {.limits = {.zones = 2}}};
    const auto hubs = [&] {
        auto actors = rig.system().snapshot();
        std::erase_if(actors, [](const auto& one) { return !one.path.starts_with("/user/zones"); });
        return actors.size();
    };
    const auto before = hubs();
    for (int index = 0; index < 20; ++index) {
        const auto name = std::to_string(index);
        rig.get({.op = Op::create_zone, .zone = name});
        CHECK(rig.error({.op = Op::create_zone, .zone = "surplus"}) == Error::too_large);
        rig.get({.op = Op::delete_zone, .zone = name});
    }
    CHECK(hubs() == before);
    rig.crash();
    CHECK(hubs() == before);
}

}  // namespace
}  // namespace numberhub::zone::test
