// Real threads and real time. These are the cases that ThreadSanitizer has most to say about.

#include <doctest/doctest.h>

#include <array>
#include <atomic>
#include <boost/asio/io_context.hpp>
#include <future>
#include <latch>
#include <random>
#include <stdexcept>
#include <thread>

#include "actors/io_dispatcher.hpp"
#include "actors/resizer.hpp"
#include "actors/router.hpp"
#include "actors/system.hpp"

namespace actors::test {
namespace {

using namespace std::chrono_literals;

/// Runs the tasks that it is sent.
class Worker final : public Actor<Task> {
    void receive(Task& task) override { task(); }
};

std::unique_ptr<Worker> make_worker() {
    return std::make_unique<Worker>();
}

struct Threads {
    Threads() = default;
    Threads(const Threads&) = delete;
    Threads& operator=(const Threads&) = delete;
    ~Threads() {
        for (ThreadDispatcher& thread : threads) {
            thread.stop();
        }
    }

    bool shut_down() {
        std::promise<bool> result;
        system.shutdown().run("test", [&](bool succeeded) { result.set_value(succeeded); });
        return result.get_future().get();
    }

    std::array<ThreadDispatcher, 3> threads;
    System system{threads[0], {.shutdown = {{"actor-system-terminate", {10min, false}}}}};
};

/// Calls `work` with 0, 1 and 2, each on a thread of its own.
void in_parallel(const std::function<void(std::size_t)>& work) {
    const std::array threads{std::jthread(work, 0), std::jthread(work, 1), std::jthread(work, 2)};
}

/// Returns the first outcome other than a full mailbox.
template <class Target>
Delivery insist(const Target& target, Task task) {
    for (;; std::this_thread::yield()) {
        // NOLINTNEXTLINE(bugprone-use-after-move): mail that is refused stays with its sender.
        if (const Delivery delivery = target.tell(std::move(task)); delivery != Delivery::full) {
            return delivery;
        }
    }
}

}  // namespace

TEST_CASE("an io_context runs tasks and timers, never early, and has no other work") {
    boost::asio::io_context io;
    IoDispatcher dispatcher(io);
    std::string order;
    const TimePoint start = dispatcher.now();
    Timer distant = dispatcher.scheduler().after(1h, [&] { order += "never"; });
    Timer near;
    dispatcher.post([&] { order += dispatcher.is_current() ? "a" : "?"; });
    dispatcher.post([&] {
        near = dispatcher.scheduler().after(5ms, [&] {
            order += "b";
            distant.cancel();
        });
    });
    CHECK_FALSE(dispatcher.is_current());
    io.run();
    CHECK(order == "ab");
    CHECK(dispatcher.now() - start >= 5ms);
}

TEST_CASE("what a task or a timer throws leaves the loop, which can then go on") {
    boost::asio::io_context io;
    IoDispatcher dispatcher(io);
    std::string order;
    const auto fail = [] { throw std::runtime_error("oops"); };
    dispatcher.post(fail);
    dispatcher.post([&] { order += "a"; });
    dispatcher.scheduler().after(0s, fail).detach();
    dispatcher.scheduler().after(0s, [&] { order += "b"; }).detach();
    CHECK_THROWS_AS(io.run(), std::runtime_error);
    CHECK_THROWS_AS(io.run(), std::runtime_error);
    io.run();
    CHECK(order == "ab");
}

TEST_CASE("actors that never run out of mail leave room for timers") {
    boost::asio::io_context io;
    IoDispatcher dispatcher(io);
    System system(dispatcher);
    const auto worker = spawn(system.user(), "w", make_worker);
    const std::function<void()> again = [&] { worker.tell(again); };
    again();
    const Timer timer = dispatcher.scheduler().after(1ms, [&] { system.terminate(); });
    io.run();
    CHECK(system.is_terminated());
}

TEST_CASE("threads that spin pass work to and fro, run their timers, and stop") {
    std::promise<void> finished;
    int passes = 0;
    std::function<void()> pass;
    std::vector<ThreadDispatcher> threads(2);
    pass = [&] {
        ThreadDispatcher& next = threads.at(++passes % 2);
        if (passes < 500) {
            return next.post(pass);
        }
        next.scheduler().after(1ms, [&] { finished.set_value(); }).detach();
    };
    for (ThreadDispatcher& thread : threads) {
        thread.set_spin(1s);
    }
    threads.front().post(pass);
    finished.get_future().get();
    CHECK(passes == 500);
}

TEST_CASE("a stopped thread holds on to no task and no timer") {
    const auto token = std::make_shared<int>();
    ThreadDispatcher thread;
    thread.scheduler().after(1h, [token] {}).detach();
    thread.stop();
    thread.post([token] {});
    CHECK(token.use_count() == 1);
}

TEST_CASE_FIXTURE(Threads, "mail from many threads arrives once, and in each sender's order") {
    constexpr int each = 5000;
    const auto worker = spawn(system.user(), "w", make_worker, {.mailbox_capacity = 1000});
    std::array<int, 3> next{};
    std::latch handled(each * std::ssize(next));
    in_parallel([&](std::size_t sender) {
        for (int number = 0; number < each; ++number) {
            insist(worker, [&, sender, number] {
                next[sender] += next[sender] == number ? 1 : 0;
                handled.count_down();
            });
        }
    });
    handled.wait();
    CHECK(next == std::array{each, each, each});
    CHECK(shut_down());
}

TEST_CASE_FIXTURE(Threads, "a pool that grows and shrinks under load loses no message") {
    constexpr int each = 3000;
    const auto resizer = std::make_shared<PressureResizer>(ResizerSettings{.lower_bound = 3});
    const auto router = spawn_pool(system.user(), "r", {.logic = "random", .resizer = resizer},
                                   make_worker, {.dispatchers = {&threads[1], &threads[2]}});
    std::latch settled(std::ptrdiff_t{3} * each);
    std::atomic<int> refused = 0;
    in_parallel([&](std::size_t sender) {
        for (int number = 0; number < each; ++number) {
            if (sender == 0 && number % 10 == 0 &&
                router.manage(AdjustPoolSize{1}) == Delivery::accepted) {
                router.manage(AdjustPoolSize{-1});
            }
            if (insist(router, [&] { settled.count_down(); }) != Delivery::accepted) {
                ++refused;
                settled.count_down();
            }
        }
    });
    settled.wait();
    CHECK(refused == 0);
    CHECK(system.dead_letter_total() == 0);
    CHECK(shut_down());
}

TEST_CASE_FIXTURE(Threads, "a tree that all threads grow, fail and prune stays whole") {
    const auto token = std::make_shared<int>();
    const Supervision together{.all_for_one = true};
    const std::array bosses{spawn_supervisor(system.user(), "a", together, &threads[1]),
                            spawn_supervisor(system.user(), "b", {}, &threads[2])};
    in_parallel([&](std::size_t seed) {
        std::mt19937 random(seed);
        std::vector<Ref<Task>> mine;
        for (int step = 0; step < 2000; ++step) {
            const auto some = mine.empty() ? Ref<Task>() : mine[random() % mine.size()];
            std::erase_if(mine, [](const ActorRef& actor) { return actor.is_stopped(); });
            const std::array<std::function<void()>, 8> deeds{
                [&] {
                    mine.push_back(spawn(some && random() % 2 ? some : bosses.at(random() % 2), {},
                                         make_worker, {&threads.at(random() % 3)}));
                },
                [&] { some.tell([token] {}); },
                [&] { some.tell([token] { throw std::runtime_error("oops"); }); },
                [&] { some.tell_after(10us, [token] {}); },
                [&] { some.tell([some] { some.stop(); }); },
                [&] { random() % 4 == 0 ? some.kill() : some.activate(); },
                [&] { random() % 2 == 0 ? some.poison() : some.drain_and_stop(); },
                [&] { (void)system.snapshot(); }};
            try {
                deeds.at(mine.size() < 8 ? 0 : random() % deeds.size())();
            } catch (const std::runtime_error&) {
                continue;  // The parent was stopping.
            }
        }
    });
    // No survivor may be left paused: each handles one more message, or stops and drops it.
    for (const auto& survivor : system.members<Task>("default")) {
        std::promise<void> promise;
        const auto settled = promise.get_future();
        insist(survivor, [kept = std::move(promise)] {});
        CHECK(settled.wait_for(5min) == std::future_status::ready);
    }
    CHECK(shut_down());
    CHECK(system.is_terminated());
    CHECK(token.use_count() == 1);
}

}  // namespace actors::test
