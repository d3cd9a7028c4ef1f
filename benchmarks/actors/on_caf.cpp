#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>
#include <caf/event_based_actor.hpp>
#include <caf/send.hpp>
#include <future>
#include <vector>

#include "benchmarks/actors/workload.hpp"

namespace numberhub::bench {
namespace {

class Consumer final : public caf::event_based_actor {
public:
    Consumer(caf::actor_config& config, std::uint64_t burst, caf::actor producer)
        : caf::event_based_actor(config), burst_(burst), producer_(std::move(producer)) {}

    caf::behavior make_behavior() override {
        return {[this](std::uint64_t value) {
            sum_ += value;
            if (value == burst_) {
                send(producer_, sum_);
            }
        }};
    }

    void on_exit() override { producer_ = nullptr; }

private:
    std::uint64_t burst_;
    caf::actor producer_;
    std::uint64_t sum_ = 0;
};

class Producer final : public caf::event_based_actor {
public:
    Producer(caf::actor_config& config, const Workload* workload,
             std::promise<std::uint64_t>* result)
        : caf::event_based_actor(config), workload_(*workload), result_(*result) {}

    caf::behavior make_behavior() override {
        consumer_ = spawn<Consumer>(workload_.burst, caf::actor_cast<caf::actor>(this));
        return {[this](std::uint64_t sum) { on_sum(sum); }};
    }

    void on_exit() override { consumer_ = nullptr; }

private:
    void on_sum(std::uint64_t sum) {
        if (sum != 0 && ++answered_ == workload_.bursts) {
            result_.set_value(sum);
            return quit();
        }
        for (; sent_ < workload_.bursts && sent_ - answered_ < workload_.bursts_in_flight;
             ++sent_) {
            for (std::uint64_t value = 1; value <= workload_.burst; ++value) {
                send(consumer_, value);
            }
        }
    }

    Workload workload_;
    std::promise<std::uint64_t>& result_;
    caf::actor consumer_;
    std::uint64_t sent_ = 0;
    std::uint64_t answered_ = 0;
};

}  // namespace

Outcome run_on_caf(const Workload& workload) {
    std::vector<std::promise<std::uint64_t>> results(workload.pairs);
    caf::actor_system_config config;
    config.set("scheduler.max-threads", workload.threads);
    caf::actor_system system(config);
    std::vector<caf::actor> producers;
    producers.reserve(results.size());
    for (auto& result : results) {
        producers.push_back(system.spawn<Producer>(&workload, &result));
    }

    const auto start = std::chrono::steady_clock::now();
    for (const caf::actor& producer : producers) {
        caf::anon_send(producer, std::uint64_t{0});
    }
    std::uint64_t sum = 0;
    for (auto& result : results) {
        sum += result.get_future().get();
    }
    return {std::chrono::steady_clock::now() - start, sum};
}

}  // namespace numberhub::bench
