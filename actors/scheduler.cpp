#include "actors/scheduler.hpp"

#include <algorithm>
#include <map>
#include <mutex>
#include <stdexcept>
#include <utility>
#include <vector>

namespace actors {
namespace detail {

using Alarms = std::multimap<TimePoint, std::shared_ptr<Alarm>>;

/// Its mutex also guards its alarms. No action is run or destroyed under it.
struct Agenda {
    std::mutex mutex;
    Alarms alarms;
    Task first_due_changed;
    bool is_shut_down = false;
};

struct Alarm {
    std::shared_ptr<Agenda> agenda;
    Duration interval;

    /// Null unless it is pending. Shared, so that a repeating action may cancel itself.
    std::shared_ptr<Task> action;
    Alarms::iterator place;
};

}  // namespace detail

namespace {

TimePoint saturated_sum(TimePoint time, Duration delay) {
    const Duration room = TimePoint::max() - std::max(time, TimePoint{});
    return time + std::clamp(delay, Duration::zero(), room);
}

}  // namespace

Timer& Timer::operator=(Timer&& other) noexcept {
    const Timer replaced(std::exchange(alarm_, std::move(other.alarm_)));
    return *this;
}

bool Timer::is_pending() const {
    if (!alarm_) {
        return false;
    }
    const std::lock_guard lock(alarm_->agenda->mutex);
    return alarm_->action != nullptr;
}

bool Timer::cancel() {
    const auto alarm = std::move(alarm_);
    if (!alarm) {
        return false;
    }
    detail::Agenda& agenda = *alarm->agenda;
    std::unique_lock lock(agenda.mutex);
    const auto action = std::move(alarm->action);
    if (!action) {
        return false;
    }
    const bool was_first = alarm->place == agenda.alarms.begin();
    agenda.alarms.erase(alarm->place);
    lock.unlock();
    if (was_first) {
        agenda.first_due_changed();
    }
    return true;
}

Scheduler::Scheduler(const Clock& clock, Task first_due_changed)
    : clock_(clock), agenda_(std::make_shared<detail::Agenda>()) {
    agenda_->first_due_changed = std::move(first_due_changed);
}

Scheduler::~Scheduler() {
    // Its dispatcher is already half destroyed.
    agenda_->first_due_changed = [] {};
    shut_down();
}

Timer Scheduler::at(TimePoint due, Task action) {
    return add(due, {}, std::move(action));
}

Timer Scheduler::after(Duration delay, Task action) {
    return add(saturated_sum(clock_.now(), delay), {}, std::move(action));
}

Timer Scheduler::every(Duration interval, Task action) {
    if (interval <= Duration::zero()) {
        throw std::invalid_argument("a repeating action's interval must be positive");
    }
    return add(saturated_sum(clock_.now(), interval), interval, std::move(action));
}

Timer Scheduler::add(TimePoint due, Duration interval, Task action) {
    auto alarm = std::make_shared<detail::Alarm>(
        detail::Alarm{agenda_, interval, std::make_shared<Task>(std::move(action))});
    std::unique_lock lock(agenda_->mutex);
    if (agenda_->is_shut_down) {
        return {};
    }
    alarm->place = agenda_->alarms.emplace(due, alarm);
    const bool is_first = alarm->place == agenda_->alarms.begin();
    lock.unlock();
    if (is_first) {
        agenda_->first_due_changed();
    }
    return Timer(std::move(alarm));
}

void Scheduler::shut_down() {
    std::vector<std::shared_ptr<Task>> actions;
    {
        const std::lock_guard lock(agenda_->mutex);
        agenda_->is_shut_down = true;
        for (const auto& [due, alarm] : agenda_->alarms) {
            actions.push_back(std::move(alarm->action));
        }
        agenda_->alarms.clear();
    }
    if (!actions.empty()) {
        agenda_->first_due_changed();
    }
}

bool Scheduler::is_shut_down() const {
    const std::lock_guard lock(agenda_->mutex);
    return agenda_->is_shut_down;
}

std::optional<TimePoint> Scheduler::first_due() const {
    const std::lock_guard lock(agenda_->mutex);
    if (agenda_->alarms.empty()) {
        return std::nullopt;
    }
    return agenda_->alarms.begin()->first;
}

bool Scheduler::run_one_due(TimePoint now) {
    std::unique_lock lock(agenda_->mutex);
    detail::Alarms& alarms = agenda_->alarms;
    if (alarms.empty() || alarms.begin()->first > now) {
        return false;
    }
    const auto [due, alarm] = *alarms.begin();
    alarms.erase(alarms.begin());
    const auto action = alarm->action;
    if (const Duration interval = alarm->interval; interval > Duration::zero()) {
        alarm->place = alarms.emplace(saturated_sum(now, interval - (now - due) % interval), alarm);
    } else {
        alarm->action.reset();
    }
    lock.unlock();
    (*action)();
    return true;
}

}  // namespace actors
