#pragma once

#include <atomic>
#include <cstddef>
#include <deque>
#include <mutex>
#include <vector>

#include "actors/dispatcher.hpp"

namespace actors {

class ManualDispatcher;

/// Time that moves only when told, shared by the dispatchers of one simulation, which it must
/// outlive. One thread drives it and them.
class ManualClock final : public Clock {
public:
    [[nodiscard]] TimePoint now() const override { return now_.load(); }

    /// Moves the time and runs nothing.
    void advance(Duration duration) { now_.store(now() + duration); }

    /// Steps its dispatchers in turn until none has anything to do. Returns the steps taken.
    std::size_t run_until_idle();

    /// Moves the time from one timer to the next, running until idle at each.
    void run_for(Duration duration);

private:
    friend class ManualDispatcher;

    std::atomic<TimePoint> now_{};
    std::vector<ManualDispatcher*> dispatchers_;
};

/// A dispatcher that is stepped by hand. It is current only within a step, so several of them
/// behave as several threads do, in an order that the test chooses. Any thread may post to it.
class ManualDispatcher final : public Dispatcher {
public:
    /// A step handles up to `throughput` messages of one actor.
    explicit ManualDispatcher(ManualClock& clock, std::size_t throughput = 1);
    ~ManualDispatcher() override;

    void post(Task task) override;
    [[nodiscard]] bool is_current() const override;

    /// Runs one due timer, task or message. Returns false if there was none.
    bool run_one();

    /// Returns the steps taken.
    std::size_t run_until_idle();

    /// Runs `task` at once, as if on this dispatcher's thread.
    void run_now(const Task& task);

private:
    void first_due_changed() override {}
    bool run_posted();

    ManualClock& manual_clock_;
    std::mutex mutex_;
    std::deque<Task> tasks_;
};

}  // namespace actors
