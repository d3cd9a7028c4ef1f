#pragma once

#include "benchmarks/load/engine.hpp"

namespace numberhub::load {

/// Plays a game of 32 zones through the C++ client: boot, logins, deaths, vehicles and zone
/// changes. It makes the zones ZONE-game-0 to ZONE-game-31, and deletes them at the end.
///
/// `work.rate` counts events. The report counts objects acquired or released, and times each event
/// with any wait for a block. Throws if the server refuses a bind, or ends with other objects than
/// the game.
[[nodiscard]] Report play_game(const Work& work, const Target& target, std::size_t players);

}  // namespace numberhub::load
