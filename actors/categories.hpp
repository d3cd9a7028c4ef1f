#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>
#include <vector>

#include "actors/ref.hpp"

namespace actors {

/// Sends each actor a copy, and returns how many accepted it.
template <class M>
std::size_t broadcast(const std::vector<Ref<M>>& members, const std::type_identity_t<M>& message) {
    std::size_t accepted = 0;
    for (const auto& actor : members) {
        accepted += actor.tell(message) == Delivery::accepted ? 1 : 0;
    }
    return accepted;
}

/// Sends to the member with the fewest pending messages among those that are not full, and tries no
/// other if it refuses. With System::members, this is a send to a category.
template <class M>
Delivery tell_least_busy(const std::vector<Ref<M>>& members, std::type_identity_t<M>&& message) {
    const Ref<M>* best = nullptr;
    for (const auto& actor : members) {
        if (!actor.is_full() && (!best || actor.mailbox_depth() < best->mailbox_depth())) {
            best = &actor;
        }
    }
    if (!best) {
        return members.empty() ? Delivery::stopped : Delivery::full;
    }
    return best->tell(std::move(message));
}

}  // namespace actors
