#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <thread>

#include "actors/dispatcher.hpp"

namespace boost::asio {
class io_context;
}

namespace actors {

/// How many messages an actor handles before the next actor gets its turn.
inline constexpr std::size_t default_throughput = 30;

/// Runs on an io_context, which one thread at most may run, on the steady clock. Any handler of
/// that io_context is "on" the dispatcher. Only pending tasks and timers count as its work.
/// Destroy the dispatcher once the io_context has stopped for good, and the io_context after it.
class IoDispatcher : public Dispatcher {
public:
    explicit IoDispatcher(boost::asio::io_context& io, std::size_t throughput = default_throughput);
    ~IoDispatcher() override;

    void post(Task task) final;
    [[nodiscard]] bool is_current() const final;
    [[nodiscard]] boost::asio::io_context& io() const { return io_; }

protected:
    /// Destroys the pending tasks and timers, and from then on every new one at once. Their
    /// destructors may post, so this must happen while all dispatchers are whole.
    void close();

private:
    class Tasks;
    struct Wakeup;

    void first_due_changed() final;
    void set_wakeup();
    void run_timers();

    boost::asio::io_context& io_;
    std::unique_ptr<Tasks> tasks_;
    std::unique_ptr<Wakeup> wakeup_;
};

namespace detail {
/// A base class, so that the io_context is made before the IoDispatcher and destroyed after it.
struct OwnedContext {
    OwnedContext();
    ~OwnedContext();
    std::unique_ptr<boost::asio::io_context> context;
};
}  // namespace detail

/// An IoDispatcher with an io_context and a thread of its own, which starts at once. Actors that
/// block get one each, or share a few.
class ThreadDispatcher final : private detail::OwnedContext, public IoDispatcher {
public:
    explicit ThreadDispatcher(std::size_t throughput = default_throughput);
    ~ThreadDispatcher() override;

    /// Waits for the running task and ends the thread. Pending and later tasks are destroyed unrun.
    /// For the owner to call, from another thread.
    void stop();

    /// While work comes at shorter gaps than this, the thread polls instead of sleeping. That
    /// trades CPU time for latency. At first it never does.
    void set_spin(Duration longest_gap) { spin_ = longest_gap; }

private:
    std::atomic<Duration> spin_{};
    std::thread thread_;
};

}  // namespace actors
