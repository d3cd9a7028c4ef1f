// A deletion that was not stored has not happened.

#include "tests/zone/rig.hpp"

namespace numberhub::zone::test {
namespace {

TEST_CASE("a watch goes on if the deletion of its zone is not stored") {
    Rig rig{layout_of({})};
    const auto watcher = std::make_shared<Client>(1);
    Rig::outcome_of<Done>(rig.ask({.op = Op::watch}, watcher));
    rig.disk().fate = Disk::Fate::lost;
    CHECK(rig.error({.op = Op::delete_zone}) == Error::unavailable);
    rig.disk().fate = Disk::Fate::stored;
    rig.wait(5s);
    rig.draw("tank");
    rig.draw("jeep");
    REQUIRE(watcher->events.size() == 2);
    CHECK(watcher->events[1].objects == std::vector<std::string>{"jeep"});
}

}  // namespace
}  // namespace numberhub::zone::test
