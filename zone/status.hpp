#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace numberhub::zone {

struct PoolStatus {
    std::string name;
    std::uint64_t size = 0;
    std::uint64_t registered = 0;
    std::uint64_t reserved = 0;
    std::uint64_t cooling = 0;
    std::uint64_t free = 0;
    std::uint64_t waiting = 0;
    bool suspended = false;

    // These count from when the zone was loaded.
    /// The most numbers held at once.
    std::uint64_t high_water = 0;
    /// Requests for this pool that were refused as exhausted.
    std::uint64_t exhausted = 0;
    /// Draws for this pool that its fallback served.
    std::uint64_t fallbacks = 0;
    /// Numbers drawn before their cooldown had passed.
    std::uint64_t reused_early = 0;
};

struct GroupStatus {
    std::string name;
    std::vector<std::string> pools;
    std::string routing;
};

struct LeaseStatus {
    std::string owner;
    std::uint64_t ttl_ms = 0;
    std::uint64_t expires_in_ms = 0;
    std::uint64_t held = 0;
};

struct SequenceStatus {
    std::string name;
    std::uint64_t next = 0;
    /// How many values are left.
    std::uint64_t headroom = 0;
};

/// A zone's figures, for the `zone` and `zones` operations and for metrics.
struct ZoneStatus {
    std::string name;
    /// False while the zone is being rebuilt from its journal. Then only the name is filled in.
    bool available = true;
    std::uint64_t seq = 0;
    std::uint32_t min = 0;
    std::uint32_t max = 0;
    std::vector<PoolStatus> pools;
    std::vector<GroupStatus> groups;
    std::vector<SequenceStatus> sequences;
    /// Filled in by the `zone` operation only.
    std::vector<LeaseStatus> leases;
    std::uint64_t lease_count = 0;
    std::uint64_t watchers = 0;

    // These count from when the zone was loaded.
    std::uint64_t leases_expired = 0;
    std::uint64_t leases_taken_over = 0;
    std::uint64_t numbers_swept = 0;
};

struct NodeStatus {
    std::string name;
    std::string address;
    /// False while it starts or stops.
    bool wants_zones = false;
    std::vector<std::string> zones;
};

/// All empty for a server that runs alone.
struct ClusterStatus {
    /// The node that answers.
    std::string node;
    std::vector<NodeStatus> nodes;
    std::vector<std::string> ownerless_zones;
};

}  // namespace numberhub::zone
