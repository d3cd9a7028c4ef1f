// After a restore, processes may still trust the old store. No change of layout cuts that wait
// short.

#include "tests/zone/rig.hpp"
#include "zone/restoring.hpp"

namespace numberhub::zone::test {
namespace {

/// The backup has a lease of 20 s and a cooldown of 1 s.
struct Restored {
    Restored() {
        rig.lease("a", 20s);
        // The restored snapshot goes on top of the rows that it is made from, and replaces them.
        storage::Journal& journal = rig.disk().journal();
        Restoration{journal, Gaps{}, rig.wall_offset}.write_to(journal);
        rig.crash();
    }

    Rig rig{layout_of({.max = 9, .cooldown = 1s})};
};

TEST_CASE_FIXTURE(Restored, "a pool that is made during a restore's wait has to wait too") {
    const Setting table = pool_table(1, 3);
    std::string_view pool = "generic";
    SUBCASE("it is added") {
        pool = "new";
        rig.get({.op = Op::set_pool, .pool = pool, .settings = &table});
        rig.wait(10s);
    }
    SUBCASE("the file adds it") {
        pool = "new";
        REQUIRE_FALSE(rig.configure({{"z", layout_of({.pools = {{"new", {{1, 3}}}}})}}));
        rig.wait(10s);
    }
    SUBCASE("its zone is deleted and made again") {
        rig.get({.op = Op::delete_zone});
        rig.wait(5s);
        rig.restart();
        rig.wait(5s);
        rig.get({.op = Op::create_zone});
    }
    rig.restart();
    const Request draw{.op = Op::register_objects, .object = "tank", .pool = pool};
    CHECK(rig.error(draw) == Error::suspended);
    CHECK(rig.error({.op = Op::register_objects, .reclaim = true, .object = "tank", .number = 1}) ==
          Error::suspended);
    rig.wait(10s);
    CHECK(rig.error({.op = Op::resume}) == Error::suspended);
    rig.wait(1s);
    rig.get({.op = Op::resume});
    CHECK(rig.get<Registered>(draw).number == 1);
}

TEST_CASE_FIXTURE(Restored, "a restore's wait runs out while its zone is deleted") {
    rig.get({.op = Op::delete_zone});
    rig.wait(21s);
    rig.get({.op = Op::create_zone});
    CHECK(rig.draw("tank") == 1);
}

}  // namespace
}  // namespace numberhub::zone::test
