#pragma once

#include <memory>
#include <string>
#include <vector>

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
    /// Of a bind, only the number is set.
    Taking taking;
    /// Set for a bind only.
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

    Seq seq;
    Milliseconds downtime{0};
    PoolAccess* access = nullptr;
    std::vector<Step> steps;
    PoolTable pools;
    Registry registry;
};

}  // namespace numberpool
