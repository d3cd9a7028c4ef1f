#include "server/layout_report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "server/configuration.hpp"

namespace numberhub::server {
namespace {

using numberpool::Range;

std::string describe(const std::vector<Range>& ranges) {
    std::string text;
    for (const Range range : ranges) {
        text += fmt::format("{}{}..{}", text.empty() ? "" : " ", range.first, range.last);
    }
    return text.empty() ? "none" : text;
}

std::string describe_tuning(const numberpool::PoolLayout& pool) {
    std::string text;
    if (!pool.fallback.empty()) {
        text += ", fallback " + pool.fallback;
    }
    if (pool.cooldown) {
        text += fmt::format(", cooldown {} ms", pool.cooldown->count());
    }
    if (pool.when_cooling != numberpool::WhenCooling::refuse) {
        text += fmt::format(
            ", {}", numberpool::when_cooling_names.at(static_cast<std::size_t>(pool.when_cooling)));
    }
    if (pool.max_per_owner) {
        text += fmt::format(", at most {} per owner", *pool.max_per_owner);
    }
    return text;
}

std::string describe_pools(const numberpool::Layout& layout) {
    const auto usable = numberpool::usable_ranges(layout);
    std::size_t width = 0;
    for (const auto& pool : layout.pools) {
        width = std::max(width, pool.name.size());
    }
    std::string text;
    std::uint64_t named = 0;
    std::uint64_t generic = 0;
    for (std::size_t index = 0; index < usable.size(); ++index) {
        const auto& pool = layout.pools[index];
        const auto size =
            std::accumulate(usable[index].begin(), usable[index].end(), std::uint64_t{0},
                            [](std::uint64_t sum, Range range) { return sum + range.size(); });
        (pool.name == numberpool::generic_pool ? generic : named) += size;
        text += fmt::format("  pool {:<{}} {:>10}  {:<9}  {}{}\n", pool.name, width, size,
                            numberpool::selector_names.at(static_cast<std::size_t>(pool.selector)),
                            describe(usable[index]), describe_tuning(pool));
    }
    return text + fmt::format("  named pools: {}, with {} numbers; generic: {}\n",
                              layout.pools.size() - 1, named, generic);
}

std::string describe(const zone::ZoneLayout& layout) {
    const auto& numbers = layout.numbers;
    std::string text =
        fmt::format("{}..{}, cooldown {} ms\n", numbers.min, numbers.max, numbers.cooldown.count());
    if (!numbers.restricted.empty()) {
        text += fmt::format("  restricted {}\n", describe(numbers.restricted));
    }
    text += describe_pools(numbers);
    for (const auto& group : layout.groups) {
        text += fmt::format("  group {}: {} over {}\n", group.name,
                            zone::routing_names.at(static_cast<std::size_t>(group.routing)),
                            fmt::join(group.pools, ", "));
    }
    for (const auto& sequence : layout.sequences) {
        text += fmt::format("  sequence {}: {}..{}\n", sequence.name, sequence.start, sequence.max);
    }
    return text;
}

std::string describe_template(const std::string& name, const zone::Templates& templates) {
    try {
        return describe(layout_of_template(name, templates));
    } catch (const zone::SettingError& error) {
        return fmt::format("only for zones that complete it ({})\n", error.what());
    }
}

}  // namespace

std::string report_layouts(const zone::Catalogue& catalogue) {
    std::string text;
    for (const auto& [name, table] : catalogue.templates) {
        text +=
            fmt::format("template {}: {}\n", name, describe_template(name, catalogue.templates));
    }
    for (const auto& [name, layout] : catalogue.zones) {
        text += fmt::format("zone {}: {}\n", name, describe(layout));
    }
    return text + fmt::format("The file is valid. Templates: {}. Zones: {}.\n",
                              catalogue.templates.size(), catalogue.zones.size());
}

}  // namespace numberhub::server
