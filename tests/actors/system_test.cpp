#include <algorithm>
#include <stdexcept>

#include "tests/actors/world.hpp"

namespace actors::test {
namespace {

using Done = CoordinatedShutdown::Done;

struct Weather : Event {};
struct Storm : Weather {};

class Station final : public Actor<std::shared_ptr<const Event>> {
    void receive(std::shared_ptr<const Event>& /*event*/) override {}
};

/// A system with a record of its shutdown.
struct Closing : World {
    using World::World;

    /// The task ends at once, or never.
    void add(std::string_view phase, const std::string& name, bool ends = true) {
        system.shutdown().add_task(phase, name, [this, name, ends](const Done& done) {
            started.push_back(name);
            ends ? done() : unfinished.push_back(done);
        });
    }

    void start(std::string_view reason, std::string_view from = shutdown_phases.front()) {
        system.shutdown().run(
            reason, [this](bool succeeded) { results.push_back(succeeded); }, from);
        clock.run_until_idle();
    }

    Texts started;
    std::vector<Done> unfinished;
    std::vector<bool> results;
};

}  // namespace

TEST_CASE_FIXTURE(World, "names are checked, unique among siblings, and generated when empty") {
    const auto a = probe("Az09\"-_.*$+:@&=,!~';()");
    for (const char* bad : {"$mine", "a/b", "a b", "a#", "\xc3\xa9", "%41"}) {
        CHECK_THROWS_AS(probe(bad), std::invalid_argument);
    }
    CHECK_THROWS_AS(probe(a.name()), std::invalid_argument);
    CHECK(child(a, a.name()).name() == a.name());
    const auto generated = probe({});
    CHECK(generated.name().starts_with('$'));
    CHECK(generated.name() != probe({}).name());
}

TEST_CASE_FIXTURE(World, "actors are found by path, and listed parents first") {
    const auto b = probe("b");
    const auto c = child(probe("a"), "c");
    Texts paths;
    for (const ActorInfo& actor : system.snapshot()) {
        paths.push_back(actor.path);
        CHECK(system.find(actor.path).path() == actor.path);
        CHECK(to_string(actor.state) == "running");
    }
    CHECK(paths == Texts{"/", "/system", "/user", "/user/a", "/user/a/c", "/user/b"});
    for (const char* nowhere : {"", "user", "/user/", "//user", "/user/c", "/user/b/c"}) {
        CHECK_FALSE(system.find(nowhere));
    }
    CHECK_FALSE(b.as<int>());
    CHECK(system.tell("/user/a/c", Note{"1"}) == Delivery::accepted);
    CHECK(run() == "c:1");
}

TEST_CASE_FIXTURE(World, "a dead letter names its message, sender and recipient, on the stream") {
    Texts heard;
    system.events().subscribe<DeadLetter>([&](const DeadLetter& letter) {
        heard = {letter.subject, letter.sender, letter.recipient};
    });
    have(probe("a"), [&](Probe&) { system.tell("/user/nobody", Note{"hello"}); });
    CHECK(heard == Texts{"hello", "/user/a", "/user/nobody"});
}

TEST_CASE_FIXTURE(World, "the last 1,000 dead letters are kept, and ten logged in five minutes") {
    for (int sent = 0; sent < 1200; ++sent) {
        system.tell("/nobody", Note{std::to_string(sent)});
    }
    CHECK(system.dead_letter_total() == 1200);
    CHECK(system.dead_letters().size() == 1000);
    CHECK(system.dead_letters().front().subject == "200");
    clock.advance(5min - 1ms);
    system.tell("/nobody", 1);
    CHECK(log.size() == 10);
    clock.advance(1ms);
    system.tell("/nobody", 1);
    CHECK(log.size() == 11);
}

TEST_CASE_FIXTURE(World, "a subscriber hears its type and subtypes until it unsubscribes") {
    EventStream& events = system.events();
    int weather = 0;
    int storms = 0;
    const Subscription all = events.subscribe<Weather>([&](const Weather&) { ++weather; });
    events.subscribe<Storm>([&](const Storm&) {
        ++storms;
        events.unsubscribe(all);
    });
    events.publish(Weather{});
    events.publish(Storm{});
    events.publish(Storm{});
    CHECK(weather == 2);
    CHECK(storms == 2);
}

TEST_CASE_FIXTURE(World, "an actor hears events until it stops, and breeds no dead letters") {
    const auto station = spawn(system.user(), "s", [] { return std::make_unique<Station>(); },
                               {.mailbox_capacity = 1});
    system.events().subscribe<Event>(station);
    system.events().publish(Storm{});
    system.events().publish(Storm{});
    CHECK(system.dead_letter_total() == 1);
    run();
    CHECK(station.info().handled == 1);
    station.stop();
    system.events().publish(Storm{});
    run();
    system.events().publish(Storm{});
    CHECK(system.dead_letter_total() == 1);
}

TEST_CASE_FIXTURE(Closing, "termination runs the phases, then stops /user, /system and /") {
    child(system.system_guardian(), "internal");
    probe("app", {}, {.dispatcher = &there});
    add("service-stop", "task");
    system.terminate();
    system.terminate();
    CHECK(run() == "app:stop internal:stop");
    CHECK(started == Texts{"task"});
    CHECK(system.is_terminated());
    CHECK(system.shutdown().reason() == "system-terminate");
    CHECK(system.snapshot().empty());
    CHECK(dead_letters().empty());
}

TEST_CASE("a failure that is escalated to the root terminates everything") {
    World world({.user_supervision = Supervision::always(Directive::escalate)});
    world.child(world.system.system_guardian(), "internal");
    world.probe("a").tell({"boom"});
    CHECK(world.run() == "a:boom a:stop internal:stop");
    CHECK(world.system.is_terminated());
}

TEST_CASE("references outlive their system, which frees its actors and mail without hooks") {
    const auto token = std::make_shared<int>();
    Ref<Note> a;
    ActorExecutor executor;
    {
        World world;
        const Traits traits{.hook = [token](Probe&, auto event) { CHECK(event == "start"); }};
        a = world.child(world.probe("parent", traits), "a", traits);
        world.have(a, [&](Probe& self) {
            executor = self.executor();
            self.watch(self.parent());
        });
        a.tell_after(1s, {"delayed", [token](Probe&) {}});
        world.here.run_now([&] { a.tell({"queued", [token](Probe&) {}}); });
    }
    CHECK(token.use_count() == 1);
    CHECK(a.is_stopped());
    CHECK(a.tell({"late"}) == Delivery::stopped);
    executor.post([] { FAIL("a task has outlived its actor"); });
    a.stop();
    a.kill();
    a.drain_and_stop();
    CHECK(Ref<Note>().tell({"nowhere"}) == Delivery::stopped);
}

TEST_CASE_FIXTURE(Closing, "the twelve phases run in order, and their timeouts add up") {
    CHECK(system.shutdown().total_timeout() == 10s);
    std::for_each(shutdown_phases.rbegin(), shutdown_phases.rend(),
                  [this](std::string_view phase) { add(phase, std::string(phase)); });
    CHECK(system.shutdown().total_timeout() == 75s);
    CHECK(system.shutdown().timeout("cluster-exiting") == 10s);
    CHECK(system.shutdown().timeout("service-stop") == 5s);
    start(shutdown_reason::process_exit);
    CHECK(started == Texts(shutdown_phases.begin(), shutdown_phases.end()));
    CHECK(results == std::vector{true});
    CHECK(system.is_terminated());
}

TEST_CASE_FIXTURE(Closing, "a phase starts all its tasks, and ends when the last is done") {
    add("service-unbind", "a", false);
    add("service-unbind", "b", false);
    add("service-stop", "c");
    start("test");
    add("service-unbind", "too late");
    add("service-stop", "d");
    unfinished[0]();
    unfinished[0]();
    run();
    CHECK(started == Texts{"a", "b"});
    unfinished[1]();
    run();
    CHECK(started == Texts{"a", "b", "c", "d"});
}

TEST_CASE_FIXTURE(Closing, "a task that fails or is overdue is logged, and the run goes on") {
    system.shutdown().add_task("before-service-unbind", "thrower",
                               [](const Done&) { throw std::runtime_error("oops"); });
    add("service-unbind", "slow", false);
    add("service-stop", "next", false);
    start("test");
    clock.run_for(5s - 1ms);
    CHECK(started == Texts{"slow"});
    clock.run_for(1ms);
    unfinished[0]();
    run();
    CHECK(results.empty());
    unfinished[1]();
    run();
    CHECK(results == std::vector{true});
    REQUIRE(log.size() == 2);
    CHECK(log[0].text == "task 'thrower' failed: oops");
    CHECK(log[1].text == "task 'slow' is overdue");
}

TEST_CASE("without recovery a failure or a timeout fails the run, and skips the later phases") {
    for (const bool fails : {true, false}) {
        Closing world({.shutdown = {{"service-unbind", {.timeout = 1s, .recover = false}}}});
        world.add("service-unbind", "a", false);
        world.add("service-stop", "b");
        world.start("test");
        fails ? world.unfinished[0].fail("no") : world.clock.advance(1s);
        world.run();
        CHECK(world.results == std::vector{false});
        CHECK_FALSE(world.system.is_terminated());
        world.system.terminate();
        world.run();
        CHECK(world.system.is_terminated());
        CHECK(world.started == Texts{"a"});
    }
}

TEST_CASE_FIXTURE(Closing, "a shutdown runs once, from the given phase, with the first reason") {
    add("service-unbind", "skipped");
    add("service-stop", "a", false);
    CHECK(system.shutdown().reason().empty());
    start(shutdown_reason::cluster_leaving, "service-stop");
    start("second");
    unfinished[0]();
    run();
    start("third");
    CHECK(started == Texts{"a"});
    CHECK(results == std::vector{true, true, true});
    CHECK(system.shutdown().reason() == "cluster-leaving");
}

TEST_CASE_FIXTURE(Closing, "an unknown phase is an error everywhere, and starts nothing") {
    CHECK_THROWS_AS(add("teatime", "a"), std::invalid_argument);
    CHECK_THROWS_AS((void)system.shutdown().timeout("teatime"), std::invalid_argument);
    CHECK_THROWS_AS(start("test", "teatime"), std::invalid_argument);
    CHECK(system.shutdown().reason().empty());
    CHECK_THROWS_AS(System(here, {.shutdown = {{"teatime", {}}}}), std::invalid_argument);
}

}  // namespace actors::test
