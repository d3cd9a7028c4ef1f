// Measures the actor library, beside CAF if that was found at build time. Takes about ten seconds.

#include <fmt/format.h>
#include <malloc.h>

#include <algorithm>
#include <array>
#include <future>
#include <stdexcept>
#include <string_view>
#include <vector>

#include "actors/io_dispatcher.hpp"
#include "actors/manual_dispatcher.hpp"
#include "actors/system.hpp"
#include "benchmarks/actors/workload.hpp"

namespace numberhub::bench {
namespace {

constexpr std::size_t rounds = 5;

struct Scenario {
    std::string_view name;
    Workload workload;
};

// Threads, pairs, messages in a burst, bursts in flight, bursts.
constexpr std::array<Scenario, 6> scenarios{{
    {"ping-pong, one thread", {1, 1, 1, 1, 200'000}},
    {"one-way, one thread", {1, 1, 1000, 4, 1000}},
    {"ping-pong, two threads, two pairs", {2, 2, 1, 1, 200'000}},
    {"one-way, two threads, two pairs", {2, 2, 1000, 4, 1000}},
    {"ping-pong, two threads, one pair", {2, 1, 1, 1, 50'000}},
    {"one-way, two threads, one pair", {2, 1, 1000, 4, 1000}},
}};

/// In millions a second of the producers' messages, which for ping-pong are round trips.
double rate_of(Outcome (*run)(const Workload&), const Workload& workload) {
    const Outcome outcome = run(workload);
    if (outcome.sum != workload.pairs * workload.expected_sum()) {
        throw std::runtime_error("messages were lost or doubled");
    }
    const auto messages = static_cast<double>(workload.pairs * workload.bursts * workload.burst);
    return messages / outcome.elapsed.count() / 1e6;
}

double median(std::vector<double> values) {
    std::sort(values.begin(), values.end());
    return values[values.size() / 2];
}

void compare(const Scenario& scenario) {
    std::vector<double> ours;
    std::vector<double> theirs;
    for (std::size_t round = 0; round < rounds; ++round) {
        ours.push_back(rate_of(run_on_actors, scenario.workload));
#ifdef WITH_CAF
        theirs.push_back(rate_of(run_on_caf, scenario.workload));
#endif
    }
    fmt::print("{:36}{:8.2f}", scenario.name, median(ours));
    if (!theirs.empty()) {
        fmt::print("{:8.2f}{:7.1f}x", median(theirs), median(ours) / median(theirs));
    }
    fmt::print("\n");
}

class Counter final : public actors::Actor<std::uint64_t> {
    void receive(std::uint64_t& count) override { ++count; }
};

actors::Ref<std::uint64_t> spawn_counter(const actors::System& system) {
    return spawn(system.user(), {}, [] { return std::make_unique<Counter>(); });
}

double nanoseconds_per_hand_over() {
    constexpr std::uint64_t calls = 20'000'000;
    std::promise<double> result;
    actors::ThreadDispatcher thread;
    const actors::System system(thread);
    thread.post([&] {
        const auto counter = spawn_counter(system);
        const auto start = thread.now();
        for (std::uint64_t count = 0; count < calls;) {
            if (!counter.hand_over(count)) {
                throw std::runtime_error("an idle actor refused a hand-over");
            }
        }
        result.set_value(std::chrono::duration<double, std::nano>(thread.now() - start).count());
    });
    const double elapsed = result.get_future().get();
    thread.stop();
    return elapsed / calls;
}

std::size_t bytes_per_idle_actor() {
    constexpr std::size_t count = 100'000;
    actors::ManualClock clock;
    actors::ManualDispatcher dispatcher(clock);
    const actors::System system(dispatcher);
    const std::size_t before = mallinfo2().uordblks;
    dispatcher.run_now([&] {
        for (std::size_t made = 0; made < count; ++made) {
            spawn_counter(system);
        }
    });
    return (mallinfo2().uordblks - before) / count;
}

}  // namespace
}  // namespace numberhub::bench

int main() {
    using namespace numberhub::bench;
    fmt::print("{:36}{:>8}{:>8}{:>8}\n", fmt::format("millions a second, median of {}", rounds),
               "actors", "CAF", "ratio");
    std::for_each(scenarios.begin(), scenarios.end(), compare);
    fmt::print("hand-over to an idle actor: {:.1f} ns\n", nanoseconds_per_hand_over());
    fmt::print("an idle actor: {} bytes\n", bytes_per_idle_actor());
}
