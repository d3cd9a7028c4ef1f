#pragma once

#include <array>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "actors/dispatcher.hpp"

namespace actors {

class EventStream;

inline constexpr std::array<std::string_view, 12> shutdown_phases{
    "before-service-unbind",
    "service-unbind",
    "service-requests-done",
    "service-stop",
    "before-cluster-shutdown",
    "cluster-sharding-shutdown-region",
    "cluster-leave",
    "cluster-exiting",
    "cluster-exiting-done",
    "cluster-shutdown",
    "before-actor-system-terminate",
    "actor-system-terminate"};

/// The usual reasons. Any other text will do.
namespace shutdown_reason {
inline constexpr std::string_view unknown = "unknown";
inline constexpr std::string_view system_terminate = "system-terminate";
inline constexpr std::string_view process_exit = "process-exit";
inline constexpr std::string_view cluster_downing = "cluster-downing";
inline constexpr std::string_view cluster_leaving = "cluster-leaving";
inline constexpr std::string_view join_unsuccessful = "join-unsuccessful";
}  // namespace shutdown_reason

struct PhaseSettings {
    /// If unset, 5 s; 10 s for sharding, exiting and the last phase.
    std::optional<Duration> timeout;

    /// Whether the run goes on after a task of this phase fails or is overdue.
    bool recover = true;
};

using ShutdownSettings = std::map<std::string, PhaseSettings, std::less<>>;

/// Runs the tasks of twelve phases in order, once. Any thread may call it; tasks and `finished`
/// run on its dispatcher. An unknown phase is a std::invalid_argument everywhere.
class CoordinatedShutdown {
public:
    /// Ends a task, from any thread. Only the first call counts.
    class Done {
    public:
        void operator()() const { report_(std::nullopt); }
        void fail(std::string why) const { report_(std::move(why)); }

    private:
        friend class CoordinatedShutdown;
        std::function<void(std::optional<std::string>)> report_;
    };

    CoordinatedShutdown(Dispatcher& dispatcher, EventStream& events,
                        const ShutdownSettings& settings = {});

    /// A phase starts all its tasks, and ends when all are done or its time is up. A task that
    /// throws has failed. One that is added after its phase has started never runs.
    void add_task(std::string_view phase, std::string name, Function<void(Done)> task);

    /// Only the first call starts the run and sets the reason. Every caller's `finished` gets the
    /// one result: false if a phase without recovery failed.
    void run(std::string_view reason, Function<void(bool succeeded)> finished = {},
             std::string_view from_phase = shutdown_phases.front());

    /// Empty until run() is called.
    [[nodiscard]] std::string reason() const;
    [[nodiscard]] Duration timeout(std::string_view phase) const;

    /// The sum over the phases that have tasks.
    [[nodiscard]] Duration total_timeout() const;

private:
    class Run;
    std::shared_ptr<Run> run_;
};

}  // namespace actors
