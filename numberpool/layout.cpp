#include "numberpool/layout.hpp"

#include <algorithm>
#include <cstddef>
#include <map>
#include <utility>

namespace numberpool {
namespace {

using Fault = std::optional<LayoutFault>;

std::string describe(Range range) {
    return std::to_string(range.first) + ".." + std::to_string(range.last);
}

/// The end of a sentence about the first range that is wrong, if one is.
std::optional<std::string> range_fault(const std::vector<Range>& ranges, Range bounds) {
    for (const Range range : ranges) {
        if (range.first > range.last) {
            return "range " + describe(range) + " ends before it starts";
        }
        if (range.first < bounds.first || range.last > bounds.last) {
            return "range " + describe(range) + " is not within the zone's " + describe(bounds);
        }
    }
    return std::nullopt;
}

std::optional<std::string> cooldown_fault(Milliseconds cooldown) {
    if (cooldown >= Milliseconds{0} && cooldown <= max_cooldown) {
        return std::nullopt;
    }
    return "cooldown_ms is " + std::to_string(cooldown.count()) + ", but must be from 0 to " +
           std::to_string(max_cooldown.count());
}

Fault pool_fault(const PoolLayout& pool, Range bounds) {
    const auto fault = [&](const char* key, const std::string& cause) {
        return LayoutFault{pool.name, key, "in pool " + pool.name + ", " + cause};
    };
    if (pool.name == generic_pool && !pool.ranges.empty()) {
        return fault("ranges", "ranges cannot be set: it has the numbers that no other pool has");
    }
    if (pool.name != generic_pool && pool.ranges.empty()) {
        return fault("ranges", "ranges must list at least one range");
    }
    if (const auto cause = range_fault(pool.ranges, bounds)) {
        return fault("ranges", *cause);
    }
    if (const auto cause = cooldown_fault(pool.cooldown.value_or(Milliseconds{0}))) {
        return fault("cooldown_ms", *cause);
    }
    return std::nullopt;
}

Fault overlap_fault(const std::vector<PoolLayout>& pools) {
    std::vector<std::pair<Range, std::size_t>> ranges;
    for (std::size_t index = 0; index < pools.size(); ++index) {
        for (const Range range : pools[index].ranges) {
            ranges.emplace_back(range, index);
        }
    }
    std::sort(ranges.begin(), ranges.end());
    const auto overlap = std::adjacent_find(
        ranges.begin(), ranges.end(),
        [](const auto& lower, const auto& upper) { return upper.first.first <= lower.first.last; });
    if (overlap == ranges.end()) {
        return std::nullopt;
    }
    const auto& [lower, lower_pool] = overlap[0];
    const auto& [upper, upper_pool] = overlap[1];
    const std::string& name = pools[upper_pool].name;
    const std::string shared = describe({upper.first, std::min(lower.last, upper.last)});
    return LayoutFault{
        pools[std::max(lower_pool, upper_pool)].name, "ranges",
        lower_pool == upper_pool
            ? "two ranges of pool " + name + " overlap in " + shared
            : "pools " + pools[lower_pool].name + " and " + name + " overlap in " + shared};
}

/// `fallbacks` has every pool's name, with that of its fallback.
Fault fallback_fault(std::map<std::string_view, std::string_view> fallbacks) {
    for (const auto& [name, fallback] : fallbacks) {
        if (!fallback.empty() && !fallbacks.contains(fallback)) {
            return LayoutFault{std::string{name}, "fallback",
                               "pool " + std::string{name} + " has the fallback " +
                                   std::string{fallback} + ", but there is no such pool"};
        }
    }
    for (const auto& entry : fallbacks) {
        std::vector<std::string_view> chain{entry.first};
        while (!fallbacks[chain.back()].empty() && chain.size() <= fallbacks.size()) {
            chain.push_back(fallbacks[chain.back()]);
        }
        if (chain.size() > fallbacks.size()) {
            const std::string_view start = chain.back();
            std::string loop{start};
            for (auto name = fallbacks[start]; name != start; name = fallbacks[name]) {
                loop.append(" -> ").append(name);
            }
            return LayoutFault{std::string{start}, "fallback",
                               "the fallbacks form a loop: " + loop.append(" -> ").append(start)};
        }
        // Cutting a chain that is known to end keeps later walks short.
        for (const std::string_view name : chain) {
            fallbacks[name] = {};
        }
    }
    return std::nullopt;
}

std::vector<Range> joined(std::vector<Range> ranges) {
    std::sort(ranges.begin(), ranges.end());
    std::vector<Range> result;
    for (const Range range : ranges) {
        if (!result.empty() && range.first <= std::uint64_t{result.back().last} + 1) {
            result.back().last = std::max(result.back().last, range.last);
        } else {
            result.push_back(range);
        }
    }
    return result;
}

}  // namespace

std::optional<LayoutFault> find_fault(const Layout& layout) {
    if (layout.min > layout.max) {
        return LayoutFault{"", "min",
                           "min is " + std::to_string(layout.min) + ", which is above max, " +
                               std::to_string(layout.max)};
    }
    const Range bounds{layout.min, layout.max};
    if (const auto cause = range_fault(layout.restricted, bounds)) {
        return LayoutFault{"", "restricted", "the restricted " + *cause};
    }
    if (const auto cause = cooldown_fault(layout.cooldown)) {
        return LayoutFault{"", "cooldown_ms", *cause};
    }
    std::map<std::string_view, std::string_view> fallbacks;
    for (const PoolLayout& pool : layout.pools) {
        if (!fallbacks.emplace(pool.name, pool.fallback).second) {
            return LayoutFault{pool.name, "ranges", "pool " + pool.name + " is defined twice"};
        }
        if (auto fault = pool_fault(pool, bounds)) {
            return fault;
        }
    }
    if (auto fault = overlap_fault(layout.pools)) {
        return fault;
    }
    fallbacks.emplace(generic_pool, std::string_view{});
    return fallback_fault(std::move(fallbacks));
}

Layout normalised(Layout layout) {
    auto& pools = layout.pools;
    if (std::none_of(pools.begin(), pools.end(),
                     [](const PoolLayout& pool) { return pool.name == generic_pool; })) {
        pools.push_back({.name = std::string{generic_pool}});
    }
    std::sort(pools.begin(), pools.end(), [](const PoolLayout& left, const PoolLayout& right) {
        return left.name < right.name;
    });
    for (PoolLayout& pool : pools) {
        pool.ranges = joined(std::move(pool.ranges));
    }
    layout.restricted = joined(std::move(layout.restricted));
    return layout;
}

std::vector<Range> without(const std::vector<Range>& ranges, const std::vector<Range>& holes) {
    std::vector<Range> result;
    for (const Range range : ranges) {
        std::uint64_t first = range.first;
        auto hole = std::partition_point(holes.begin(), holes.end(),
                                         [&](Range other) { return other.last < range.first; });
        for (; hole != holes.end() && hole->first <= range.last; ++hole) {
            if (hole->first > first) {
                result.push_back({static_cast<Number>(first), hole->first - 1});
            }
            first = std::uint64_t{hole->last} + 1;
        }
        if (first <= range.last) {
            result.push_back({static_cast<Number>(first), range.last});
        }
    }
    return result;
}

std::vector<std::vector<Range>> usable_ranges(const Layout& layout) {
    std::vector<Range> assigned;
    for (const PoolLayout& pool : layout.pools) {
        assigned.insert(assigned.end(), pool.ranges.begin(), pool.ranges.end());
    }
    const auto unassigned = without({{layout.min, layout.max}}, joined(std::move(assigned)));
    std::vector<std::vector<Range>> result;
    result.reserve(layout.pools.size());
    for (const PoolLayout& pool : layout.pools) {
        result.push_back(
            without(pool.name == generic_pool ? unassigned : pool.ranges, layout.restricted));
    }
    return result;
}

}  // namespace numberpool
