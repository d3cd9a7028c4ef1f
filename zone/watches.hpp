#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <string_view>
#include <vector>

#include "actors/function.hpp"
#include "actors/listeners.hpp"
#include "actors/ref.hpp"
#include "zone/batch.hpp"
#include "zone/history.hpp"

namespace numberhub::zone {

/// Stored changes, on their way to a watcher actor.
struct News {
    std::vector<SharedRow> rows;
    /// The zone has stored every change up to this one.
    Seq last = 0;
    static constexpr std::string_view subject = "changes";
};

/// A zone's watchers, and the history from which they resume. Each is an actor on its caller's
/// thread that turns rows into events there, so a watcher costs the zone one message a commit.
class Watches {
public:
    explicit Watches(std::size_t history_bytes) : history_(history_bytes) {}

    [[nodiscard]] const History& history() const { return history_; }
    [[nodiscard]] std::size_t size() const { return listeners_.size(); }
    [[nodiscard]] bool has(const Caller& caller) const;

    /// Sends the changes after `after`, which the history must reach back to. Returns a task to run
    /// with the reply to the watch. If that is dropped instead, the watch ends.
    [[nodiscard]] actors::Task start(const actors::ActorRef& parent, std::string_view zone,
                                     std::shared_ptr<Caller> caller, actors::Dispatcher& home,
                                     Seq after);
    /// Ends the caller's watch, or with null every watch, once it has had the changes up to `last`.
    void end(const Caller* caller, Seq last);

    /// Tells every watcher that it can go on no further here.
    void lose_all();

    /// Only for rows that are on disk.
    void publish(std::vector<SharedRow> rows);
    /// After a reload, which may have found changes that were never published.
    void catch_up(History history);

private:
    class Watcher;

    struct Listener {
        const Caller* caller = nullptr;
        actors::Ref<News> watcher;
        /// The last change that it wants.
        std::shared_ptr<std::atomic<Seq>> last;
        std::shared_ptr<std::atomic<bool>> has_missed_news;

        void offer(News&& news) const;
        bool operator==(const Listener& other) const { return watcher == other.watcher; }
    };

    void drop_ended();

    History history_;
    actors::Listeners<Listener> listeners_;
};

}  // namespace numberhub::zone
