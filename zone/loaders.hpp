#pragma once

#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "actors/ask.hpp"
#include "actors/router.hpp"
#include "zone/environment.hpp"
#include "zone/replay.hpp"

namespace numberhub::zone {

/// A zone, or why it could not be read.
using Loaded = std::variant<Replayed, std::string>;

struct Load {
    std::string zone;
    actors::Reply<Loaded> reply;
    static constexpr std::string_view subject = "load";
};

/// Makes the pool of actors that replay journals, away from the threads that serve. It grows to one
/// for each worker while zones queue up.
[[nodiscard]] actors::Router<Load> spawn_loaders(const actors::ActorRef& parent,
                                                 const std::vector<actors::Dispatcher*>& workers,
                                                 storage::Journal& journal, const Options& options);

}  // namespace numberhub::zone
