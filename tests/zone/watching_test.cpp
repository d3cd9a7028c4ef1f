#include "tests/zone/rig.hpp"

namespace numberhub::zone::test {
namespace {

std::vector<Seq> seqs_of(const Client& client) {
    std::vector<Seq> seqs;
    seqs.reserve(client.events.size());
    for (const Heard& event : client.events) {
        seqs.push_back(event.seq);
    }
    return seqs;
}

TEST_CASE("a watch resumes after a crash with what it missed, and ends with unwatch") {
    Rig rig{layout_of({})};
    for (const char* object : {"a", "b", "c"}) {
        rig.draw(object);
    }
    rig.crash();
    rig.get({.op = Op::watch, .after = 1});
    rig.draw("d");
    rig.get({.op = Op::unwatch});
    rig.draw("e");
    CHECK(seqs_of(*rig.client) == std::vector<Seq>{2, 3, 4});
    CHECK(rig.client->events[0].objects == std::vector<std::string>{"b"});
    CHECK(rig.get<ZoneStatus>({.op = Op::zone}).watchers == 0);
}

TEST_CASE("a watch cannot start before the kept history, nor in the future") {
    Rig rig{layout_of({}), {.limits = {.history_bytes = 1000}}};
    for (int index = 0; index < 50; ++index) {
        rig.draw(std::to_string(index));
    }
    CHECK(rig.error({.op = Op::watch, .after = 0}) == Error::too_old);
    CHECK(rig.error({.op = Op::watch, .after = 51}) == Error::bad_request);
    rig.get({.op = Op::watch, .after = 49});
    CHECK(seqs_of(*rig.client) == std::vector<Seq>{50});
}

TEST_CASE("a watcher hears of its zone's deletion, and nothing of a new zone of that name") {
    Rig rig{layout_of({})};
    rig.get({.op = Op::watch});
    rig.send({{.op = Op::delete_zone}, {.op = Op::create_zone}});
    rig.draw("tank");
    REQUIRE(rig.client->events.size() == 1);
    CHECK(rig.client->events[0].cause == "delete_zone");
}

TEST_CASE("a release too large for one row keeps its numbers, but not all its objects") {
    Rig rig{layout_of({}), {.named_release_bytes = 300}};
    const std::string first(256, 'a');
    const std::string second(256, 'b');
    const Items objects{first, second, "last"};
    rig.get<Numbers>({.op = Op::register_objects, .objects = objects.all()});
    rig.get({.op = Op::watch});
    rig.get<Released>({.op = Op::unregister, .objects = objects.all()});
    CHECK(rig.client->events.at(0).objects == std::vector<std::string>{first, second, ""});
    rig.crash();
    CHECK(rig.pool("generic").cooling == 3);
}

TEST_CASE("a closed connection leaves no watcher behind") {
    Rig rig{layout_of({})};
    const auto actors = rig.system().snapshot().size();
    const auto visitor = std::make_shared<Client>(1);
    Rig::outcome_of<Done>(rig.ask({.op = Op::watch}, visitor));
    rig.disconnect(visitor);
    CHECK(rig.system().snapshot().size() == actors);
    CHECK(visitor.use_count() == 1);
}

}  // namespace
}  // namespace numberhub::zone::test
