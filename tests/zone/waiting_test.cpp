#include "tests/zone/rig.hpp"

namespace numberhub::zone::test {
namespace {

/// Its one number is held by "holder".
struct FullZone : Rig {
    explicit FullZone(Options options = {})
        : Rig(layout_of({.max = 1, .cooldown = 100ms}), std::move(options)) {
        draw("holder");
    }

    /// The request's id is its object.
    void queue(std::string_view object, std::optional<std::uint64_t> lease = {},
               const std::shared_ptr<Client>& from = nullptr) {
        outcome_of<Waiting>(ask({.op = Op::register_objects,
                                 .id = object,
                                 .object = object,
                                 .lease = lease,
                                 .wait_ms = 5000},
                                from));
    }

    void release(std::string_view object) {
        get<Released>({.op = Op::unregister, .object = object});
    }

    [[nodiscard]] bool has_answered(const std::string& id) const {
        return client->late_replies.contains(id);
    }

    template <typename Wanted>
    Wanted late(const std::string& id) {
        REQUIRE(has_answered(id));
        return outcome_of<Wanted>(client->late_replies.at(id));
    }
};

TEST_CASE("waiters are served in order of arrival, before any later draw") {
    FullZone zone;
    zone.queue("first");
    zone.queue("second");
    CHECK(zone.system().find("/user/zones/z/pools/generic").mailbox_depth() == 2);
    zone.release("holder");
    zone.wait(99ms);
    CHECK_FALSE(zone.has_answered("first"));
    zone.clock.advance(1ms);
    CHECK(zone.error({.op = Op::register_objects, .object = "pushy"}) == Error::exhausted);
    CHECK(zone.late<Registered>("first").number == 1);
    CHECK_FALSE(zone.has_answered("second"));
    zone.release("first");
    zone.wait(100ms);
    CHECK(zone.late<Registered>("second").number == 1);
    CHECK(zone.pool("generic").waiting == 0);
}

TEST_CASE("a waiter that ends takes no number") {
    FullZone zone;
    const auto lease = zone.lease("owner", 1h);
    zone.queue("late", lease);
    Error expected = Error::cancelled;
    SUBCASE("it times out") {
        zone.wait(4999ms);
        CHECK_FALSE(zone.has_answered("late"));
        zone.wait(1ms);
        expected = Error::exhausted;
    }
    SUBCASE("it is cancelled") {
        const Request cancel{.op = Op::cancel, .request = "late"};
        const auto stranger = std::make_shared<Client>(1);
        CHECK_FALSE(Rig::outcome_of<Cancelled>(zone.ask(cancel, stranger)).cancelled);
        CHECK(zone.get<Cancelled>(cancel).cancelled);
    }
    SUBCASE("its object is unregistered") {
        zone.release("late");
    }
    SUBCASE("its connection closes") {
        zone.disconnect(zone.client);
    }
    SUBCASE("its lease ends") {
        zone.get<Released>({.op = Op::revoke, .lease = lease});
        expected = Error::lease_expired;
    }
    SUBCASE("the server stops") {
        zone.service().end_waits([] {});
        zone.settle();
        expected = Error::unavailable;
    }
    SUBCASE("its zone is rebuilt") {
        zone.system().find("/user/zones/z").kill();
        zone.settle();
        expected = Error::unavailable;
    }
    CHECK(zone.late<Refusal>("late").error == expected);
    zone.release("holder");
    zone.wait(1s);
    CHECK(zone.pool("generic").free == 1);
    CHECK(zone.pool("generic").waiting == 0);
}

TEST_CASE("suspension stops draws only, and resuming serves the waiters") {
    FullZone zone;
    zone.get({.op = Op::suspend, .pool = "generic"});
    zone.crash();
    zone.queue("impatient");
    zone.release("holder");
    zone.get<Registered>({.op = Op::register_objects, .object = "exact", .number = 1});
    zone.release("exact");
    zone.wait(5s);
    CHECK(zone.late<Refusal>("impatient").error == Error::suspended);
    zone.queue("patient");
    zone.get({.op = Op::resume, .pool = "generic"});
    CHECK(zone.late<Registered>("patient").number == 1);
}

TEST_CASE("two waiters for one object get one number") {
    FullZone zone;
    const auto other = std::make_shared<Client>(1);
    zone.queue("twin");
    zone.queue("twin", {}, other);
    zone.release("holder");
    zone.wait(100ms);
    CHECK_FALSE(zone.late<Registered>("twin").existing);
    CHECK(Rig::outcome_of<Registered>(other->late_replies.at("twin")).existing);
}

TEST_CASE("a waiter's number is not shown before it is on disk") {
    FullZone zone;
    zone.queue("next");
    zone.release("holder");
    zone.disk().hold();
    zone.wait(1s);
    CHECK_FALSE(zone.has_answered("next"));
    zone.disk().release();
    zone.settle();
    CHECK(zone.late<Registered>("next").number == 1);
}

TEST_CASE("a waiter beyond the limit is refused at once") {
    FullZone zone{{.limits = {.waiters = 1}}};
    zone.queue("first");
    CHECK(zone.error({.op = Op::register_objects, .object = "second", .wait_ms = 10}) ==
          Error::overloaded);
}

}  // namespace
}  // namespace numberhub::zone::test
