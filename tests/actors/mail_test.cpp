#include <regex>
#include <stdexcept>

#include "actors/categories.hpp"
#include "actors/listeners.hpp"
#include "tests/actors/world.hpp"

namespace actors::test {

TEST_CASE_FIXTURE(World, "mail is handled in the order sent, whichever thread sent it") {
    const auto a = probe("a");
    a.tell({"1"});
    here.run_now([&] { a.tell({"2"}); });
    there.run_now([&] { a.tell({"3"}); });
    CHECK(trace.empty());
    CHECK(run() == "a:1 a:2 a:3");
    CHECK(a.info().handled == 3);
}

TEST_CASE_FIXTURE(World, "an actor yields to the next after its dispatcher's throughput") {
    ManualDispatcher pairs(clock, 2);
    System other(pairs);
    const auto a = child(other.user(), "a");
    const auto b = child(other.user(), "b");
    pairs.run_now([&] {
        for (const char* subject : {"1", "2", "3"}) {
            a.tell({subject});
            b.tell({subject});
        }
    });
    CHECK(run() == "a:1 a:2 b:1 b:2 a:3 b:3");
    CHECK_THROWS_AS(ManualDispatcher(clock, 0), std::invalid_argument);
}

TEST_CASE_FIXTURE(World, "a mailbox holds 100, counting delayed mail, and says when it is full") {
    const auto a = probe("a");
    CHECK(a.tell_after(1s, {"late"}));
    for (int sent = 1; sent < 100; ++sent) {
        REQUIRE(a.tell({"early"}) == Delivery::accepted);
    }
    CHECK(a.mailbox_depth() == 100);
    Note extra{"extra"};
    CHECK(a.tell(std::move(extra)) == Delivery::full);
    CHECK(extra.subject == "extra");  // NOLINT(bugprone-use-after-move): it was refused.
    here.run_now([&] { CHECK(a.tell({"extra"}) == Delivery::full); });
    CHECK(a.tell_after(1s, {"extra"}).delivery == Delivery::full);
    CHECK(dead_letters().empty());
    a.offer({"offered"});
    CHECK(dead_letters() == Texts{"offered /user/a mailbox full"});
    CHECK_THROWS_AS(probe("b", {}, {.mailbox_capacity = 0}), std::invalid_argument);
}

TEST_CASE_FIXTURE(World, "a delayed message comes when it is due, and not before") {
    const auto a = probe("a");
    a.tell_after(20ms, {"second"});
    a.tell_after(10ms, {"first"});
    clock.run_for(10ms - 1ns);
    here.run_now([&] { CHECK_FALSE(a.peek()); });
    CHECK(run().empty());
    clock.run_for(1s);
    CHECK(run() == "a:first a:second");
    CHECK(a.mailbox_depth() == 0);
}

TEST_CASE_FIXTURE(World, "a repeating message comes until its timer is cancelled") {
    Timer timer = probe("a").tell_every(1s, {"tick"});
    clock.run_for(2500ms);
    CHECK(timer.cancel());
    clock.run_for(5s);
    CHECK(run() == "a:tick a:tick");
}

TEST_CASE_FIXTURE(World, "suspension and shutdown refuse new mail, and queued mail still runs") {
    const auto a = probe("a");
    a.tell({"1"});
    a.set_suspended(true);
    CHECK(a.is_suspended());
    CHECK(a.tell({"no"}) == Delivery::refused);
    CHECK(run() == "a:1");
    a.set_suspended(false);
    CHECK(a.tell({"2"}) == Delivery::accepted);
    CHECK_FALSE(a.is_shut_down());
    a.shut_down();
    CHECK(a.is_shut_down());
    CHECK(a.tell({"no"}) == Delivery::refused);
    CHECK(run() == "a:2");
    CHECK_FALSE(a.is_stopped());
}

TEST_CASE_FIXTURE(World, "an actor admits any subject but the empty one, or those that it names") {
    CHECK(probe("a").tell({""}) == Delivery::refused);
    const auto b = probe("b", {}, {.will_receive = [](auto subject) { return subject == "yes"; }});
    CHECK(b.tell({"no"}) == Delivery::refused);
    CHECK(b.tell_after(1s, {"no"}).delivery == Delivery::refused);
    CHECK(b.tell({"yes"}) == Delivery::accepted);
    CHECK(subject_of(std::variant<int, Note>(1)) == "int");
    CHECK(subject_of(std::variant<int, Note>(Note{"own"})) == "own");
}

TEST_CASE_FIXTURE(World, "mail for an inactive actor queues, unseen by peek and receive") {
    const auto a = probe("a");
    a.deactivate();
    CHECK(a.tell({"1"}) == Delivery::accepted);
    CHECK(run().empty());
    here.run_now([&] {
        CHECK_FALSE(a.peek());
        CHECK_FALSE(a.receive_next());
    });
    a.activate();
    CHECK(run() == "a:1");
}

TEST_CASE_FIXTURE(World, "peek finds the oldest message: any, by subject, or by a whole match") {
    const auto a = probe("a");
    for (const char* subject : {"cat", "dog-1", "dog-2"}) {
        a.tell({subject});
    }
    here.run_now([&] {
        CHECK(a.peek().message->subject == "cat");
        CHECK(a.peek("dog-2").message->subject == "dog-2");
        CHECK_FALSE(a.peek("dog"));
        CHECK_FALSE(a.peek_matching("dog"));
        CHECK(a.peek_matching("dog-\\d").message->subject == "dog-1");
        CHECK(a.peek().ticket == a.peek("cat").ticket);
        CHECK_THROWS_AS((void)a.peek_matching("("), std::regex_error);
        CHECK(a.mailbox_depth() == 3);
    });
    CHECK_THROWS_AS((void)a.peek(), std::logic_error);
}

TEST_CASE_FIXTURE(World, "a pending message can be removed or taken, once") {
    const auto a = probe("a");
    const Ticket delayed = a.tell_after(1s, {"delayed"}).ticket;
    a.tell({"1"});
    a.tell({"2"});
    here.run_now([&] {
        CHECK_FALSE(a.remove(Ticket::none));
        const Ticket last = a.peek("2").ticket;
        CHECK(a.take(last)->subject == "2");
        CHECK_FALSE(a.remove(last));
        CHECK(a.remove(delayed));
        a.tell({"3"});
    });
    clock.run_for(2s);
    CHECK(run() == "a:1 a:3");
    CHECK(a.mailbox_depth() == 0);
}

TEST_CASE_FIXTURE(World, "receive_next handles one message, and reports whether there was one") {
    const auto a = probe("a");
    a.tell({"1"});
    here.run_now([&] {
        CHECK(a.receive_next());
        CHECK(trace == "a:1");
        CHECK_FALSE(a.receive_next());
    });
}

TEST_CASE_FIXTURE(World, "mail that the filter passes over waits, and is asked about again") {
    bool is_open = false;
    const auto a =
        probe("a", {.filter = [&](const Note& note) { return is_open || note.subject == "open"; }});
    a.tell({"1"});
    a.tell({"2"});
    CHECK(run().empty());
    a.tell({"open", [&](Probe&) { is_open = true; }});
    CHECK(run() == "a:open a:1 a:2");
}

TEST_CASE_FIXTURE(World, "a message on which the filter throws fails the actor only once") {
    const auto a = probe("a", {.filter = [](const Note& note) { return note.subject.at(1) != 0; }});
    a.tell({"x"});
    a.tell({"ok"});
    CHECK(run().ends_with("a:ok"));
    CHECK(a.info().restarts == 1);
}

TEST_CASE_FIXTURE(World, "parked mail counts, keeps its order and a restart, and can be unparked") {
    const auto a = probe("a", {}, {.mailbox_capacity = 3});
    Ticket first{};
    here.run_now([&] {
        first = a.park({"1"}).ticket;
        CHECK(a.park({"2"}));
        a.tell({"boom"});
        CHECK(a.park({"3"}).delivery == Delivery::full);
    });
    run();
    here.run_now([&] {
        CHECK(a.peek_parked().ticket == first);
        CHECK(a.peek_parked(first).message->subject == "2");
        CHECK(a.unpark(first));
        CHECK_FALSE(a.unpark(first));
    });
    CHECK(run() == "a:1");
    a.stop();
    run();
    CHECK(dead_letters() == Texts{"2 /user/a left over at the stop"});
    CHECK_FALSE(a.remove(first));
}

TEST_CASE_FIXTURE(World, "hand_over runs an idle actor of the same thread within the call") {
    const auto a = probe("a");
    Note note{"now"};
    CHECK_FALSE(a.hand_over(note));
    here.run_now([&] {
        CHECK(a.park({"parked"}));
        CHECK(a.hand_over(note));
        CHECK(trace == "a:now");
        a.set_suspended(true);
        CHECK_FALSE(a.hand_over(note));
        a.set_suspended(false);
        a.deactivate();
        CHECK_FALSE(a.hand_over(note));
        a.activate();
        a.tell({"queued", [&](Probe&) { CHECK_FALSE(a.hand_over(note)); }});
        CHECK_FALSE(a.hand_over(note));
    });
    CHECK(run() == "a:now a:queued");
}

TEST_CASE_FIXTURE(World, "a hand_over that throws is false, and goes to the supervisor") {
    const auto a = probe("a");
    Note boom{"boom"};
    Note next{"next"};
    here.run_now([&] {
        CHECK_FALSE(a.hand_over(boom));
        CHECK_FALSE(a.hand_over(next));
    });
    CHECK(run() == "a:boom a:pre_restart(bang) a:stop a:post_restart a:start");
}

TEST_CASE_FIXTURE(World, "a category send picks the member with least mail, and does not retry") {
    const auto a = probe("a", {}, {.mailbox_capacity = 1, .category = "crew"});
    const auto b = probe("b", {}, {.mailbox_capacity = 3});
    const auto c = probe("c", {}, {.mailbox_capacity = 3, .category = "crew"});
    CHECK(b.category() == "default");
    CHECK_THROWS_AS(b.set_category(""), std::invalid_argument);
    b.set_category("crew");
    const auto crew = system.members<Note>("crew");
    CHECK(broadcast(crew, {"all"}) == 3);
    b.tell({"own"});
    CHECK(tell_least_busy(crew, {"one"}) == Delivery::accepted);
    CHECK(c.mailbox_depth() == 2);
    b.set_suspended(true);
    CHECK(tell_least_busy(crew, {"two"}) == Delivery::refused);
    CHECK(broadcast(crew, {"all"}) == 1);
    CHECK(tell_least_busy(std::vector{a, c}, {"none"}) == Delivery::full);
    CHECK(tell_least_busy(system.members<Note>("nobody"), {"none"}) == Delivery::stopped);
}

TEST_CASE_FIXTURE(World,
                  "listeners are an unwatched set, edited by messages and reached by gossip") {
    const auto a = probe("a");
    const auto b = probe("b");
    Listeners<Ref<Note>> listeners;
    for (const auto& listener : {a, b, a}) {
        listeners.handle(Listen<Ref<Note>>{listener});
    }
    listeners.gossip(Note{"news"});
    CHECK(run() == "a:news b:news");
    listeners.handle(Deafen<Ref<Note>>{a});
    listeners.handle(Deafen<Ref<Note>>{a});
    listeners.handle(WithListeners<Ref<Note>>{[](const Ref<Note>& one) { one.stop(); }});
    CHECK(run() == "b:stop");
    listeners.gossip(Note{"late"});
    CHECK(dead_letters() == Texts{"late /user/b stopped"});
}

}  // namespace actors::test
