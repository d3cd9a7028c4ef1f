#include <stdexcept>

#include "tests/actors/world.hpp"

namespace actors::test {
namespace {

Traits deciding(Directive directive) {
    return {.supervision = Supervision::always(directive)};
}

Traits throwing_at(std::string_view when, int times = 1000) {
    return {.hook = [when, left = std::make_shared<int>(times)](Probe&, std::string_view event) {
        if (event == when && (*left)-- > 0) {
            throw std::runtime_error("oops");
        }
    }};
}

/// Fails the actor, and returns whether it survives.
bool survives(World& world, const Ref<Note>& actor) {
    actor.tell({"boom"});
    world.run();
    return !actor.is_stopped();
}

}  // namespace

TEST_CASE_FIXTURE(World, "an actor starts before its first message, at once on its own thread") {
    const auto a = spawn(system.user(), "a", factory());
    CHECK(a.tell({"1"}) == Delivery::accepted);
    CHECK(a.info().state == State::starting);
    CHECK(run() == "a:start a:1");
    here.run_now([&] {
        CHECK(spawn(system.user(), "b", factory()).info().state == State::running);
        CHECK(trace == "b:start");
    });
}

TEST_CASE_FIXTURE(World, "a stop ends the message, then children, the actor, and tells watchers") {
    const auto watcher = probe("w", {.expects_deaths = true});
    const auto a = probe("a");
    child(child(a, "b", {}, {.dispatcher = &there}), "c");
    have(watcher, [&](Probe& self) { self.watch(a); });
    a.tell({"1", [&](Probe& self) {
                a.stop();
                self.note("still here");
            }});
    a.tell({"2"});
    CHECK(run() == "a:1 a:still here c:stop b:stop a:stop w:terminated(a)");
    CHECK(a.tell({"3"}) == Delivery::stopped);
    CHECK(dead_letters() == Texts{"2 /user/a left over at the stop", "3 /user/a stopped"});
    CHECK_THROWS_AS(child(a, "late"), std::runtime_error);
}

TEST_CASE_FIXTURE(World, "an idle subtree stops within the call, though its parent is elsewhere") {
    const auto a = probe("a", {}, {.dispatcher = &there});
    child(child(a, "b"), "c");
    there.run_now([&] {
        a.tell({"never"});
        a.stop();
        CHECK(a.is_stopped());
        CHECK(trace == "c:stop b:stop a:stop");
        spawn(system.user(), "a", factory(), {.dispatcher = &there});
    });
    CHECK(run() == "c:stop b:stop a:stop a:start");
}

TEST_CASE_FIXTURE(World, "an actor that is stopped before it starts is never made") {
    const auto a = spawn(system.user(), "a", factory());
    here.run_now([&] { a.stop(); });
    CHECK(run().empty());
    CHECK(a.is_stopped());
}

TEST_CASE_FIXTURE(World, "poison stops in queue order") {
    const auto a = probe("a");
    a.tell({"1"});
    a.poison();
    CHECK(a.tell({"2"}) == Delivery::stopped);
    CHECK(run() == "a:1 a:stop");
}

TEST_CASE_FIXTURE(World, "draining waits for all accepted mail, delayed and parked too") {
    const auto a = probe("a");
    Ticket parked{};
    here.run_now([&] { parked = a.park({"parked"}).ticket; });
    a.tell_after(1s, {"late"});
    a.tell({"1"});
    a.drain_and_stop();
    CHECK(a.tell({"2"}) == Delivery::refused);
    clock.run_for(1s);
    CHECK(run() == "a:1 a:late");
    here.run_now([&] { a.remove(parked); });
    CHECK(run() == "a:stop");
    CHECK(dead_letters().empty());
}

TEST_CASE_FIXTURE(World, "a restart runs its hooks in order, and keeps the mail but the failed") {
    const auto a = probe("a");
    const auto b = child(a, "b", {}, {.dispatcher = &there});
    have(a, [&](Probe& self) { self.watch(b); });
    a.tell({"boom"});
    a.tell({"next", [](Probe& self) { CHECK(self.received == 1); }});
    CHECK(run() == "a:boom a:pre_restart(bang,boom) a:stop b:stop a:post_restart a:start a:next");
    CHECK(a.info().restarts == 1);
    CHECK(system.restart_total() == 1);
    REQUIRE(log.size() == 1);
    CHECK(log[0].source + " " + log[0].text == "/user/a failed: bang");
}

TEST_CASE_FIXTURE(World, "children that a restart keeps are restarted after their parent") {
    const auto a = probe("a", {.keeps_children = true});
    const auto b = child(a, "b", {}, {.dispatcher = &there});
    a.tell({"boom", {}});
    here.run_one();
    b.tell({"next"});
    CHECK(run() ==
          "a:boom a:pre_restart(bang,boom) a:post_restart a:start "
          "b:pre_restart(bang) b:stop b:post_restart b:start b:next");
}

TEST_CASE_FIXTURE(World, "a stop during a restart calls no hook twice") {
    const auto a = probe("a");
    child(a, "b", {}, {.dispatcher = &there});
    a.tell({"boom"});
    here.run_until_idle();
    CHECK(a.info().state == State::restarting);
    a.stop();
    CHECK(run() == "a:boom a:pre_restart(bang,boom) a:stop b:stop");
    CHECK(a.is_stopped());
}

TEST_CASE_FIXTURE(World, "a failure pauses the subtree, and a resume keeps its state") {
    const auto boss = probe("boss", deciding(Directive::resume), {.dispatcher = &there});
    const auto a = child(boss, "a", {}, {.dispatcher = &here});
    const auto b = child(a, "b");
    a.tell({"boom"});
    a.tell({"next", [](Probe& self) { CHECK(self.received == 2); }});
    b.tell({"waits"});
    here.run_until_idle();
    CHECK(std::exchange(trace, {}) == "a:boom");
    CHECK(a.info().state == State::paused);
    CHECK(b.info().state == State::paused);
    CHECK(run() == "b:waits a:next");
}

TEST_CASE_FIXTURE(World, "one-for-one spares the siblings, and all-for-one does not") {
    for (const bool all_for_one : {false, true}) {
        for (const Directive directive : {Directive::restart, Directive::stop}) {
            Traits traits = deciding(directive);
            traits.supervision.all_for_one = all_for_one;
            const auto boss = probe({}, traits);
            const auto sibling = child(boss, "sibling", {}, {.dispatcher = &there});
            CHECK(survives(*this, child(boss, "a")) == (directive == Directive::restart));
            CHECK(sibling.is_stopped() == (all_for_one && directive == Directive::stop));
            CHECK((sibling.info().restarts == 1) == (all_for_one && !sibling.is_stopped()));
            CHECK(sibling.info().state != State::paused);
        }
    }
}

TEST_CASE_FIXTURE(World, "an escalated failure arrives unchanged, and the child shares the fate") {
    Directive verdict = Directive::resume;
    const auto top = probe("top", {.supervision = {.decide = [&](const Failure& failure) {
                                       CHECK(failure.path == "/user/top/middle/a");
                                       CHECK(failure.what == "bang");
                                       return verdict;
                                   }}});
    const auto a = child(child(top, "middle", deciding(Directive::escalate)), "a");
    a.tell({"boom"});
    a.tell({"next"});
    CHECK(run() == "a:boom a:next");
    verdict = Directive::restart;
    a.tell({"boom"});
    CHECK(run() ==
          "a:boom middle:pre_restart(bang) a:stop middle:stop middle:post_restart middle:start");
}

TEST_CASE_FIXTURE(World, "a child and its parent that fail together cause one restart") {
    const auto a = probe("a", deciding(Directive::escalate));
    const auto b = child(a, "b");
    have(a, [&](Probe&) {
        Note boom{"boom"};
        if (!b.hand_over(boom)) {
            throw std::runtime_error("b has failed");
        }
    });
    CHECK(a.info().restarts == 1);
    CHECK(a.info().state == State::running);
    CHECK(b.is_stopped());
}

TEST_CASE_FIXTURE(World, "a supervisor whose decision throws fails itself") {
    const auto boss =
        probe("boss", {.supervision = {.decide = [](const Failure&) -> Directive { throw 7; }}});
    CHECK_FALSE(survives(*this, child(boss, "a")));
    CHECK(boss.info().restarts == 1);
}

TEST_CASE_FIXTURE(World, "by default a failed start, a kill and a death pact stop the actor") {
    CHECK(probe("a", throwing_at("start")).is_stopped());
    const auto unmade =
        spawn(system.user(), "b", []() -> std::unique_ptr<Probe> { throw std::bad_alloc(); });
    const auto c = probe("c");
    const auto d = probe("d");
    CHECK(unmade.is_stopped());
    have(d, [&](Probe& self) { self.watch(c); });
    c.tell({"1"});
    c.kill();
    c.tell({"2"});
    CHECK(run() == "c:1 c:stop d:stop");
    CHECK_FALSE(survives(*this, probe("e", throwing_at("post_restart"))));
}

TEST_CASE_FIXTURE(World, "an actor that failed to start is made anew, even by a resume") {
    const auto a =
        spawn(probe("boss", deciding(Directive::resume)), "a", factory(throwing_at("start", 1)));
    a.tell({"1"});
    CHECK(run() == "a:start a:post_restart a:start a:1");
}

TEST_CASE_FIXTURE(World, "a last hook that throws is logged, and changes nothing") {
    const auto a = probe("a", throwing_at("stop"));
    CHECK(survives(*this, a));
    a.stop();
    run();
    CHECK(a.is_stopped());
    CHECK(log.back().text == "failed while ending: oops");
}

TEST_CASE_FIXTURE(World, "restarts are limited per window, for life, or not at all") {
    // Fails an actor after each pause, and counts the failures that it survives.
    const auto restarts = [&](Supervision limit, const std::vector<Duration>& pauses) {
        const auto a = child(probe({}, {.supervision = std::move(limit)}), "a");
        for (const Duration pause : pauses) {
            clock.advance(pause);
            survives(*this, a);
        }
        return a.info().restarts;
    };
    CHECK(restarts({}, std::vector<Duration>(50)) == 50);
    CHECK(restarts({.max_restarts = 0}, {0s, 0s}) == 0);
    CHECK(restarts({.max_restarts = 0, .window = 1s}, {2s, 2s}) == 0);
    CHECK(restarts({.max_restarts = 2}, {1h, 1h, 1h, 1h}) == 2);
    CHECK(restarts({.window = 10s}, {0s, 11s, 9s, 11s}) == 2);
    CHECK(restarts({.max_restarts = 2, .window = 10s}, {1h, 4s, 4s, 1h}) == 2);
    CHECK(restarts({.max_restarts = 2, .window = 10s}, {0s, 9s, 2s, 1s, 1s, 1h}) == 4);
}

TEST_CASE_FIXTURE(World, "a watch reports once, in queue order, also for an actor long stopped") {
    const auto w = probe("w", {.expects_deaths = true});
    const auto a = probe("a");
    const auto b = probe("b");
    CHECK(have(w, [&](Probe& self) {
              self.watch(a);
              self.watch(a);
              self.watch(b);
              w.tell({"before"});
              a.stop();
              b.stop();
              self.unwatch(b);
          }) == "a:stop b:stop w:before w:terminated(a)");
    CHECK(have(w, [&](Probe& self) { self.watch(b); }) == "w:terminated(b)");
}

TEST_CASE_FIXTURE(World, "an executor's tasks bypass the mailbox, and end with their instance") {
    const auto boss = probe("boss", {}, {.dispatcher = &there});
    const auto a = child(boss, "a", {}, {.dispatcher = &here});
    ActorExecutor executor;
    Probe* instance = nullptr;
    have(a, [&](Probe& self) {
        executor = self.executor();
        instance = &self;
    });
    const auto task = [&] { instance->note("task"); };
    a.deactivate();
    executor.post(task);
    CHECK(run() == "a:task");

    const Timer stale = executor.after(1s, task);
    executor.post([] { throw std::runtime_error("oops"); });
    executor.post(task);
    here.run_until_idle();
    clock.run_for(2s);
    CHECK(run() == "a:pre_restart(oops) a:stop a:post_restart a:start");
    CHECK_FALSE(a.info().active);
}

TEST_CASE_FIXTURE(World, "an executor's tasks wait through a pause, in order") {
    const auto a = child(probe("boss", deciding(Directive::resume)), "a");
    CHECK(have(a, [](Probe& self) {
              self.executor().post([&self] { self.note("1"); });
              self.executor().post([&self] { self.note("2"); });
              throw std::runtime_error("oops");
          }) == "a:1 a:2");
}

}  // namespace actors::test
