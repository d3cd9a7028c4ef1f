// A number that changed hands while in doubt owes something to both owners.

#include "tests/zone/rig.hpp"

namespace numberhub::zone::test {
namespace {

TEST_CASE("a reclaim does not skip the cooldown of an owner that had the number in between") {
    Rig rig{layout_of({.max = 1, .cooldown = 5s})};
    Request tank{.op = Op::register_objects, .reclaim = true, .object = "tank", .number = 1};
    tank.lease = rig.lease("a", 2s);
    rig.get<Registered>(tank);
    tank.lease = rig.get<Leased>({.op = Op::lease, .takeover = Takeover::keep, .owner = "a"}).lease;
    const auto b = rig.lease("b", 1min);
    const Items objects{"tank"};
    rig.get<Transferred>(
        {.op = Op::transfer, .to = "b", .objects = objects.all(), .lease = tank.lease});
    rig.wait(1s);
    SUBCASE("it unregisters") {
        rig.get<Released>({.op = Op::unregister, .object = "tank", .lease = b});
    }
    SUBCASE("it revokes its lease") {
        rig.get<Released>({.op = Op::revoke, .lease = b});
    }
    CHECK(rig.error(tank) == Error::number_taken);
    rig.wait(4s);
    rig.crash();
    CHECK(rig.error(tank) == Error::number_taken);
    rig.wait(4s);
    CHECK(rig.get<Registered>(tank).number == 1);
}

}  // namespace
}  // namespace numberhub::zone::test
