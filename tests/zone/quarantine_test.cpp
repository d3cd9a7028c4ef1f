// While some process may be using a number, and for the cooldown after, no stranger gets it.

#include "tests/zone/rig.hpp"

namespace numberhub::zone::test {
namespace {

ZoneLayout one_number() {
    return layout_of({.max = 1, .cooldown = 1s});
}

/// Checks that number 1 can be neither drawn nor claimed for this long, and soon after is free.
void check_kept_back(Rig& rig, Milliseconds time) {
    for (auto waited = 0ms; waited < time; waited += 500ms) {
        REQUIRE(rig.error({.op = Op::register_objects, .object = "stranger"}) == Error::exhausted);
        REQUIRE(rig.error({.op = Op::register_objects, .object = "stranger", .number = 1}) ==
                Error::number_taken);
        rig.wait(500ms);
    }
    CHECK(rig.draw("stranger") == 1);
}

std::uint64_t take_over(Rig& rig, Takeover how) {
    return rig.get<Leased>({.op = Op::lease, .takeover = how, .owner = "a", .ttl_ms = 2000}).lease;
}

TEST_CASE("a number stays in doubt after a takeover, whatever is done with it") {
    // Every commit brings a snapshot.
    Rig rig{one_number(), {.snapshot_bytes = 1}};
    Request tank{.op = Op::register_objects, .object = "tank", .number = 1};
    tank.lease = rig.lease("a", 1min);
    rig.get<Registered>(tank);
    const Items objects{"tank"};
    SUBCASE("it is kept, and transferred") {
        const auto kept = take_over(rig, Takeover::keep);
        tank.lease = rig.lease("b", 2s);
        rig.get<Transferred>(
            {.op = Op::transfer, .to = "b", .objects = objects.all(), .lease = kept});
    }
    SUBCASE("it is kept, and registered again") {
        tank.lease = take_over(rig, Takeover::keep);
        rig.get<Registered>(tank);
    }
    SUBCASE("it is kept twice") {
        take_over(rig, Takeover::keep);
        tank.lease = take_over(rig, Takeover::keep);
    }
    SUBCASE("it is released, and claimed out of its quarantine") {
        tank.lease = take_over(rig, Takeover::release);
        rig.get<Registered>(tank);
    }
    const Setting table{Setting::Table{{"selector", {"lowest"}}}};
    rig.get({.op = Op::set_pool, .pool = "generic", .settings = &table});
    for (int round = 0; round < 30; ++round) {
        rig.get({.op = round % 2 == 0 ? Op::suspend : Op::resume, .pool = "generic"});
    }
    rig.crash();
    rig.get<Released>({.op = Op::unregister, .object = "tank", .lease = tank.lease});
    rig.crash();
    check_kept_back(rig, 61s);
}

TEST_CASE("a number that two owners may be using can be claimed by neither") {
    Rig rig{one_number()};
    rig.get<Registered>(
        {.op = Op::register_objects, .object = "tank", .lease = rig.lease("a", 9s)});
    const auto a = take_over(rig, Takeover::keep);
    const auto b = rig.lease("b", 20s);
    const Items tank{"tank"};
    rig.get<Transferred>({.op = Op::transfer, .to = "b", .objects = tank.all(), .lease = a});
    rig.get<Released>({.op = Op::unregister, .force = true, .object = "tank"});
    for (const auto lease : {a, b}) {
        CHECK(rig.error(
                  {.op = Op::register_objects, .object = "tank", .number = 1, .lease = lease}) ==
              Error::number_taken);
    }
    check_kept_back(rig, 21s);
}

TEST_CASE("a zone that is made again keeps back what processes of the deleted one may use") {
    Rig rig{one_number()};
    rig.get<Registered>(
        {.op = Op::register_objects, .object = "tank", .lease = rig.lease("a", 9s)});
    SUBCASE("its owner is alive") {}
    SUBCASE("it is in quarantine") {
        take_over(rig, Takeover::release);
    }
    SUBCASE("it is in doubt") {
        take_over(rig, Takeover::keep);
    }
    rig.get({.op = Op::delete_zone, .force = true});
    rig.wait(2s);
    rig.restart();
    rig.wait(2s);
    const Setting elsewhere{Setting::Table{{"min", {std::int64_t{5}}}}};
    rig.get({.op = Op::create_zone, .settings = &elsewhere});
    rig.get({.op = Op::delete_zone});
    const Setting same{Setting::Table{{"max", {std::int64_t{1}}}}};
    rig.get({.op = Op::create_zone, .settings = &same});
    check_kept_back(rig, 6s);
}

TEST_CASE("what a deleted zone leaves runs out, and is then dropped from the journal") {
    Rig rig{layout_of({})};
    const auto stored_bytes = [&] {
        std::size_t bytes = 0;
        rig.disk().journal().replay("z", [&](std::string_view row) { bytes += row.size(); });
        return bytes;
    };
    rig.get<Numbers>({.op = Op::reserve, .lease = rig.lease("a", 9s), .count = 1000});
    rig.get({.op = Op::delete_zone, .force = true});
    CHECK(stored_bytes() > 1000);
    SUBCASE("while the server runs") {}
    SUBCASE("through a crash") {
        rig.crash();
    }
    rig.wait(15s);
    CHECK(stored_bytes() < 100);
    CHECK_FALSE(rig.system().find("/user/zones/z"));
    rig.get({.op = Op::create_zone});
    CHECK(rig.pool("generic").cooling == 0);
}

TEST_CASE("a reclaim takes a number out of its owner's quarantine, but skips no cooldown") {
    Rig rig{layout_of({})};
    Request claim{.op = Op::register_objects, .reclaim = true, .object = "tank", .number = 1};
    claim.lease = rig.lease("a", 1s);
    rig.get<Registered>(claim);
    CHECK(rig.draw("other") == 2);
    rig.wait(2s);
    rig.get<Released>({.op = Op::unregister, .object = "other"});
    claim.lease = rig.lease("a", 1min);
    rig.get<Registered>(claim);

    claim.object = "jeep";
    claim.number = 2;
    const auto refusal = rig.get<Refusal>(claim);
    CHECK(refusal.error == Error::number_taken);
    CHECK(refusal.retry_after_ms == 5000);
    rig.wait(5s);
    CHECK(rig.get<Registered>(claim).number == 2);
}

}  // namespace
}  // namespace numberhub::zone::test
