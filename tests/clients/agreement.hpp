#pragma once

#include "tests/clients/rig.hpp"

namespace numberhub::client::testing {

using Kind = Notice::Kind;

/// The server has exactly the game's objects, and what the game has at hand.
inline bool agrees(const Site& site, Game& game, std::size_t objects) {
    std::size_t registered = 0;
    std::size_t reserved = 0;
    for (const Entry& entry :
         must(site.ask(List{.zone = "world", .owner = "east", .limit = 10'000})).entries) {
        if (entry.state == State::reserved) {
            ++reserved;
        } else if (game.ids.object_of(entry.number) == entry.object) {
            ++registered;
        } else {
            return false;
        }
    }
    return registered == objects && reserved == game.ids.at_hand("generic");
}

}  // namespace numberhub::client::testing
