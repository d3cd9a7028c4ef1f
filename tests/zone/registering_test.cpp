#include <fmt/format.h>

#include <set>

#include "tests/zone/rig.hpp"

namespace numberhub::zone::test {
namespace {

constexpr Op take = Op::register_objects;

TEST_CASE("a claim inside a random pool is never drawn as well") {
    Rig rig{layout_of({.pools = {{"dice", {{5001, 5010}}, Selector::random}}})};
    std::set<Number> numbers{
        rig.get<Registered>({.op = take, .object = "x", .number = 5003}).number};
    for (int index = 0; index < 9; ++index) {
        numbers.insert(rig.draw(std::to_string(index), "dice"));
    }
    CHECK(numbers.size() == 10);
    CHECK(*numbers.begin() == 5001);
    CHECK(*numbers.rbegin() == 5010);
    CHECK(rig.error({.op = take, .object = "more", .pool = "dice"}) == Error::exhausted);
}

TEST_CASE("draining 1 to 65534 gives each of them once, and never 0 or 65535") {
    for (const auto selector : {Selector::next_free, Selector::lowest, Selector::random,
                                Selector::shuffled, Selector::in_order}) {
        Rig rig{layout_of({.max = 65534, .pools = {{.name = "generic", .selector = selector}}})};
        const Request block{.op = Op::reserve, .lease = rig.lease("all", 1h), .count = 10'000};
        std::set<Number> numbers;
        for (int round = 0; round < 7; ++round) {
            for (const Number number : rig.get<Numbers>(block).numbers) {
                REQUIRE(numbers.insert(number).second);
            }
        }
        CHECK(numbers.size() == 65534);
        CHECK(*numbers.begin() == 1);
        CHECK(*numbers.rbegin() == 65534);
        CHECK(rig.error(block) == Error::exhausted);
    }
}

TEST_CASE("releasing twice does not put a number in the pool twice") {
    Rig rig{layout_of({.max = 1, .cooldown = 0ms})};
    rig.draw("tank");
    CHECK(rig.get<Released>({.op = Op::unregister, .object = "tank"}).released == 1);
    CHECK(rig.get<Released>({.op = Op::unregister, .object = "tank"}).released == 0);
    CHECK(rig.get<Released>({.op = Op::unregister, .force = true, .number = 1}).released == 0);
    CHECK(rig.seq() == 2);
    CHECK(rig.draw("jeep") == 1);
    CHECK(rig.error({.op = take, .object = "bike"}) == Error::exhausted);
}

TEST_CASE("a replayed release is stale once its object has been registered again") {
    Rig rig{layout_of({})};
    rig.draw("K");
    const Request release{.op = Op::unregister, .object = "K", .if_seq = rig.seq()};
    rig.get<Released>(release);
    const Number second = rig.draw("K");
    CHECK(rig.error(release) == Error::stale);
    CHECK(rig.state_of(second) == State::registered);
}

TEST_CASE("a cooldown of 2 s has not ended at 1.9 s, whatever happens meanwhile") {
    Rig rig{layout_of({.max = 1, .cooldown = 2s})};
    rig.draw("old");
    rig.get<Released>({.op = Op::unregister, .object = "old"});
    rig.wait(1s);
    SUBCASE("nothing") {}
    SUBCASE("a crash") {
        rig.crash();
    }
    SUBCASE("a restart") {
        rig.restart();
    }
    SUBCASE("a crash, and the wall clock an hour on") {
        rig.wall_offset += 1h;
        rig.crash();
    }
    rig.wait(900ms);
    const auto refusal = rig.get<Refusal>({.op = take, .object = "new"});
    CHECK(refusal.error == Error::exhausted);
    REQUIRE(refusal.retry_after_ms.value_or(0) >= 100);
    rig.wait(Milliseconds{refusal.retry_after_ms.value_or(0)});
    CHECK(rig.draw("new") == 1);
}

TEST_CASE("a cooldown that ended well before a crash does not start again") {
    Rig rig{layout_of({.max = 1, .cooldown = 2s})};
    rig.draw("old");
    rig.get<Released>({.op = Op::unregister, .object = "old"});
    rig.wait(3s);
    rig.crash();
    CHECK(rig.draw("new") == 1);
}

TEST_CASE("a refused bundle lists its conflicts and moves no selector") {
    Rig rig{layout_of({.max = 10})};
    rig.get<Registered>({.op = take, .object = "rock", .number = 5});
    Items bundle{"a", "b"};
    bundle.add("c", {}, 5);
    bundle.add("d", {}, 11);
    const auto refusal = rig.get<Refusal>({.op = take, .objects = bundle.all()});
    REQUIRE(refusal.conflicts.size() == 2);
    CHECK(refusal.conflicts[0].error == Error::number_taken);
    CHECK(refusal.conflicts[1].error == Error::out_of_range);
    CHECK(rig.seq() == 1);
    CHECK(rig.draw("e") == 1);
}

TEST_CASE("ages count the time that the server was down") {
    Rig rig{layout_of({})};
    rig.draw("tank");
    rig.wait(2s);
    rig.crash(1h);
    CHECK(rig.get<Entry>({.op = Op::lookup, .object = "tank"}).age_ms == 3'602'000);
}

TEST_CASE("a sweep guarded by the seq of a list spares what came after it") {
    Rig rig{layout_of({})};
    rig.draw("alive");
    rig.draw("leaked");
    const auto listed_at = rig.ask({.op = Op::list}).seq;
    const Number newcomer = rig.draw("X");
    const Items keep{"alive"};
    const auto swept = rig.get<Swept>(
        {.op = Op::sweep, .pool = "generic", .keep = keep.all(), .if_seq = listed_at});
    CHECK(swept.released == 1);
    CHECK(swept.skipped == 1);
    CHECK(rig.state_of(newcomer) == State::registered);
    CHECK(rig.error({.op = Op::lookup, .object = "leaked"}) == Error::not_found);
}

TEST_CASE("requests from a superseded connection are not applied") {
    Rig rig{layout_of({})};
    const auto old = std::make_shared<Client>(1);
    const auto late = rig.submit({{.op = take, .object = "ghost"}}, old);
    old->supersede();
    rig.settle();
    CHECK(std::holds_alternative<Refusal>(late->reply().outcome));
    CHECK(rig.seq() == 0);
}

}  // namespace
}  // namespace numberhub::zone::test
