#pragma once

#include <cstddef>
#include <memory>

#include "actors/dispatcher.hpp"

namespace actors::detail {

/// What a RunQueue needs of an actor.
class Runnable {
public:
    virtual ~Runnable() = default;

protected:
    /// Does up to `budget` pieces of work, and returns how many.
    virtual std::size_t run(std::size_t budget) = 0;
    [[nodiscard]] virtual bool has_work() const = 0;

    /// The queue holds plain pointers, so an actor that loses its owner must call this.
    void outlive_queue(std::shared_ptr<Runnable> self) {
        if (is_queued_) {
            pin_ = std::move(self);
        }
    }

private:
    friend class RunQueue;

    Runnable* next_ = nullptr;
    std::shared_ptr<Runnable> pin_;
    bool is_queued_ = false;
};

/// The actors of one dispatcher that have work, served in turn by one task of that dispatcher. Only
/// its thread may call it.
class RunQueue {
public:
    RunQueue(Dispatcher& dispatcher, std::size_t per_actor, std::size_t per_task);
    RunQueue(const RunQueue&) = delete;
    RunQueue& operator=(const RunQueue&) = delete;
    ~RunQueue();

    void add(Runnable& actor);

    /// For a task of the dispatcher that has nothing else to do: spares posting another.
    void add_and_run(Runnable& actor);

private:
    void link(Runnable& actor);
    Runnable& unlink_first();
    static void let_go(Runnable& actor);
    void post();
    void run() noexcept;

    Dispatcher& dispatcher_;
    const std::size_t per_actor_;
    const std::size_t per_task_;
    Runnable* first_ = nullptr;
    Runnable** end_ = &first_;
    bool is_served_ = false;
};

}  // namespace actors::detail
