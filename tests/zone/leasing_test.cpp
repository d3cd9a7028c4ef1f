#include <set>

#include "tests/zone/rig.hpp"

namespace numberhub::zone::test {
namespace {

TEST_CASE("a thousand owners reserve a block each and die, and the pool ends wholly free") {
    Rig rig{layout_of({.max = 60'000})};
    for (int owner = 0; owner < 1000; ++owner) {
        const auto lease = rig.lease(std::to_string(owner), 1000ms + Milliseconds{owner});
        rig.get<Numbers>({.op = Op::reserve, .lease = lease, .count = 60});
    }
    CHECK(rig.pool("generic").free == 0);
    rig.wait(2500ms);
    CHECK(rig.pool("generic").cooling == 60'000);
    rig.wait(5s);
    CHECK(rig.pool("generic").free == 60'000);
    CHECK(rig.seq() == 3000);
}

TEST_CASE("a renewal that arrives just after a long stall saves its lease") {
    Rig rig{layout_of({})};
    const auto alive = rig.lease("alive", 5s);
    const auto dead = rig.lease("dead", 5s);
    rig.clock.advance(15s);
    rig.wait(20ms);
    rig.get<Renewed>({.op = Op::renew, .lease = alive});
    rig.wait(480ms);
    CHECK(rig.get<Renewed>({.op = Op::renew, .lease = alive}).ttl_ms == 5000);
    CHECK(rig.error({.op = Op::renew, .lease = dead}) == Error::lease_expired);
}

TEST_CASE("no lease ends while a slow disk may be holding its renewals back") {
    Rig rig{layout_of({})};
    const auto lease = rig.lease("owner", 1s);
    rig.disk().hold();
    rig.send({{.op = Op::register_objects, .object = "slow"}});
    rig.wait(10s);
    rig.disk().release();
    rig.wait(20ms);
    CHECK(rig.get<Renewed>({.op = Op::renew, .lease = lease}).ttl_ms == 1000);
}

TEST_CASE("a lease has its whole time after an outage, and then ends if its owner is dead") {
    Rig rig{layout_of({})};
    rig.get<Numbers>({.op = Op::reserve, .lease = rig.lease("owner", 5s), .count = 3});
    rig.wait(4s);
    rig.crash(1min);
    rig.wait(4999ms);
    CHECK(rig.pool("generic").reserved == 3);
    rig.wait(501ms);
    CHECK(rig.pool("generic").reserved == 0);
}

TEST_CASE("a paused owner's block goes to nobody else while it could believe in it") {
    Rig rig{layout_of(
        {.max = 1,
         .cooldown = 1s,
         .pools = {{.name = "generic", .when_cooling = numberpool::WhenCooling::reuse_oldest}}})};
    const auto old = rig.lease("sleeper", 5s);
    rig.get<Numbers>({.op = Op::reserve, .lease = old, .count = 1});
    const auto take_over = [&](Takeover how) {
        return rig.get<Leased>({.op = Op::lease, .takeover = how, .owner = "sleeper"}).lease;
    };
    SUBCASE("its lease expires") {}
    SUBCASE("a successor keeps what is registered") {
        take_over(Takeover::keep);
    }
    SUBCASE("a successor releases all") {
        take_over(Takeover::release);
    }
    SUBCASE("a successor keeps its object, and unregisters it") {
        rig.get<Registered>(
            {.op = Op::register_objects, .object = "kept", .number = 1, .lease = old});
        const auto lease = take_over(Takeover::keep);
        rig.get<Released>({.op = Op::unregister, .object = "kept", .lease = lease});
    }
    SUBCASE("the server crashes after the takeover") {
        take_over(Takeover::release);
        rig.crash();
    }
    for (auto waited = 0ms; waited < 6s; waited += 250ms) {
        REQUIRE(rig.error({.op = Op::register_objects, .object = "x"}) == Error::exhausted);
        REQUIRE(rig.error({.op = Op::register_objects, .object = "x", .number = 1}) ==
                Error::number_taken);
        rig.wait(250ms);
    }
    CHECK(rig.error({.op = Op::register_objects, .object = "own", .number = 1, .lease = old}) ==
          Error::lease_expired);
    rig.wait(500ms);
    CHECK(rig.draw("x") == 1);
    CHECK(rig.error({.op = Op::unregister, .object = "x", .lease = old}) == Error::lease_expired);
}

TEST_CASE("an owner whose lease has expired can claim its numbers again") {
    Rig rig{layout_of({})};
    Request claim{.op = Op::register_objects, .object = "tank", .number = 7};
    claim.lease = rig.lease("owner", 1s);
    rig.get<Registered>(claim);
    rig.wait(2s);
    REQUIRE(rig.state_of(7) == State::cooling);
    claim.lease = rig.lease("owner", 1s);
    CHECK_FALSE(rig.get<Registered>(claim).existing);
}

TEST_CASE("no seq, sequence value or token comes twice through crashes and deletions") {
    const Setting table{Setting::Table{{"sequences", {Setting::Table{{"item", Setting{}}}}}}};
    Rig rig{layout_of({})};
    std::set<std::uint64_t> tokens;
    Seq last_seq = 0;
    for (std::uint64_t round = 0; round < 6; ++round) {
        const auto seq = rig.ask({.op = Op::create_zone, .zone = "cave", .settings = &table}).seq;
        CHECK(seq == last_seq + 1);
        const Request next{.op = Op::next, .zone = "cave", .sequence = "item", .count = 10};
        CHECK(rig.get<Issued>(next).first == 1 + 10 * round);
        const auto token = rig.get<Leased>({.op = Op::lease, .zone = "cave", .owner = "o"}).lease;
        CHECK(token <= max_safe_integer);
        CHECK(tokens.insert(token).second);
        last_seq = rig.ask({.op = Op::delete_zone, .zone = "cave"}).seq.value_or(0);
        if (round % 2 == 0) {
            rig.crash();
        }
        CHECK(rig.error(next) == Error::unknown_zone);
    }
}

TEST_CASE("a sequence moves forward with its start, never back, and ends at its max") {
    const auto with = [](SequenceLayout item) { return layout_of({}, {}, {std::move(item)}); };
    Rig rig{with({"item", 100})};
    const Request next{.op = Op::next, .sequence = "item"};
    CHECK(rig.get<Issued>(next).first == 100);
    REQUIRE_FALSE(rig.configure({{"z", with({"item", 5})}}));
    CHECK(rig.get<Issued>(next).first == 101);
    REQUIRE_FALSE(rig.configure({{"z", with({"item", max_safe_integer})}}));
    CHECK(rig.get<Issued>(next).first == max_safe_integer);
    rig.crash();
    CHECK(rig.error(next) == Error::exhausted);
    CHECK(rig.error({.op = Op::next, .sequence = "other"}) == Error::not_found);
}

}  // namespace
}  // namespace numberhub::zone::test
