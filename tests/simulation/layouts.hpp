#pragma once

#include <array>
#include <vector>

#include "tests/simulation/referee.hpp"
#include "zone/setting.hpp"

namespace numberhub::simulation {

/// Few numbers, so that one which comes free too soon is soon drawn.
inline constexpr Number highest_number = 40;

struct PoolPlace {
    std::string_view name;
    Number first;
    Number last;
};

inline constexpr PoolPlace statics{"statics", 1, 4};
inline constexpr PoolPlace players{"players", 5, 12};
inline constexpr PoolPlace ammo_a{"ammo-a", 13, 18};
inline constexpr PoolPlace ammo_b{"ammo-b", 19, 24};
inline constexpr PoolPlace shots{"shots", 25, 28};
/// This one shrinks, grows and is removed. What it does not have is `generic`'s.
inline constexpr PoolPlace extra{"extra", 29, 34};

inline constexpr std::array fixed_pools{statics, players, ammo_a, ammo_b, shots};
inline constexpr std::array<std::string_view, 6> draw_pools{"players", "ammo",  "ammo-b",
                                                            "shots",   "extra", "generic"};

/// The table of a zone or a pool, and the cooldowns that it asks for.
struct Plan {
    zone::Setting table;
    std::vector<Ask> cooldowns;
};

/// Makes up the layouts of one zone.
class Planner {
public:
    explicit Planner(World& world) : world_(world), cooldown_(200ms + world.up_to(400ms)) {}

    /// No two are the same.
    [[nodiscard]] Plan whole_zone();
    [[nodiscard]] Plan pool(const PoolPlace& place);
    [[nodiscard]] Ask zone_cooldown(Number first, Number last) const;

private:
    World& world_;
    Milliseconds cooldown_;
    std::int64_t made_ = 0;
};

}  // namespace numberhub::simulation
