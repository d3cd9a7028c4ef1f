#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "actors/dispatcher.hpp"
#include "zone/countdown.hpp"
#include "zone/records.hpp"
#include "zone/service.hpp"

namespace numberhub::zone {

/// How long the nodes of one name have run, over all their starts. It is stored every second while
/// anything counts down, once for all zones.
///
/// Each row of a zone has a reading of it, so a load can tell how much time has surely passed since
/// the zone's last row. A start goes on from the last time stored. So the clock can fall behind
/// real time but never gain on it, and nothing that goes by it ends early.
class NodeClock {
public:
    explicit NodeClock(const ServiceParts& parts);

    /// Goes on from what is stored. It comes first, blocks, and throws storage::StorageError.
    void resume();

    // Any thread may call the rest.

    /// Nothing while it has yet to resume after a break in the node's membership.
    [[nodiscard]] std::optional<ClockReading> read() const {
        return is_current() ? std::optional{ClockReading{node_, now()}} : std::nullopt;
    }
    /// At most the time that has passed since the reading, of this node's clock or another's. It
    /// may block, and throw storage::StorageError.
    [[nodiscard]] actors::Duration time_since(const ClockReading& reading);
    /// Has the time stored until this much more has passed.
    void keep_for(actors::Duration time);
    /// Stores the time once more, if anything counts down, and then lets go of the countdown.
    void stop(Countdown countdown);

private:
    struct Sighting {
        Instant time;
        actors::TimePoint seen_at;
    };

    [[nodiscard]] Instant now() const { return thread_.clock().now() + offset_.load(); }
    [[nodiscard]] bool is_current() const {
        return shared_journal_ == nullptr || shared_journal_->session() == session_;
    }
    [[nodiscard]] Instant read_stored(std::string_view node) const;
    void schedule();
    void store(Countdown countdown);
    void go_on(actors::TimePoint stored_at);
    void recover();

    std::string node_;
    actors::Dispatcher& thread_;
    actors::Dispatcher& worker_;
    storage::Journal& journal_;
    storage::Committer& committer_;
    storage::SharedJournal* shared_journal_;

    std::atomic<actors::Duration> offset_{};
    /// In a cluster, the membership under which it resumed. A namesake may have run since that
    /// ended.
    std::atomic<storage::Session> session_{};
    /// On the dispatchers' clock.
    std::atomic<actors::TimePoint> needed_until_{};
    std::atomic<bool> is_running_ = false;

    // For `thread_`.
    actors::TimePoint started_at_;
    actors::Timer timer_;
    bool is_stopped_ = false;

    /// Guards `others_`, which spares a failover one read for each zone.
    std::mutex mutex_;
    std::map<std::string, Sighting, std::less<>> others_;
};

}  // namespace numberhub::zone
