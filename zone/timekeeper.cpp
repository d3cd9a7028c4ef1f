#include "zone/timekeeper.hpp"

#include <algorithm>
#include <utility>

#include "zone/change.hpp"
#include "zone/node_clock.hpp"
#include "zone/operations.hpp"

namespace numberhub::zone {
namespace {

using namespace std::chrono_literals;

constexpr auto thaw_interval = 250ms;

/// How long the threads get to read renewals that a stall has left in their sockets.
constexpr auto grace = 100ms;
/// A timer that is later than this shows another stall, so the grace starts again.
constexpr auto tolerated_lateness = 50ms;
constexpr unsigned max_grace_rounds = 4;

/// Other requests get their turn after this many numbers, or leases.
constexpr std::size_t expiry_slice = 10'000;

}  // namespace

Timekeeper::Timekeeper(Zone& zone, const actors::Clock& clock, actors::ActorExecutor executor,
                       Hooks hooks)
    : zone_(zone),
      clock_(clock),
      executor_(std::move(executor)),
      hooks_(std::move(hooks)),
      offset_(zone.state.now - clock.now()) {
    zone.has_released = zone.state.exists() && zone.numbers().next_thaw().has_value();
    if (!zone.has_released && counts_until() <= zone.state.now) {
        return;
    }
    // This row also ties the zone's clock to this node's.
    Change change{zone};
    for (const auto& [owner, lease] : zone.state.leases.by_owner()) {
        if (!lease->is_deadline_stored) {
            change.set_progress({lease->holder, lease->revision, lease->deadline});
        }
    }
    change.finish_quietly();
}

void Timekeeper::end_turn() {
    if (is_stopped_) {
        return;
    }
    zone_.state.exists() ? follow_cooldowns() : follow_remains();
    if (const Instant until = counts_until(); until > std::max(kept_until_, zone_.state.now)) {
        kept_until_ = until;
        zone_.environment.node_clock->keep_for(until - zone_.state.now);
    }
    if (!zone_.state.exists()) {
        return;
    }
    wake_at(next_thaw_check_);
    if (!zone_.waiters.empty()) {
        wake_at(zone_.waiters.first_deadline());
        // A suspended pool does not thaw by being drawn from, and would name a time that has
        // passed.
        zone_.numbers().thaw(zone_.state.now);
        wake_at(zone_.numbers().next_thaw());
    }
    const Lease* lease = zone_.state.leases.first_to_end();
    if (lease == nullptr || overdue_at_) {
        return;
    }
    if (lease->deadline > zone_.state.now) {
        return wake_at(lease->deadline);
    }
    overdue_at_ = zone_.state.now;
    await_renewals(1);
}

void Timekeeper::expire_leases() {
    for (std::size_t work = 0; overdue_at_ && !is_stopped_;) {
        const Lease* lease = zone_.state.leases.first_to_end();
        if (lease == nullptr || lease->deadline > *overdue_at_) {
            overdue_at_.reset();
        } else if (work >= expiry_slice) {
            return hooks_.queue_expiry();
        } else {
            work += 1 + expire(zone_, *lease);
        }
    }
}

void Timekeeper::hand_over() {
    if (zone_.state.exists() && counts_until() > zone_.state.now) {
        zone_.draft.note_time(zone_.state);
    }
    stop();
}

void Timekeeper::stop() {
    is_stopped_ = true;
    timer_.cancel();
    grace_timer_.cancel();
}

std::optional<actors::Duration> Timekeeper::time_to_tidy() const {
    const ZoneState& state = zone_.state;
    return state.remains ? std::optional{state.counts_until - state.now} : std::nullopt;
}

Instant Timekeeper::counts_until() const {
    return std::max(zone_.state.counts_until, next_thaw_check_.value_or(Instant{}));
}

void Timekeeper::follow_remains() {
    next_thaw_check_.reset();
    if (ZoneState& state = zone_.state; state.remains && state.counts_until <= state.now) {
        state.remains.reset();
        zone_.draft.write_remains(state);
    }
}

void Timekeeper::follow_cooldowns() {
    const Instant now = zone_.state.now;
    if (next_thaw_check_ && *next_thaw_check_ <= now) {
        zone_.numbers().thaw(now);
        const auto next = zone_.numbers().next_thaw();
        next_thaw_check_ =
            next ? std::optional{std::max(*next, now + thaw_interval)} : std::nullopt;
    }
    if (std::exchange(zone_.has_released, false)) {
        next_thaw_check_ = std::min(next_thaw_check_.value_or(Instant::max()), now + thaw_interval);
    }
}

// A deadline may have passed only because this process, another thread or the disk stood still.
void Timekeeper::await_renewals(unsigned round) {
    const auto start_grace = [this, round, life = std::weak_ptr{life_}] {
        if (life.expired()) {
            return;
        }
        const auto due = clock_.now() + grace;
        grace_timer_ = executor_.at(due, [this, round, due] {
            if (clock_.now() - due > tolerated_lateness && round < max_grace_rounds) {
                await_renewals(round + 1);
            } else {
                hooks_.queue_expiry();
            }
        });
    };
    hooks_.after_every_thread(
        count_down_to([executor = executor_, start_grace] { executor.post(start_grace); }));
}

void Timekeeper::wake_at(std::optional<Instant> due) {
    if (due && (!timer_due_ || *due < *timer_due_)) {
        timer_due_ = due;
        timer_ = executor_.at(*due - offset_, [this] {
            timer_due_.reset();
            hooks_.wake();
        });
    }
}

}  // namespace numberhub::zone
