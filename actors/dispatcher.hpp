#pragma once

#include <cstddef>
#include <memory>

#include "actors/clock.hpp"
#include "actors/function.hpp"
#include "actors/scheduler.hpp"

namespace actors {

namespace detail {
class Cell;
class RunQueue;
}  // namespace detail

/// One thread of execution, on which actors, tasks and timers take turns. Any thread may call it.
/// It must outlive the systems that use it. Kinds: IoDispatcher, ThreadDispatcher and
/// ManualDispatcher.
class Dispatcher {
public:
    Dispatcher(const Dispatcher&) = delete;
    Dispatcher& operator=(const Dispatcher&) = delete;
    virtual ~Dispatcher();

    /// Runs `task` later, never within this call, in the order posted. What it throws leaves the
    /// thread's loop; ActorExecutor::post supervises a task instead.
    virtual void post(Task task) = 0;

    /// Whether the caller is running on this dispatcher.
    [[nodiscard]] virtual bool is_current() const = 0;

    [[nodiscard]] TimePoint now() const { return clock_.now(); }
    [[nodiscard]] const Clock& clock() const { return clock_; }
    [[nodiscard]] Scheduler& scheduler() { return scheduler_; }

protected:
    /// How many messages are handled before yielding to the next actor, and to other tasks.
    struct Pace {
        std::size_t per_actor;
        std::size_t per_task;
    };

    Dispatcher(const Clock& clock, Pace pace);

    /// Called on any thread when Scheduler::first_due may have changed.
    virtual void first_due_changed() = 0;

private:
    friend class detail::Cell;

    const Clock& clock_;
    std::unique_ptr<detail::RunQueue> run_queue_;
    Scheduler scheduler_;
};

}  // namespace actors
