#pragma once

#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "actors/ask.hpp"
#include "actors/router.hpp"
#include "zone/environment.hpp"
#include "zone/placement.hpp"
#include "zone/replay.hpp"
#include "zone/reply.hpp"

namespace numberhub::zone {

struct Present {
    Replayed replayed;
    /// In a cluster, the membership under which this node has the zone.
    storage::Session session{};
};

/// A zone; or in a cluster, what to tell those who ask for it here; or why it could not be read.
using Loaded = std::variant<Present, Refusal, std::string>;

struct Load {
    std::string zone;
    bool may_create = false;
    actors::Reply<Loaded> reply;
    static constexpr std::string_view subject = "load";
};

/// Makes the pool of actors that replay journals, away from the threads that serve. It grows to one
/// for each worker while zones queue up. Only a cluster has a `placement`.
[[nodiscard]] actors::Router<Load> spawn_loaders(const actors::ActorRef& parent,
                                                 const std::vector<actors::Dispatcher*>& workers,
                                                 storage::Journal& journal, Placement* placement,
                                                 const Options& options, NodeClock& clock);

}  // namespace numberhub::zone
