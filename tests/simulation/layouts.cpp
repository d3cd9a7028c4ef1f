#include "tests/simulation/layouts.hpp"

#include "zone/layout.hpp"

namespace numberhub::simulation {
namespace {

using zone::Setting;
using List = Setting::List;
using Table = Setting::Table;

constexpr std::array selectors{"next-free", "lowest", "random", "shuffled", "in-order"};

Setting text(std::string_view value) {
    return {std::string{value}};
}

Setting integer(std::int64_t value) {
    return {value};
}

Setting table_of(std::string key, Setting value) {
    return {Table{{std::move(key), std::move(value)}}};
}

}  // namespace

Plan Planner::whole_zone() {
    Plan plan{.cooldowns = {zone_cooldown(extra.last + 1, highest_number)}};
    Table pools;
    for (const PoolPlace& place : {statics, players, ammo_a, ammo_b, shots, extra}) {
        Plan one = pool(place);
        pools.push_back({std::string{place.name}, std::move(one.table)});
        plan.cooldowns.append_range(one.cooldowns);
    }
    const Table ammo{{"pools", {List{text(ammo_a.name), text(ammo_b.name)}}},
                     {"routing", text(world_.any_of(zone::routing_names))}};
    // A reload skips a layout that it has applied before, so each gets a limit of its own.
    const auto limit = static_cast<std::int64_t>(zone::max_safe_integer) - ++made_;
    plan.table.value = Table{{"max", integer(highest_number)},
                             {"cooldown_ms", integer(cooldown_.count())},
                             {"pools", {std::move(pools)}},
                             {"groups", table_of("ammo", {ammo})},
                             {"sequences", table_of("item", table_of("max", integer(limit)))}};
    return plan;
}

Plan Planner::pool(const PoolPlace& place) {
    const Number last = place.name == extra.name && world_.one_in(2) ? place.first + 2 : place.last;
    const Setting range{List{integer(place.first), integer(last)}};
    Table table{
        {"ranges", {List(1, range)}},
        {"selector", text(place.name == statics.name ? "specific" : world_.any_of(selectors))}};
    Ask cooldown = zone_cooldown(place.first, last);
    if (world_.one_in(3)) {
        cooldown.cooldown = 50ms + world_.up_to(850ms);
        table.push_back({"cooldown_ms", integer(cooldown.cooldown.count())});
    }
    if (place.name == shots.name && !world_.one_in(4)) {
        cooldown.cooldown = 0ms;
        table.push_back({"when_cooling", text("reuse-oldest")});
    }
    if (place.name == players.name) {
        table.push_back({"fallback", text("generic")});
        if (world_.one_in(3)) {
            table.push_back({"max_per_owner", integer(3)});
        }
    }
    return {{std::move(table)}, {cooldown, zone_cooldown(last + 1, place.last)}};
}

Ask Planner::zone_cooldown(Number first, Number last) const {
    return {.kind = Ask::Kind::cooldown, .first = first, .last = last, .cooldown = cooldown_};
}

}  // namespace numberhub::simulation
