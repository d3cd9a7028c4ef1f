#include "actors/io_dispatcher.hpp"

#include <algorithm>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

namespace actors {
namespace {

namespace asio = boost::asio;

/// Sockets get their turn after this many messages, or timers.
constexpr std::size_t work_per_handler = 128;

class SteadyClock final : public Clock {
public:
    [[nodiscard]] TimePoint now() const override { return std::chrono::steady_clock::now(); }
};

const Clock& steady_clock() {
    static const SteadyClock clock;
    return clock;
}

/// Runs an io_context. Waking a core that sleeps takes tens of microseconds, so while work keeps
/// coming after short gaps it polls through them instead.
class Loop {
public:
    Loop(asio::io_context& io, const std::atomic<Duration>& spin) : io_(io), spin_(spin) {}

    void run() {
        const auto keep_running = asio::make_work_guard(io_);
        while (!io_.stopped()) {
            const Duration spin = spin_.load(std::memory_order_relaxed);
            if (spin == Duration::zero()) {
                io_.run_one();
            } else if (io_.poll() == 0) {
                await_work(spin);
            }
        }
    }

private:
    static constexpr int short_gaps_before_spinning = 8;
    /// A yield that takes this long has given the core to someone who keeps it.
    static constexpr std::chrono::milliseconds crowded_yield{1};
    static constexpr std::chrono::milliseconds crowded_pause{50};

    static TimePoint now() { return std::chrono::steady_clock::now(); }

    void await_work(Duration spin) {
        const TimePoint start = now();
        if (short_gaps_ >= short_gaps_before_spinning && start >= crowded_until_) {
            for (TimePoint last = start; last - start < spin;) {
                std::this_thread::yield();
                if (const TimePoint time = now();
                    time - std::exchange(last, time) > crowded_yield) {
                    crowded_until_ = time + crowded_pause;
                }
                if (io_.poll_one() > 0) {
                    return;
                }
            }
        }
        io_.run_one();
        short_gaps_ =
            now() - start < spin ? std::min(short_gaps_ + 1, short_gaps_before_spinning) : 0;
    }

    asio::io_context& io_;
    const std::atomic<Duration>& spin_;
    int short_gaps_ = 0;
    TimePoint crowded_until_;
};

}  // namespace

/// The posted tasks. One handler of the io_context runs all that were there when it began.
class IoDispatcher::Tasks {
public:
    explicit Tasks(asio::io_context& io) : io_(io) {}

    void add(Task task) {
        std::unique_lock lock(mutex_);
        if (is_closed_) {
            return;
        }
        incoming_.push_back(std::move(task));
        if (!std::exchange(is_served_, true)) {
            lock.unlock();
            serve();
        }
    }

    void close() {
        std::vector<Task> dropped;
        {
            const std::lock_guard lock(mutex_);
            is_closed_ = true;
            dropped.swap(incoming_);
        }
        batch_.clear();
    }

private:
    /// If this threw, `is_served_` would stay set and no task would ever run again.
    void serve() noexcept {
        asio::post(io_, [this] { run(); });
    }

    void run() {
        // A batch is left unfinished only by an exception.
        if (next_ == batch_.size()) {
            batch_.clear();
            next_ = 0;
            const std::lock_guard lock(mutex_);
            batch_.swap(incoming_);
        }
        try {
            while (next_ < batch_.size()) {
                std::exchange(batch_[next_++], {})();
            }
        } catch (...) {
            serve();
            throw;
        }
        std::unique_lock lock(mutex_);
        is_served_ = !incoming_.empty();
        if (is_served_) {
            lock.unlock();
            serve();
        }
    }

    asio::io_context& io_;
    std::vector<Task> batch_;
    std::size_t next_ = 0;

    std::mutex mutex_;
    std::vector<Task> incoming_;
    bool is_served_ = false;
    bool is_closed_ = false;
};

struct IoDispatcher::Wakeup {
    explicit Wakeup(asio::io_context& io) : timer(io) {}

    asio::steady_timer timer;
    std::optional<TimePoint> set_for;
};

IoDispatcher::IoDispatcher(asio::io_context& io, std::size_t throughput)
    : Dispatcher(steady_clock(), {.per_actor = throughput, .per_task = work_per_handler}),
      io_(io),
      tasks_(std::make_unique<Tasks>(io)),
      wakeup_(std::make_unique<Wakeup>(io)) {}

IoDispatcher::~IoDispatcher() {
    close();
}

void IoDispatcher::close() {
    tasks_->close();
    scheduler().shut_down();
}

void IoDispatcher::post(Task task) {
    tasks_->add(std::move(task));
}

bool IoDispatcher::is_current() const {
    return io_.get_executor().running_in_this_thread();
}

void IoDispatcher::first_due_changed() {
    if (is_current()) {
        set_wakeup();
    } else {
        post([this] { set_wakeup(); });
    }
}

void IoDispatcher::set_wakeup() {
    const auto due = scheduler().first_due();
    if (!due) {
        wakeup_->set_for.reset();
        wakeup_->timer.cancel();
    } else if (!wakeup_->set_for || *due < *wakeup_->set_for) {
        // One that is set too early stays: waking for nothing is cheaper than setting it each time.
        wakeup_->set_for = due;
        wakeup_->timer.expires_at(*due);
        wakeup_->timer.async_wait([this](const boost::system::error_code& cancelled) {
            if (!cancelled) {
                run_timers();
            }
        });
    }
}

void IoDispatcher::run_timers() {
    const auto set_again = [this] {
        wakeup_->set_for.reset();
        set_wakeup();
    };
    try {
        const TimePoint time = now();
        for (std::size_t ran = 0; ran < work_per_handler && scheduler().run_one_due(time);) {
            ++ran;
        }
    } catch (...) {
        set_again();
        throw;
    }
    set_again();
}

// The hint says that one thread runs it; others may still post.
detail::OwnedContext::OwnedContext() : context(std::make_unique<asio::io_context>(1)) {}

detail::OwnedContext::~OwnedContext() = default;

ThreadDispatcher::ThreadDispatcher(std::size_t throughput)
    : IoDispatcher(*context, throughput),
      thread_([&io = *context, &spin = spin_] { Loop{io, spin}.run(); }) {}

ThreadDispatcher::~ThreadDispatcher() {
    stop();
}

void ThreadDispatcher::stop() {
    if (thread_.joinable()) {
        context->stop();
        thread_.join();
        close();
    }
}

}  // namespace actors
