#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "actors/function.hpp"
#include "zone/batch.hpp"
#include "zone/pools.hpp"

namespace numberhub::zone {

/// The registers that wait for a number in one zone. Each gets one late reply, which is
/// `unavailable` if this is destroyed first.
class Waiters {
public:
    /// Applies a register as it would be applied on arrival.
    using Attempt = std::function<Reply(const Request&)>;

    Waiters();
    ~Waiters();

    [[nodiscard]] static bool calls_for_waiting(const Outcome& outcome);

    /// `home` is the caller's thread, and `seq` the zone's.
    void add(const Request& request, std::shared_ptr<Caller> caller, actors::Dispatcher& home,
             Seq seq, Instant deadline, std::vector<Parked> parked);
    [[nodiscard]] bool empty() const { return size_ == 0; }
    [[nodiscard]] std::size_t size() const { return size_; }
    [[nodiscard]] std::optional<Instant> first_deadline() const;

    /// Serves all that can be served, in order of arrival.
    void serve(const Attempt& attempt);
    /// Those whose time is up get the refusal of one last attempt.
    void time_out(Instant now, const Attempt& attempt);

    /// Returns whether the caller had a waiter with this id.
    bool cancel(const Caller& caller, std::string_view id);
    void end_for_caller(const Caller& caller);
    /// Ends those that are the sender's to end: under its lease, and no newer than its guard.
    void end_for_object(std::string_view object, const Request& unregister, const Caller* sender);
    void end_for_lease(std::uint64_t token);
    void end_all(const Refusal& refusal);

    /// Each sends a late reply. They may run only once what they show is on disk.
    [[nodiscard]] std::vector<actors::Task> take_replies() { return std::exchange(replies_, {}); }

private:
    struct Waiter;
    struct Queue;

    void end(const Waiter& waiter, Reply reply);
    template <typename Iterator>
    void end_each(std::pair<Iterator, Iterator> range, const Refusal& refusal);

    std::unique_ptr<Queue> queue_;
    std::size_t size_ = 0;
    std::uint64_t arrivals_ = 0;
    std::vector<actors::Task> replies_;
};

}  // namespace numberhub::zone
