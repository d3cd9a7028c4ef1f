#include "actors/run_queue.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace actors::detail {

RunQueue::RunQueue(Dispatcher& dispatcher, std::size_t per_actor, std::size_t per_task)
    : dispatcher_(dispatcher), per_actor_(per_actor), per_task_(per_task) {
    if (per_actor == 0) {
        throw std::invalid_argument("a dispatcher's throughput must be positive");
    }
}

RunQueue::~RunQueue() {
    while (first_ != nullptr) {
        let_go(unlink_first());
    }
}

void RunQueue::add(Runnable& actor) {
    if (!actor.is_queued_) {
        link(actor);
        if (!is_served_) {
            post();
        }
    }
}

void RunQueue::add_and_run(Runnable& actor) {
    const bool was_served = std::exchange(is_served_, true);
    add(actor);
    if (!was_served) {
        run();
    }
}

void RunQueue::link(Runnable& actor) {
    actor.is_queued_ = true;
    *std::exchange(end_, &actor.next_) = &actor;
}

Runnable& RunQueue::unlink_first() {
    Runnable& actor = *first_;
    first_ = std::exchange(actor.next_, nullptr);
    if (first_ == nullptr) {
        end_ = &first_;
    }
    return actor;
}

void RunQueue::let_go(Runnable& actor) {
    actor.is_queued_ = false;
    const auto last_owner = std::move(actor.pin_);
}

void RunQueue::post() {
    is_served_ = true;
    // If this threw, the queue would count as served and its actors would never run again.
    [this]() noexcept { dispatcher_.post([this] { run(); }); }();
}

void RunQueue::run() noexcept {
    for (std::size_t spent = 0; spent < per_task_ && first_ != nullptr;) {
        Runnable& actor = unlink_first();
        const std::size_t done = actor.run(per_actor_);
        spent += std::max<std::size_t>(done, 1);
        if (done == per_actor_ && actor.has_work()) {
            link(actor);
        } else {
            let_go(actor);
        }
    }
    is_served_ = false;
    if (first_ != nullptr) {
        post();
    }
}

}  // namespace actors::detail
