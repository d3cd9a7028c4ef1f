#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "actors/actor.hpp"
#include "zone/countdown.hpp"
#include "zone/zone.hpp"

namespace numberhub::zone {

/// Runs a loaded zone's clock, and wakes its hub when time alone has work for it. An idle zone has
/// no timer.
class Timekeeper {
public:
    struct Hooks {
        /// Runs a turn of the hub.
        std::function<void()> wake;
        /// Has expire_leases() called, after the mail that waits.
        std::function<void()> queue_expiry;
        std::function<void(Countdown)> after_every_thread;
    };

    Timekeeper(Zone& zone, const actors::Clock& clock, actors::ActorExecutor executor, Hooks hooks);

    void begin_turn() { zone_.state.now = clock_.now() + offset_; }
    void end_turn();
    void expire_leases();
    /// Records the time for the node that gets the zone next.
    void hand_over();
    /// Sets no more timers.
    void stop();
    /// For a deleted zone: how long until its remains can be dropped.
    [[nodiscard]] std::optional<actors::Duration> time_to_tidy() const;

private:
    [[nodiscard]] Instant counts_until() const;
    void follow_cooldowns();
    void follow_remains();
    void await_renewals(unsigned round);
    void wake_at(std::optional<Instant> due);

    Zone& zone_;
    const actors::Clock& clock_;
    actors::ActorExecutor executor_;
    Hooks hooks_;
    actors::Duration offset_;
    bool is_stopped_ = false;

    actors::Timer timer_;
    std::optional<Instant> timer_due_;

    std::optional<Instant> next_thaw_check_;
    /// The node's clock is stored until then.
    Instant kept_until_;

    /// Leases with deadlines up to this will end, unless a renewal is found.
    std::optional<Instant> overdue_at_;
    actors::Timer grace_timer_;
    /// Tells a task that was posted whether this is still there.
    std::shared_ptr<bool> life_ = std::make_shared<bool>();
};

}  // namespace numberhub::zone
