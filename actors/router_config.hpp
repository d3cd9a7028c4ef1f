#pragma once

#include <chrono>
#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "actors/clock.hpp"

namespace actors {

class Resizer;

/// How a router works. It is a pool if it is spawned with a factory and has no `paths`, and
/// otherwise a group.
struct RouterConfig {
    /// No routing: in code, one plain actor whatever is deployed; in a deployment, as the code
    /// says.
    static constexpr const char* none = "none";

    /// In code only: the system must have a deployment for the router's path.
    static constexpr const char* from_config = "from-config";

    /// One of the above, or a name known to make_logic or to SystemSettings::logics.
    std::string logic = none;

    /// A pool's size, unless it has a resizer.
    std::size_t size = 1;
    std::shared_ptr<const Resizer> resizer;

    /// A group's routees, looked up at each send.
    std::vector<std::string> paths;

    /// How long an ask waits, and tail-chopping's pause between routees, which it requires.
    Duration within = std::chrono::seconds(5);
    Duration interval{};

    /// The name, in SystemSettings::dispatchers, of the router's own dispatcher.
    std::string dispatcher;
};

}  // namespace actors
