#include <future>
#include <vector>

#include "actors/io_dispatcher.hpp"
#include "actors/system.hpp"
#include "benchmarks/actors/workload.hpp"

namespace numberhub::bench {
namespace {

using Ref = actors::Ref<std::uint64_t>;

class Consumer final : public actors::Actor<std::uint64_t> {
public:
    Consumer(const Workload& workload, const Ref& producer)
        : burst_(workload.burst), producer_(producer) {}

private:
    void receive(std::uint64_t& value) override {
        sum_ += value;
        if (value == burst_) {
            producer_.tell(sum_);
        }
    }

    std::uint64_t burst_;
    const Ref& producer_;
    std::uint64_t sum_ = 0;
};

/// A zero starts it, and any other message is the consumer's sum after a burst.
class Producer final : public actors::Actor<std::uint64_t> {
public:
    Producer(const Workload& workload, Ref consumer, std::promise<std::uint64_t>& result)
        : workload_(workload), consumer_(std::move(consumer)), result_(result) {}

private:
    void receive(std::uint64_t& sum) override {
        if (sum != 0 && ++answered_ == workload_.bursts) {
            return result_.set_value(sum);
        }
        for (; sent_ < workload_.bursts && sent_ - answered_ < workload_.bursts_in_flight;
             ++sent_) {
            for (std::uint64_t value = 1; value <= workload_.burst; ++value) {
                consumer_.tell(value);
            }
        }
    }

    Workload workload_;
    Ref consumer_;
    std::promise<std::uint64_t>& result_;
    std::uint64_t sent_ = 0;
    std::uint64_t answered_ = 0;
};

struct Pair {
    Ref producer;
    std::promise<std::uint64_t> result;
};

}  // namespace

Outcome run_on_actors(const Workload& workload) {
    std::vector<actors::ThreadDispatcher> threads(workload.threads);
    for (actors::ThreadDispatcher& thread : threads) {
        // As in the server. CAF's workers poll too.
        thread.set_spin(std::chrono::microseconds{250});
    }
    actors::System system(threads.front());
    std::vector<Pair> pairs(workload.pairs);
    const std::size_t apart = workload.pairs == workload.threads ? 0 : 1;
    const std::size_t capacity = 2 * workload.burst * workload.bursts_in_flight;
    for (std::size_t index = 0; Pair& pair : pairs) {
        const Ref consumer = spawn(
            system.user(), {}, [&] { return std::make_unique<Consumer>(workload, pair.producer); },
            {.dispatcher = &threads[(index + apart) % threads.size()],
             .mailbox_capacity = capacity});
        pair.producer = spawn(
            system.user(), {},
            [&, consumer] { return std::make_unique<Producer>(workload, consumer, pair.result); },
            {.dispatcher = &threads[index++ % threads.size()]});
    }

    const auto start = std::chrono::steady_clock::now();
    for (const Pair& pair : pairs) {
        pair.producer.tell(0);
    }
    std::uint64_t sum = 0;
    for (Pair& pair : pairs) {
        sum += pair.result.get_future().get();
    }
    const Outcome outcome{std::chrono::steady_clock::now() - start, sum};
    for (actors::ThreadDispatcher& thread : threads) {
        thread.stop();
    }
    return outcome;
}

}  // namespace numberhub::bench
