#include "zone/node_clock.hpp"

#include <algorithm>
#include <utility>

namespace numberhub::zone {
namespace {

using namespace std::chrono_literals;

constexpr actors::Duration interval = 1s;
/// A process stores its time sooner while it is young, so that a crash loop makes progress too.
constexpr actors::Duration first_interval = 100ms;

std::string journal_of(std::string_view node) {
    return storage::own_journal("clock " + std::string{node});
}

}  // namespace

NodeClock::NodeClock(const ServiceParts& parts)
    : node_(parts.node),
      thread_(*parts.threads.front()),
      worker_(*parts.workers.front()),
      journal_(parts.journal),
      committer_(parts.committer),
      shared_journal_(parts.shared_journal),
      started_at_(thread_.clock().now()) {}

void NodeClock::resume() {
    storage::Session session{};
    if (shared_journal_ != nullptr) {
        // This shuts out the writes of an earlier node of this name.
        session = shared_journal_->claim_here(journal_of(node_)).session;
    }
    const Instant stored = read_stored(node_);
    offset_ = stored - thread_.clock().now();
    session_ = session;
}

actors::Duration NodeClock::time_since(const ClockReading& reading) {
    const auto elapsed = [&](Instant time) { return std::max(time - reading.time, {}); };
    if (reading.node == node_ && is_current()) {
        return elapsed(now());
    }
    const std::scoped_lock lock{mutex_};
    const auto asked_at = thread_.clock().now();
    std::erase_if(others_,
                  [&](const auto& one) { return one.second.seen_at + interval < asked_at; });
    auto found = others_.find(reading.node);
    if (found == others_.end()) {
        found = others_.emplace(reading.node, Sighting{read_stored(reading.node), asked_at}).first;
    }
    return elapsed(found->second.time);
}

void NodeClock::keep_for(actors::Duration time) {
    const auto until = thread_.clock().now() + time;
    for (auto known = needed_until_.load();
         known < until && !needed_until_.compare_exchange_weak(known, until);) {
    }
    if (!is_running_.exchange(true)) {
        thread_.post([this] { schedule(); });
    }
}

void NodeClock::stop(Countdown countdown) {
    thread_.post([this, last = std::move(countdown)] {
        timer_.cancel();
        if (!std::exchange(is_stopped_, true) && is_running_) {
            store(last);
        }
    });
}

Instant NodeClock::read_stored(std::string_view node) const {
    struct LastTime final : RecordVisitor {
        void clock(Instant now) override { time = now; }
        Instant time;
    } last;
    journal_.replay(journal_of(node), [&](std::string_view row) { read_records(row, last); });
    return last.time;
}

void NodeClock::schedule() {
    if (!is_stopped_) {
        const auto age = thread_.clock().now() - started_at_;
        timer_ = thread_.scheduler().after(std::clamp(age, first_interval, interval),
                                           [this] { is_current() ? store({}) : recover(); });
    }
}

void NodeClock::store(Countdown countdown) {
    // Each row is a whole snapshot, and so replaces the one before.
    std::vector<storage::Append> rows{{.zone = journal_of(node_),
                                       .begins_snapshot = true,
                                       .ends_snapshot = true,
                                       .zone_exists = false}};
    const auto stored_at = thread_.clock().now();
    RecordWriter{rows.front().bytes}.clock(now());
    committer_.submit(std::move(rows), [this, stored_at, waiting = std::move(countdown)](
                                           const std::vector<storage::Append>& written,
                                           const std::optional<std::string>& failure) {
        thread_.post([this, stored_at, has_failed = failure || written.front().is_fenced] {
            has_failed ? recover() : go_on(stored_at);
        });
    });
}

void NodeClock::go_on(actors::TimePoint stored_at) {
    // In this order, so that either this or keep_for() sees the other's work.
    is_running_ = false;
    if (needed_until_.load() > stored_at && !is_running_.exchange(true)) {
        schedule();
    }
}

// In a cluster, the right to write must be taken anew after a failed commit or a new membership.
void NodeClock::recover() {
    if (shared_journal_ == nullptr || is_stopped_) {
        return schedule();
    }
    worker_.post([this] {
        try {
            resume();
        } catch (const storage::StorageError&) {
            // The next tick then leads back here.
            session_ = storage::Session::none;
        }
        thread_.post([this] { schedule(); });
    });
}

}  // namespace numberhub::zone
