#pragma once

#include <memory>
#include <optional>

#include "actors/clock.hpp"
#include "actors/function.hpp"

namespace actors {

namespace detail {
struct Alarm;
struct Agenda;
}  // namespace detail

/// Owns a scheduled action: destroying or overwriting it cancels the action. It may outlive its
/// scheduler. An action cancelled on its dispatcher's thread never runs; one cancelled from
/// another thread may already be running.
class [[nodiscard]] Timer {
public:
    Timer() = default;
    Timer(Timer&&) noexcept = default;
    Timer& operator=(Timer&& other) noexcept;
    ~Timer() { cancel(); }

    /// Whether the action is still to run. False if the scheduler refused it.
    [[nodiscard]] bool is_pending() const;

    /// Returns whether the action was still to run.
    bool cancel();

    /// Lets the action run without an owner.
    void detach() { alarm_.reset(); }

private:
    friend class Scheduler;
    explicit Timer(std::shared_ptr<detail::Alarm> alarm) : alarm_(std::move(alarm)) {}

    std::shared_ptr<detail::Alarm> alarm_;
};

/// Runs actions on its dispatcher's thread, in order of time and never early. It does not tick:
/// the thread sleeps until something is due. Any thread may call it. To schedule a message, see
/// Ref::tell_after and Ref::tell_every.
class Scheduler {
public:
    /// `first_due_changed` is called under no lock, on any thread.
    Scheduler(const Clock& clock, Task first_due_changed);
    Scheduler(const Scheduler&) = delete;
    Scheduler& operator=(const Scheduler&) = delete;
    ~Scheduler();

    Timer at(TimePoint due, Task action);
    Timer after(Duration delay, Task action);

    /// First runs after one `interval`, which must be positive. Missed runs are skipped.
    Timer every(Duration interval, Task action);

    /// Cancels every action and refuses new ones.
    void shut_down();
    [[nodiscard]] bool is_shut_down() const;

    [[nodiscard]] std::optional<TimePoint> first_due() const;

    /// For the dispatcher: runs the first action that was due at `now`, if there is one.
    bool run_one_due(TimePoint now);

private:
    Timer add(TimePoint due, Duration interval, Task action);

    const Clock& clock_;
    std::shared_ptr<detail::Agenda> agenda_;
};

}  // namespace actors
