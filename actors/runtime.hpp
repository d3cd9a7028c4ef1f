#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <string_view>
#include <vector>

#include "actors/event_stream.hpp"

namespace actors {
class System;
}

namespace actors::detail {

/// What the actors of one system share. References keep it alive beyond the system.
class Runtime {
public:
    Runtime(System& owner, const Clock& clock) : system(owner), clock_(clock) {}

    /// Good only while some actor of it has not stopped.
    System& system;
    std::weak_ptr<Cell> root;
    EventStream events;
    std::atomic<std::uint64_t> restarts = 0;
    std::atomic<std::uint64_t> generated_names = 0;

    /// Guards every actor's children, watchers, category and pause.
    std::mutex tree_mutex;

    /// The sender is the actor whose handler is calling, if any.
    void report_failed_send(std::string_view subject, std::string_view recipient,
                            std::string_view reason);
    void report(DeadLetter letter);

    [[nodiscard]] std::vector<DeadLetter> dead_letters() const;
    [[nodiscard]] std::uint64_t dead_letter_total() const;

    /// The system is going, and its clock may follow: nothing more is reported.
    void end();

private:
    void log(const DeadLetter& letter, unsigned ordinal);

    const Clock& clock_;
    mutable std::mutex mutex_;
    std::deque<DeadLetter> dead_letters_;
    std::uint64_t dead_letter_total_ = 0;
    unsigned logged_ = 0;
    TimePoint silent_until_ = TimePoint::min();
    bool has_ended_ = false;
};

}  // namespace actors::detail
