#pragma once

#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "zone/draft.hpp"
#include "zone/environment.hpp"
#include "zone/pools.hpp"
#include "zone/state.hpp"
#include "zone/waiters.hpp"

namespace numberhub::zone {

/// What the operations of a loaded zone work on. Its hub actor owns it.
struct Zone {
    Zone(std::string_view its_name, const Environment& its_environment, Draft& its_draft,
         ZoneState loaded, actors::ActorRef hub)
        : name(its_name),
          environment(its_environment),
          draft(its_draft),
          state(std::move(loaded)),
          pools(std::move(hub), environment.limits.waiters) {
        pools.follow(state);
    }

    std::string_view name;
    const Environment& environment;
    Draft& draft;
    ZoneState state;
    Pools pools;
    Waiters waiters;

    std::uint64_t leases_expired = 0;
    std::uint64_t leases_taken_over = 0;
    std::uint64_t numbers_swept = 0;
    /// Numbers may be cooling.
    bool has_released = false;
    /// Saves a request an allocation.
    std::vector<Number> scratch;
    /// What the change under way has bound or repeated. They get their new `since` at its end, as
    /// that cannot be undone.
    std::vector<Number> confirmed;
    /// A new layout from the configuration file has been checked, and must stay valid until it is
    /// applied. So nothing may take a number.
    bool awaits_layout = false;

    [[nodiscard]] numberpool::NumberPoolHub& numbers() { return *state.numbers; }

    [[nodiscard]] const std::string& pool_name(PoolId pool) const {
        return state.layout.numbers.pools[static_cast<std::size_t>(pool)].name;
    }

    /// Empty for `nobody`.
    [[nodiscard]] std::string_view owner_name(Holder holder) const {
        const Lease* lease = state.leases.of_holder(holder);
        return lease != nullptr ? lease->owner : std::string_view{};
    }
};

}  // namespace numberhub::zone
