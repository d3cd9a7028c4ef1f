#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <ctime>
#include <memory>
#include <string>
#include <utility>

namespace numberhub::client::detail {

class Link;

/// The time since boot. Unlike steady_clock, it goes on while the machine is suspended.
inline std::chrono::nanoseconds boot_time() {
    timespec now{};
    clock_gettime(CLOCK_BOOTTIME, &now);
    return std::chrono::seconds{now.tv_sec} + std::chrono::nanoseconds{now.tv_nsec};
}

/// One lease, and how long its numbers may be used. Any thread may call it.
class Term {
public:
    /// `validity` is the ttl less the margin, and `sent` when the request for the lease was.
    Term(std::string zone, std::uint64_t token, std::chrono::nanoseconds validity,
         std::chrono::nanoseconds sent)
        : zone_(std::move(zone)), token_(token), validity_(validity), sent_(sent) {}

    [[nodiscard]] const std::string& zone() const { return zone_; }
    [[nodiscard]] std::uint64_t token() const { return token_; }

    [[nodiscard]] bool is_valid() const {
        return !has_ended() && boot_time() < sent_.load() + validity_;
    }
    [[nodiscard]] bool has_ended() const { return has_ended_; }
    void end() { has_ended_ = true; }

    /// The server has acknowledged a renewal that was sent no earlier than `sent`.
    void extend(std::chrono::nanoseconds sent) { sent_ = sent; }
    [[nodiscard]] std::chrono::nanoseconds renewal_due() const {
        return sent_.load() + validity_ / 4;
    }

private:
    std::string zone_;
    std::uint64_t token_;
    std::chrono::nanoseconds validity_;
    std::atomic<std::chrono::nanoseconds> sent_;
    std::atomic<bool> has_ended_ = false;
};

/// Renews the lease on the link's thread until it ends. That goes on past the deadline, as a
/// server that was down still has the lease, and a reclaim then loses nothing.
void keep_renewing(Link& link, const std::shared_ptr<Term>& term);

}  // namespace numberhub::client::detail
