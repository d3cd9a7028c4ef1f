#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <ctime>
#include <memory>
#include <mutex>
#include <string>

#include "clients/cpp/src/known_store.hpp"

namespace numberhub::client::detail {

class Link;

/// The time since boot. Unlike steady_clock, it goes on while the machine is suspended.
inline std::chrono::nanoseconds boot_time() {
    timespec now{};
    clock_gettime(CLOCK_BOOTTIME, &now);
    return std::chrono::seconds{now.tv_sec} + std::chrono::nanoseconds{now.tv_nsec};
}

/// One lease, and how long its numbers may be used. Any thread may call it.
///
/// A number that is forced from the lease stays in quarantine only until the deadline of that
/// moment. So a renewal moves the deadline only once the revision that it showed has been applied.
class Term {
public:
    struct Grant {
        std::string zone;
        std::uint64_t token = 0;
        /// The ttl less the margin.
        std::chrono::nanoseconds validity{};
        /// The time and the era in which the request for the lease was made.
        std::chrono::nanoseconds sent{};
        Era era{};
    };

    /// One that the server has acknowledged, and that was sent no earlier than `sent`.
    struct Renewal {
        std::chrono::nanoseconds sent{};
        Seq revision = 0;
    };

    Term(Grant grant, const KnownStore& store);

    [[nodiscard]] const std::string& zone() const { return grant_.zone; }
    [[nodiscard]] std::uint64_t token() const { return grant_.token; }
    [[nodiscard]] std::chrono::nanoseconds validity() const { return grant_.validity; }
    [[nodiscard]] std::chrono::nanoseconds deadline() const { return deadline_; }

    [[nodiscard]] bool is_valid() const { return !has_ended() && boot_time() < deadline(); }
    [[nodiscard]] bool has_ended() const { return is_ended_ || store_.era() != grant_.era; }
    /// It has ended only because the store that granted it has been replaced.
    [[nodiscard]] bool has_lost_its_store() const { return !is_ended_ && has_ended(); }
    void end();

    void on_renewed(Renewal renewal);
    [[nodiscard]] Renewal latest_renewal() const;
    /// Whether a renewal has shown a revision that is not applied yet.
    [[nodiscard]] bool is_behind() const;
    /// The game's news has all changes up to `seq`. `earlier` is what latest_renewal() gave before
    /// they were asked for. It counts even if later renewals show later revisions, so a steady
    /// stream of revisions cannot keep the deadline from moving.
    void on_applied(Seq seq, Renewal earlier);

private:
    void extend_if_applied(Renewal renewal);

    const Grant grant_;
    const KnownStore& store_;
    std::atomic<std::chrono::nanoseconds> deadline_;
    std::atomic<bool> is_ended_ = false;

    mutable std::mutex mutex_;
    Renewal latest_;
    Seq applied_ = 0;
};

/// Renews the lease on the link's thread until it ends. That goes on past the deadline, as a
/// server that was down still has the lease, and a reclaim then loses nothing.
void keep_renewing(Link& link, const std::shared_ptr<Term>& term);

}  // namespace numberhub::client::detail
