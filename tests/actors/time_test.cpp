#include <stdexcept>

#include "tests/actors/world.hpp"

namespace actors::test {
namespace {

/// A first_reply whose attempts the test answers by hand.
struct Asking : World {
    void begin(std::size_t attempts, AskTiming timing = {}) {
        here.run_now([&] {
            first_reply<int>(
                here, attempts, timing,
                [this](std::size_t index, Reply<int> reply) {
                    CHECK(index == replies.size());
                    replies.push_back(std::move(reply));
                },
                into(answer));
        });
    }

    [[nodiscard]] bool has_failed_with(AskFailure failure) {
        run();
        return answer && !answer->value && answer->failure == failure;
    }

    std::optional<Answer<int>> answer;
    std::vector<Reply<int>> replies;
};

struct Question {
    int number = 0;
    Reply<int> reply;
};

class Doubler final : public Actor<Question> {
    void receive(Question& question) override { question.reply.send(2 * question.number); }
};

}  // namespace

TEST_CASE_FIXTURE(World, "actions run in order of time, then of arrival, and never early") {
    Scheduler& scheduler = here.scheduler();
    scheduler.after(2s, [&] { trace += "c"; }).detach();
    scheduler.after(1s, [&] { trace += "a"; }).detach();
    scheduler.at(clock.now() + 1s, [&] { trace += here.is_current() ? "b" : "?"; }).detach();
    scheduler.after(Duration::max(), [&] { trace += "never"; }).detach();
    clock.run_for(1s - 1ns);
    CHECK(run().empty());
    clock.run_for(1h);
    CHECK(run() == "abc");
}

TEST_CASE_FIXTURE(World, "cancelling, overwriting or destroying a timer cancels its action") {
    const auto timer_for = [&](const char* text) {
        return here.scheduler().after(1s, [this, text] { trace += text; });
    };
    Timer timer = timer_for("cancelled");
    CHECK(timer.is_pending());
    CHECK(timer.cancel());
    CHECK_FALSE(timer.cancel());
    timer = timer_for("overwritten");
    timer = timer_for("kept");
    (void)timer_for("destroyed");
    clock.run_for(1s);
    CHECK(run() == "kept");
    CHECK_FALSE(timer.is_pending());
    CHECK_FALSE(timer.cancel());
}

TEST_CASE_FIXTURE(World,
                  "a repeating action skips missed runs, keeps its beat and may end itself") {
    std::vector<Duration> times;
    Timer timer;
    timer = here.scheduler().every(10s, [&] {
        if (times.size() == 2) {
            timer.cancel();
        }
        times.push_back(clock.now().time_since_epoch());
    });
    clock.advance(35s);
    clock.run_for(1h);
    CHECK(times == std::vector<Duration>{35s, 40s, 50s});
    CHECK_THROWS_AS((void)here.scheduler().every(0s, [] {}), std::invalid_argument);
}

TEST_CASE_FIXTURE(Asking,
                  "a scheduler that is shut down cancels its actions and refuses new ones") {
    const auto a = probe("a");
    const Timer early = here.scheduler().after(1s, [&] { trace += "early"; });
    here.scheduler().shut_down();
    CHECK_FALSE(early.is_pending());
    CHECK_FALSE(here.scheduler().after(1s, [&] { trace += "late"; }).is_pending());
    CHECK(a.tell_after(1s, {"late"}).delivery == Delivery::refused);
    clock.run_for(2s);
    CHECK(run().empty());
    begin(1);
    CHECK(has_failed_with(AskFailure::unanswered));
}

TEST_CASE_FIXTURE(Asking, "an ask gets its answer, or learns at once that none will come") {
    const auto doubler =
        spawn(system.user(), "d", [] { return std::make_unique<Doubler>(); }, {&there});
    const auto question = [](Reply<int> reply) { return Question{21, std::move(reply)}; };
    ask<int>(here, doubler, 1s, question, into(answer));
    run();
    CHECK(answer.value().value == 42);
    CHECK_FALSE(here.scheduler().first_due().has_value());

    answer.reset();
    doubler.stop();
    ask<int>(here, doubler, 1s, question, into(answer));
    CHECK(has_failed_with(AskFailure::unanswered));
}

TEST_CASE_FIXTURE(Asking,
                  "all attempts are made within the call, and only the first value counts") {
    begin(3);
    REQUIRE(replies.size() == 3);
    replies[0].decline();
    replies[2].send(2);
    replies[1].send(1);
    CHECK_FALSE(answer.has_value());
    clock.run_for(1min);
    CHECK(answer.value().value == 2);
}

TEST_CASE_FIXTURE(Asking, "an ask that nobody answers times out after five seconds") {
    begin(2);
    clock.run_for(5s - 1ns);
    CHECK_FALSE(answer.has_value());
    clock.run_for(1ns);
    replies[0].send(1);
    CHECK(has_failed_with(AskFailure::timeout));
}

TEST_CASE_FIXTURE(Asking, "an ask tells apart no routees, all declining, and a lost request") {
    begin(0);
    CHECK_FALSE(answer.has_value());
    CHECK(has_failed_with(AskFailure::no_routees));
    for (const bool is_lost : {false, true}) {
        answer.reset();
        replies.clear();
        begin(2);
        is_lost ? void(replies[0] = {}) : replies[0].decline();
        replies[1].decline();
        CHECK(has_failed_with(is_lost ? AskFailure::unanswered : AskFailure::declined));
    }
}

TEST_CASE_FIXTURE(Asking, "spaced attempts follow the interval or a failure, and end at a value") {
    begin(5, {.within = 1min, .interval = 1s});
    CHECK(replies.size() == 1);
    clock.run_for(1500ms);
    REQUIRE(replies.size() == 2);
    replies[1].decline();
    clock.run_for(999ms);
    CHECK(replies.size() == 3);
    replies[0].send(7);
    run();
    clock.run_for(2min);
    CHECK(replies.size() == 3);
    CHECK(answer.value().value == 7);
}

}  // namespace actors::test
