// Cooldowns and leases go on after a load: they neither end early nor start over.

#include "tests/zone/rig.hpp"

namespace numberhub::zone::test {
namespace {

TEST_CASE("a lease that nobody renews ends, however often the server restarts") {
    Rig rig{layout_of({})};
    rig.get<Numbers>({.op = Op::reserve, .lease = rig.lease("dead", 2s), .count = 1});
    Milliseconds uptime = 1300ms;
    SUBCASE("every 1.3 s") {}
    SUBCASE("more often than the time is usually stored") {
        uptime = 400ms;
    }
    Milliseconds served = 0ms;
    for (; rig.state_of(1) == State::reserved; served += uptime) {
        REQUIRE(served < 8s);
        rig.crash(1min);
        rig.wait(uptime);
    }
    CHECK(served >= 2s);
}

TEST_CASE("a renewal after a load is not acknowledged before it is stored") {
    Rig rig{layout_of({})};
    const Request renew{.op = Op::renew, .lease = rig.lease("alive", 10s)};
    rig.crash();
    rig.wait(9s);
    rig.disk().hold();
    const auto sent = rig.send({renew});
    CHECK_FALSE(sent->is_answered);
    rig.disk().release();
    rig.settle();
    CHECK(sent->is_answered);

    // Later ones need no write, and yet they count.
    rig.wait(5s);
    const auto commits = rig.disk().commits;
    rig.get<Renewed>(renew);
    CHECK(rig.disk().commits == commits);
    rig.crash();
    rig.wait(9999ms);
    CHECK(rig.get<ZoneStatus>({.op = Op::zone}).leases.size() == 1);
}

TEST_CASE("a cooldown goes on with what was left of it") {
    Rig rig{layout_of({.cooldown = 1min})};
    rig.draw("gone");
    rig.get<Released>({.op = Op::unregister, .object = "gone"});
    Milliseconds forgotten = 0ms;
    for (int run = 0; run < 5; ++run) {
        rig.wait(10'500ms);
        if (run % 2 == 0) {
            rig.restart();
        } else {
            rig.crash(1h);
            forgotten += 1s;
        }
    }
    rig.wait(7499ms);
    CHECK(rig.state_of(1) == State::cooling);
    rig.wait(1ms + forgotten);
    CHECK(rig.state_of(1) == State::free);
}

TEST_CASE("the time is stored once for all zones, and only while something counts down") {
    Rig rig{layout_of({})};
    for (int index = 0; index < 50; ++index) {
        const auto zone = std::to_string(index);
        rig.get({.op = Op::create_zone, .zone = zone});
        rig.get<Registered>({.op = Op::register_objects, .zone = zone, .object = "gone"});
        rig.wait(10ms);
        rig.get<Released>({.op = Op::unregister, .zone = zone, .object = "gone"});
    }
    const auto rows_in = [&](Milliseconds time) {
        const auto before = rig.disk().rows;
        rig.wait(time);
        return rig.disk().rows - before;
    };
    const auto while_cooling = rows_in(7s);
    CHECK(while_cooling >= 5);
    CHECK(while_cooling <= 8);
    CHECK(rows_in(1min) == 0);
}

}  // namespace
}  // namespace numberhub::zone::test
