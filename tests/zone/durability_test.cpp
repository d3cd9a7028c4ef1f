#include <set>

#include "tests/zone/rig.hpp"

namespace numberhub::zone::test {
namespace {

constexpr Op take = Op::register_objects;

TEST_CASE("no reply, refusal or event shows a change before it is on disk") {
    Rig rig{layout_of({})};
    rig.get({.op = Op::watch});
    rig.disk().hold();
    const std::vector sent{rig.send({{.op = take, .object = "tank", .number = 7}}),
                           rig.send({{.op = take, .object = "tank", .number = 7}}),
                           rig.send({{.op = take, .object = "jeep", .number = 7}}),
                           rig.send({{.op = Op::lookup, .number = 7}}),
                           rig.send({{.op = Op::find, .object = "tank"}}),
                           rig.send({{.op = Op::zones}})};
    for (const auto& one : sent) {
        CHECK_FALSE(one->is_answered);
    }
    CHECK(rig.client->events.empty());
    rig.disk().release();
    rig.settle();
    for (const auto& one : sent) {
        CHECK(one->is_answered);
    }
    // The register and its repeat.
    CHECK(rig.client->events.size() == 2);
}

TEST_CASE("all that arrives during one commit goes into the next") {
    Rig rig{layout_of({})};
    const auto before = rig.disk().commits;
    rig.disk().hold();
    for (const char* object : {"a", "b", "c", "d"}) {
        rig.send({{.op = take, .object = object}});
    }
    rig.disk().release();
    rig.settle();
    CHECK(rig.disk().commits == before + 2);
    CHECK(rig.seq() == 4);
}

TEST_CASE("after a failed commit the zone goes on from what the disk has") {
    for (const auto fate : {Disk::Fate::lost, Disk::Fate::stored_but_failed}) {
        const bool is_stored = fate == Disk::Fate::stored_but_failed;
        CAPTURE(is_stored);
        Rig rig{layout_of({})};
        rig.get({.op = Op::watch});
        rig.disk().fate = fate;
        CHECK(rig.error({.op = take, .object = "doubtful"}) == Error::unavailable);
        rig.wait(10s);
        CHECK_FALSE(rig.service().is_ready());
        CHECK(rig.error({.op = Op::lookup, .object = "doubtful"}) == Error::unavailable);

        rig.disk().fate = Disk::Fate::stored;
        rig.wait(2s);
        CHECK(rig.service().is_ready());
        CHECK(rig.get<Registered>({.op = take, .object = "doubtful"}).existing == is_stored);
        REQUIRE(rig.client->events.size() == (is_stored ? 2 : 1));
        CHECK(rig.client->events[0].seq == 1);
        CHECK(rig.client->events[0].existing.empty());
    }
}

TEST_CASE("a failing hub or accessor rebuilds its zone under load, and no number is lost") {
    Rig rig{layout_of({.pools = {{"ammo", {{1, 9000}}, Selector::random}}})};
    rig.get({.op = Op::create_zone, .zone = "calm"});
    rig.get({.op = Op::watch});
    std::deque<std::string> objects;
    std::vector<std::shared_ptr<Sent>> sent;
    for (std::size_t turn = 0; turn < 600; ++turn) {
        const auto& object = objects.emplace_back(std::to_string(turn));
        sent.push_back(rig.submit({{.op = take, .object = object, .pool = "ammo"},
                                   {.op = take, .zone = "calm", .object = object}},
                                  std::make_shared<Client>(turn % 2)));
        if (turn % 37 == 0) {
            rig.system().find(turn % 2 == 0 ? "/user/zones/z" : "/user/zones/z/pools/ammo").kill();
        }
        if (turn % 5 == 0) {
            turn % 3 == 0 ? rig.disk().hold() : rig.disk().release();
            rig.settle();
        }
    }
    rig.disk().release();
    rig.settle();
    CHECK(rig.system().find("/user/zones/z").info().restarts >= 10);
    CHECK(rig.system().find("/user/zones/calm").info().restarts == 0);

    std::set<Number> numbers;
    for (std::size_t turn = 0; turn < sent.size(); ++turn) {
        REQUIRE(sent[turn]->is_answered);
        Rig::outcome_of<Registered>(sent[turn]->reply(1));
        const Number number = rig.draw(objects[turn], "ammo");
        REQUIRE(numbers.insert(number).second);
        if (const auto* first = std::get_if<Registered>(&sent[turn]->reply().outcome)) {
            REQUIRE(first->number == number);
        } else {
            REQUIRE(Rig::outcome_of<Refusal>(sent[turn]->reply()).error == Error::unavailable);
        }
    }
    CHECK(rig.pool("ammo").free == 9000 - 600);
    const auto& events = rig.client->events;
    REQUIRE(std::ranges::count_if(events, [](const Heard& one) { return one.existing.empty(); }) ==
            600);
    CHECK(events.size() == rig.seq());
    CHECK(events.back().seq == rig.seq());
}

TEST_CASE("a change that a failure cuts short never reaches the journal") {
    for (const char* zone : {"p", "q", "r", "s"}) {
        Rig rig{layout_of({})};
        rig.get({.op = Op::create_zone, .zone = zone});
        rig.get<Registered>({.op = take, .zone = zone, .object = "tank"});
        rig.system()
            .find("/user/zones/" + std::string{zone} + "/pools/generic")
            .set_suspended(true);
        rig.submit({{.op = Op::lease, .zone = zone, .owner = "first in the row"}}, rig.client);
        CHECK(rig.error({.op = Op::unregister, .zone = zone, .object = "tank"}) ==
              Error::unavailable);
        CHECK(rig.get<Entry>({.op = Op::lookup, .zone = zone, .object = "tank"}).number == 1);
    }
}

TEST_CASE("a crash in the middle of a snapshot loses nothing") {
    for (int changes = 1; changes < 40; ++changes) {
        Rig rig{layout_of({.max = 100}), {.snapshot_bytes = 100, .snapshot_piece = 2}};
        for (int index = 0; index < changes; ++index) {
            rig.draw(std::to_string(index));
        }
        rig.disk().hold();
        rig.send({{.op = Op::unregister, .object = "0"}});
        rig.disk().release();
        rig.crash();
        CHECK(rig.pool("generic").registered == changes - 1);
        CHECK(rig.state_of(1) == State::cooling);
    }
}

TEST_CASE("an idle zone writes nothing") {
    Rig rig{layout_of({})};
    rig.draw("tank");
    rig.get<Released>({.op = Op::unregister, .object = "tank"});
    rig.wait(10s);
    const auto commits = rig.disk().commits;
    rig.wait(1h);
    CHECK(rig.disk().commits == commits);
}

}  // namespace
}  // namespace numberhub::zone::test
