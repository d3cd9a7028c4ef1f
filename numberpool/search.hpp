#pragma once

#include <span>

#include "numberpool/hub_state.hpp"

namespace numberpool {

/// Finds the number for one draw, and says why if there is none.
class Search {
    using Kind = PoolRequest::Kind;

public:
    Search(HubState& state, std::span<const PoolId> pools, Holder holder, Instant now)
        : state_(state), pools_(pools), holder_(holder), now_(now) {}

    bool fill(Step& step) { return try_named(Kind::draw, step) || try_others(step); }

    [[nodiscard, gnu::noinline]] Refusal refusal() const {
        bool any_at_quota = false;
        bool any_suspended = false;
        for (const PoolId id : pools_) {
            const PoolEntry& entry = state_.pools[id];
            if (is_open(entry)) {
                return is_stopped_by_quota() ? Refusal::quota : Refusal::exhausted;
            }
            any_at_quota |= entry.serves_draws();
            any_suspended |= !entry.pool.is_exact_only();
        }
        if (any_at_quota) {
            return Refusal::quota;
        }
        if (any_suspended) {
            return Refusal::suspended;
        }
        return pools_.empty() ? Refusal::exhausted : Refusal::exact_only;
    }

private:
    [[nodiscard]] bool is_open(const PoolEntry& entry) const {
        return entry.serves_draws() && !state_.is_at_quota(entry, holder_);
    }

    bool try_pool(PoolEntry& entry, Kind kind, Step& step) const {
        step.entry = &entry;
        return is_open(entry) &&
               state_.send(entry, {.kind = kind, .now = now_, .taking = &step.taking});
    }

    bool try_named(Kind kind, Step& step) const {
        for (const PoolId id : pools_) {
            if (try_pool(state_.pools[id], kind, step)) {
                return true;
            }
        }
        return false;
    }

    [[gnu::noinline]] bool try_others(Step& step) const {
        if (try_fallbacks(Kind::draw, step)) {
            return true;
        }
        step.reused_early = true;
        return try_named(Kind::reuse, step) || try_fallbacks(Kind::reuse, step);
    }

    bool try_fallbacks(Kind kind, Step& step) const {
        for (const PoolId id : pools_) {
            PoolEntry& named = state_.pools[id];
            for (PoolEntry* entry = is_open(named) ? named.fallback : nullptr; entry != nullptr;
                 entry = entry->fallback) {
                if (try_pool(*entry, kind, step)) {
                    step.fallback_of = &named;
                    return true;
                }
            }
        }
        return false;
    }

    /// Whether the search, which has failed, would have found a number without quotas.
    [[nodiscard]] bool is_stopped_by_quota() const {
        for (const PoolId id : pools_) {
            PoolEntry& named = state_.pools[id];
            for (PoolEntry* entry = named.serves_draws() ? &named : nullptr; entry != nullptr;
                 entry = entry->fallback) {
                entry->pool.thaw(now_);
                if (entry->serves_draws() && (entry->pool.can_draw() || entry->pool.reusable())) {
                    return true;
                }
            }
        }
        return false;
    }

    HubState& state_;
    std::span<const PoolId> pools_;
    Holder holder_;
    Instant now_;
};

}  // namespace numberpool
