#include "actors/manual_dispatcher.hpp"

#include <algorithm>
#include <optional>
#include <utility>

namespace actors {
namespace {

thread_local const ManualDispatcher* stepping = nullptr;

class Step {
public:
    explicit Step(const ManualDispatcher& dispatcher)
        : outer_(std::exchange(stepping, &dispatcher)) {}
    Step(const Step&) = delete;
    Step& operator=(const Step&) = delete;
    ~Step() { stepping = outer_; }

private:
    const ManualDispatcher* outer_;
};

}  // namespace

std::size_t ManualClock::run_until_idle() {
    for (std::size_t steps = 0;;) {
        const std::size_t before = steps;
        for (ManualDispatcher* dispatcher : dispatchers_) {
            steps += dispatcher->run_one() ? 1 : 0;
        }
        if (steps == before) {
            return steps;
        }
    }
}

void ManualClock::run_for(Duration duration) {
    const TimePoint end = now() + duration;
    for (run_until_idle(); now() < end; run_until_idle()) {
        TimePoint next = end;
        for (ManualDispatcher* dispatcher : dispatchers_) {
            next = std::min(next, dispatcher->scheduler().first_due().value_or(end));
        }
        now_ = std::max(next, now());
    }
}

ManualDispatcher::ManualDispatcher(ManualClock& clock, std::size_t throughput)
    : Dispatcher(clock, {.per_actor = throughput, .per_task = 1}), manual_clock_(clock) {
    clock.dispatchers_.push_back(this);
}

ManualDispatcher::~ManualDispatcher() {
    std::erase(manual_clock_.dispatchers_, this);
    scheduler().shut_down();
    // Destroying a task may post another.
    while (!tasks_.empty()) {
        std::exchange(tasks_, {}).clear();
    }
}

void ManualDispatcher::post(Task task) {
    const std::lock_guard lock(mutex_);
    tasks_.push_back(std::move(task));
}

bool ManualDispatcher::is_current() const {
    return stepping == this;
}

bool ManualDispatcher::run_one() {
    const Step step(*this);
    return scheduler().run_one_due(now()) || run_posted();
}

std::size_t ManualDispatcher::run_until_idle() {
    std::size_t steps = 0;
    while (run_one()) {
        ++steps;
    }
    return steps;
}

void ManualDispatcher::run_now(const Task& task) {
    const Step step(*this);
    task();
}

bool ManualDispatcher::run_posted() {
    std::unique_lock lock(mutex_);
    if (tasks_.empty()) {
        return false;
    }
    const Task task = std::move(tasks_.front());
    tasks_.pop_front();
    lock.unlock();
    task();
    return true;
}

}  // namespace actors
