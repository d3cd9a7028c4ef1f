#include "tests/simulation/referee.hpp"

#include <doctest/doctest.h>

namespace numberhub::simulation {
namespace {

using enum Ask::Kind;

/// Stories of the number 1, whose cooldown is 100 ms. Every lease lasts 1 s.
struct Story {
    Story() { ask({.kind = cooldown, .cooldown = 100ms}); }

    void wait(Milliseconds time) { world.clock.advance(time); }

    void ask(Ask what) {
        what.first = what.last = 1;
        referee.asked(what)->settled = world.now();
    }

    Belief& tell(std::string_view owner, bool is_drawn, std::string_view object = "tank") {
        const Tenure& tenure =
            referee.told_lease({.owner = owner,
                                .ttl = owner.empty() ? 0s : 1s,
                                .asked = world.now(),
                                .deadline = owner.empty() ? never : world.now() + 1s},
                               true);
        return referee.told_number({1, object, &tenure, is_drawn, ++seq, world.now()});
    }
    Belief& draw(std::string_view owner) { return tell(owner, true); }
    /// By a claim, a repeat or a list.
    Belief& get(std::string_view owner) { return tell(owner, false); }

    bool is_fair() const {
        referee.judge();
        return !world.broken_promise;
    }

    World world{1};
    Referee referee{world};
    Seq seq = 0;
};

TEST_CASE_FIXTURE(Story, "a promise lasts until the deadline, and for the cooldown after") {
    draw("ann");
    bool is_over = false;
    SUBCASE("at the deadline") {
        wait(1000ms);
    }
    SUBCASE("just short of the cooldown") {
        wait(1099ms);
    }
    SUBCASE("after it") {
        wait(1100ms);
        is_over = true;
    }
    draw("bob");
    CHECK(is_fair() == is_over);
}

TEST_CASE_FIXTURE(Story, "a takeover excuses the successor and its heir, but no stranger") {
    draw("ann");
    ask({.kind = takeover_keep, .party = "ann"});
    get("ann").let_go = world.now();
    ask({.kind = transfer, .party = "ann", .to = "bob"});
    get("bob").let_go = world.now();
    wait(500ms);
    REQUIRE(is_fair());
    SUBCASE("a stranger's draw") {
        draw("cat");
    }
    SUBCASE("the heir's own draw") {
        draw("bob");
    }
    SUBCASE("a stranger's claim") {
        ask({.kind = claim, .party = "cat"});
        get("cat");
    }
    CHECK_FALSE(is_fair());
}

TEST_CASE_FIXTURE(Story, "an exact claim skips a cooldown, and a reclaim does not") {
    draw("ann").let_go = world.now();
    auto kind = claim;
    SUBCASE("claim") {}
    SUBCASE("reclaim") {
        kind = reclaim;
    }
    ask({.kind = kind, .party = "bob"});
    get("bob");
    CHECK(is_fair() == (kind == claim));
}

TEST_CASE_FIXTURE(Story, "a transfer is no excuse against a holder that has not let go") {
    draw("ann");
    ask({.kind = transfer, .party = "ann", .to = "bob"});
    get("bob");
    CHECK_FALSE(is_fair());
}

TEST_CASE_FIXTURE(Story, "force ends only a promise that has no lease") {
    std::string_view owner;
    SUBCASE("no lease") {}
    SUBCASE("a lease") {
        owner = "ann";
    }
    draw(owner);
    ask({.kind = release});
    wait(100ms);
    draw("bob");
    CHECK(is_fair() == owner.empty());
}

TEST_CASE_FIXTURE(Story, "a repeat passes the promise on") {
    Belief* first = &draw("");
    Belief* second = &get("");
    Belief* leaver = second;
    SUBCASE("the second lets go") {}
    SUBCASE("the first lets go") {
        leaver = first;
    }
    leaver->let_go = world.now();
    wait(100ms);
    draw("bob");
    CHECK(is_fair() == (leaver == second));
}

TEST_CASE_FIXTURE(Story, "a restore answers for leases that are no longer than the backup's") {
    Milliseconds longest = 1s;
    SUBCASE("as long") {}
    SUBCASE("longer") {
        longest = 999ms;
    }
    draw("ann");
    referee.restored({.exists = true, .longest_ttl = longest});
    draw("bob");
    CHECK(is_fair() == (longest < 1s));
}

TEST_CASE_FIXTURE(Story, "only its owner's takeover may end a lease before its deadline") {
    const Tenure& tenure = *draw("ann").tenure;
    std::string_view party = "ann";
    SUBCASE("its owner's") {}
    SUBCASE("another's") {
        party = "bob";
    }
    ask({.kind = takeover_release, .party = party});
    referee.told_lease_ended(tenure);
    CHECK(is_fair() == (party == "ann"));
}

}  // namespace
}  // namespace numberhub::simulation
