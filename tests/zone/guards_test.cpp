// A request that was decided on old knowledge must not undo what its target has been told since.

#include "tests/zone/rig.hpp"
#include "zone/refusals.hpp"

namespace numberhub::zone::test {
namespace {

TEST_CASE("an old session's unregister is stale once a new one has registered the same object") {
    Rig rig{layout_of({})};
    const Request player{.op = Op::register_objects, .object = "p"};
    const auto old_guard = rig.ask(player).seq;
    const auto new_guard = rig.ask(player).seq;
    SUBCASE("at once") {}
    SUBCASE("after a crash") {
        rig.crash();
    }
    const auto refusal =
        rig.get<Refusal>({.op = Op::unregister, .object = "p", .if_seq = old_guard});
    CHECK(refusal.error == Error::stale);
    CHECK(refusal.since == new_guard);
    CHECK(rig.get<Released>({.op = Op::unregister, .object = "p", .if_seq = new_guard}).released ==
          1);
}

TEST_CASE("a bundle fences the objects that it repeats, unless it is refused") {
    Rig rig{layout_of({.max = 2})};
    rig.draw("hull");
    const Seq guard = rig.seq();
    rig.get({.op = Op::watch});
    const Items too_many{"hull", "gun", "turret"};
    CHECK(rig.error({.op = Op::register_objects, .objects = too_many.all()}) == Error::exhausted);
    CHECK(rig.get<Entry>({.op = Op::lookup, .object = "hull"}).since == guard);

    const Items both{"hull", "gun"};
    const auto seq = rig.ask({.op = Op::register_objects, .objects = both.all()}).seq;
    const auto refusal =
        rig.get<Refusal>({.op = Op::unregister, .objects = both.all(), .if_seq = guard});
    REQUIRE(refusal.conflicts.size() == 2);
    CHECK(refusal.conflicts[0].since == seq);
    REQUIRE(rig.client->events.size() == 1);
    CHECK(rig.client->events[0].existing == std::vector<Number>{1});
}

TEST_CASE("a sweep passes by a number that was bound or reserved again after its list") {
    Rig rig{layout_of({})};
    const auto lease = rig.lease("owner", 1min);
    rig.get<Numbers>({.op = Op::reserve, .lease = lease, .count = 3});
    const auto listed_at = rig.ask({.op = Op::list, .owner = "owner"}).seq;
    rig.get<Registered>(
        {.op = Op::register_objects, .object = "bullet", .number = 1, .lease = lease});
    Items second;
    second.add({}, {}, 2);
    rig.get<Numbers>({.op = Op::reserve, .numbers = second.all(), .lease = lease});
    SUBCASE("at once") {}
    SUBCASE("after a crash") {
        rig.crash();
    }
    const auto swept =
        rig.get<Swept>({.op = Op::sweep, .owner = "owner", .lease = lease, .if_seq = listed_at});
    CHECK(swept.skipped == 2);
    CHECK(swept.released == 1);
    CHECK(rig.state_of(1) == State::registered);
}

TEST_CASE("a guarded transfer may be repeated, but not once the object has come back") {
    Rig rig{layout_of({})};
    const auto a = rig.lease("a", 1min);
    const auto b = rig.lease("b", 1min);
    const Items x{"x"};
    const auto guard = rig.ask({.op = Op::register_objects, .object = "x", .lease = a}).seq;
    const Request first{
        .op = Op::transfer, .to = "b", .objects = x.all(), .lease = a, .if_seq = guard};
    CHECK(rig.get<Transferred>(first).transferred == 1);
    CHECK(rig.get<Transferred>(first).transferred == 0);
    rig.get<Transferred>({.op = Op::transfer, .to = "a", .objects = x.all(), .lease = b});
    CHECK(rig.error(first) == Error::stale);
    CHECK(rig.get<Entry>({.op = Op::lookup, .object = "x"}).owner == "a");
}

TEST_CASE("an unregister ends a wait only if it could have released the waiter's number") {
    Rig rig{layout_of({.max = 1})};
    const auto a = rig.lease("a", 1min);
    const auto b = rig.lease("b", 1min);
    rig.draw("blocker");
    const Seq seq = rig.seq();
    rig.get<Waiting>(
        {.op = Op::register_objects, .id = "w", .object = "x", .lease = a, .wait_ms = 9000});
    const auto other = std::make_shared<Client>(1);
    const auto unregister = [&](std::optional<std::uint64_t> lease, std::optional<Seq> guard,
                                const std::shared_ptr<Client>& from) {
        rig.ask({.op = Op::unregister, .object = "x", .lease = lease, .if_seq = guard}, from);
    };
    unregister(b, 0, other);
    unregister(b, seq, other);
    unregister({}, {}, other);
    unregister(a, seq - 1, other);
    REQUIRE(rig.client->late_replies.empty());

    SUBCASE("its lease, with a guard that is not older") {
        unregister(a, seq, other);
    }
    SUBCASE("its own connection, whatever that has seen") {
        unregister(a, 0, rig.client);
    }
    SUBCASE("force") {
        rig.ask({.op = Op::unregister, .force = true, .object = "x"}, other);
    }
    CHECK(is_refusal(rig.client->late_replies.at("w").outcome, Error::cancelled));
}

TEST_CASE("a lease's revision rises with each change by someone else, and with no other") {
    Rig rig{layout_of({})};
    const auto granted = rig.get<Leased>({.op = Op::lease, .owner = "a"});
    const auto a = granted.lease;
    const auto b = rig.lease("b", 1min);
    const auto revision = [&] { return rig.get<Renewed>({.op = Op::renew, .lease = a}).revision; };
    const Items jeep{"jeep"};
    rig.get<Registered>({.op = Op::register_objects, .object = "tank", .lease = a});
    rig.get<Registered>({.op = Op::register_objects, .object = "jeep", .lease = a});
    rig.get<Transferred>({.op = Op::transfer, .to = "b", .objects = jeep.all(), .lease = a});
    CHECK(revision() == granted.revision);

    const Setting pool = pool_table(100, 200);
    for (const Request& request :
         std::vector<Request>{{.op = Op::unregister, .force = true, .object = "tank"},
                              {.op = Op::transfer, .to = "a", .objects = jeep.all(), .lease = b},
                              {.op = Op::set_pool, .pool = "new", .settings = &pool},
                              {.op = Op::suspend, .pool = "new"},
                              {.op = Op::sweep, .force = true, .owner = "a"}}) {
        const auto seq = rig.ask(request).seq;
        CHECK(revision() == seq);
        rig.crash();
        CHECK(revision() == seq);
    }
}

}  // namespace
}  // namespace numberhub::zone::test
