#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "zone/event.hpp"
#include "zone/history.hpp"
#include "zone/reply.hpp"
#include "zone/request.hpp"

namespace numberhub::zone {

/// A connection, as zones see it. Its callbacks run on its own thread, never inside a call that it
/// makes to the gateway.
class Caller {
public:
    explicit Caller(std::size_t thread) : thread_(thread) {}
    virtual ~Caller() = default;

    /// The reply to the request with this id, whose first outcome was `Waiting`. It may come before
    /// that request's batch is answered.
    virtual void on_late_reply(std::string id, Reply reply) = 0;

    /// A zone's events come in order, but the first may come before the batch with the `watch` is
    /// answered.
    virtual void on_event(const Event& event) = 0;

    /// Offers all of a row's events at once, for a caller that can share the work with other
    /// watchers. If it declines, they come one by one.
    virtual bool on_events(std::string_view /*zone*/, const SharedRow& /*row*/) { return false; }

    /// The watch has ended, because it fell too far behind or its zone has moved.
    virtual void on_watch_lost(std::string_view zone) = 0;

    [[nodiscard]] std::size_t thread() const { return thread_; }

    /// Any thread may call this. Requests that have not been applied by now never are.
    void supersede() { superseded_ = true; }
    [[nodiscard]] bool is_superseded() const { return superseded_; }

    /// True after Gateway::disconnect().
    [[nodiscard]] bool is_gone() const { return disconnected_ || superseded_; }

private:
    friend class Service;

    std::size_t thread_;
    std::atomic<bool> superseded_ = false;
    std::atomic<bool> disconnected_ = false;
    /// Whether a zone may hold a waiter or a watch for it.
    bool is_remembered_ = false;
};

struct Call {
    Request request;
    /// The sender must not leave `Waiting` here from an earlier use.
    Reply reply;
    /// The sender has filled in the reply itself, and zones pass the call by.
    bool answered = false;
};

/// The requests that one read brought. The sender leaves it alone from Gateway::submit() until
/// on_answered(), and may then use it again.
class Batch {
public:
    virtual ~Batch() = default;

    /// Every call has its reply, and all that the replies show is on disk. Runs on the caller's
    /// thread, never inside Gateway::submit().
    virtual void on_answered() = 0;

    std::shared_ptr<Caller> caller;
    std::vector<Call> calls;

private:
    friend class Job;

    std::atomic<std::size_t> open_jobs_ = 0;
    /// How many pools, leases and the like its replies to `zone` list.
    std::atomic<std::size_t> listed_ = 0;
};

}  // namespace numberhub::zone
