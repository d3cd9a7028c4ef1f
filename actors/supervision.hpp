#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <optional>
#include <string>

#include "actors/clock.hpp"

namespace actors {

enum class FailureKind : std::uint8_t {
    exception,   ///< From a handler.
    start,       ///< From the factory, pre_start or post_restart.
    killed,      ///< ActorRef::kill.
    death_pact,  ///< A watched actor stopped, and on_terminated is not overridden.
};

/// An escalated failure reaches the next supervisor unchanged.
struct Failure {
    FailureKind kind = FailureKind::exception;
    std::exception_ptr error;
    std::string what;
    std::string path;  ///< Of the actor that failed first.
};

enum class Directive : std::uint8_t { resume, restart, stop, escalate };

/// Restarts after an exception from a handler, and stops after any other failure.
Directive default_directive(const Failure& failure);

/// How a parent treats its children's failures. `decide` runs on the parent's thread.
struct Supervision {
    std::function<Directive(const Failure&)> decide = default_directive;

    /// Whether a restart or stop applies to the failed child's siblings too.
    bool all_for_one = false;

    /// A child that fails more than `max_restarts` times within `window` is stopped instead. With
    /// no window the limit is for life; a window alone allows one restart.
    std::optional<std::uint32_t> max_restarts;
    std::optional<Duration> window;

    static Supervision always(Directive directive);
};

namespace detail {

/// One child's restarts, as counted against its parent's limit.
class RestartBudget {
public:
    /// Counts a failure, and returns whether a restart is still allowed.
    bool spend(const Supervision& supervision, TimePoint now);

private:
    TimePoint window_opened_;
    std::uint64_t failures_ = 0;
};

}  // namespace detail
}  // namespace actors
