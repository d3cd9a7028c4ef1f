#pragma once

#include <memory>
#include <string>
#include <vector>

#include "numberpool/doubts.hpp"
#include "numberpool/hub.hpp"
#include "numberpool/pool_table.hpp"
#include "numberpool/registry.hpp"

namespace numberpool {

/// A draw, claim or bind that is not committed yet.
struct Step {
    PoolEntry* entry = nullptr;
    /// The pool that was named, if `entry` served as its fallback.
    PoolEntry* fallback_of = nullptr;
    bool reused_early = false;
    bool is_bind = false;
    /// Of a bind, only the number is set.
    Taking taking;
    /// Set for a bind that gave a tag.
    std::unique_ptr<std::string> tag_before;
};

struct HubState {
    HubState(const Layout& layout, std::uint64_t seed, Seq first_seq)
        : seq(first_seq), pools(seed, first_seq) {
        pools.set_layout(layout);
    }

    [[nodiscard]] Milliseconds stamp(Instant now) const {
        return std::chrono::floor<Milliseconds>(now.time_since_epoch()) + downtime;
    }

    /// Returns whether the request was granted.
    bool send(PoolEntry& entry, PoolRequest&& request) const {
        if (access != nullptr) {
            access->send(entry.id, request);
        } else {
            serve(entry.pool, request);
        }
        return request.granted;
    }

    [[nodiscard]] bool is_at_quota(const PoolEntry& entry, Holder holder) const {
        // The holder's total is cheaper to look up than its share of the pool.
        return entry.quota && holder != Holder::nobody &&
               registry.count_of(holder) >= *entry.quota &&
               registry.count_of(holder, entry.pool.numbers().ranges()) >= *entry.quota;
    }

    Seq seq;
    Milliseconds downtime{0};
    PoolAccess* access = nullptr;
    std::vector<Step> steps;
    PoolTable pools;
    Registry registry;
    Doubts doubts;
};

}  // namespace numberpool
