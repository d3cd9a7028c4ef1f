#include "zone/layout_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <set>
#include <utility>

#include "zone/setting_reader.hpp"

namespace numberhub::zone {
namespace {

using numberpool::generic_pool;
using numberpool::Number;
using numberpool::PoolLayout;

template <typename Part>
using ByName = std::map<std::string, Part, std::less<>>;

/// A layout while it is being merged, before anything is known to fit together.
struct Draft {
    /// Its own list of pools stays empty.
    numberpool::Layout numbers;
    ByName<PoolLayout> pools;
    ByName<GroupLayout> groups;
    ByName<SequenceLayout> sequences;
    /// Where each key was last given, by its path.
    ByName<std::uint32_t> lines;
    /// When each pool was last given. Of two that overlap, the later is at fault.
    ByName<std::size_t> turns;
    std::size_t last_turn = 0;

    [[noreturn]] void fail(const std::string& path, std::string_view cause) const {
        const auto line = lines.find(path);
        throw SettingError(line == lines.end() ? 0 : line->second,
                           fmt::format("{}: {}", path, cause));
    }
};

Number read_number(const SettingReader& setting) {
    return static_cast<Number>(setting.integer(0, std::numeric_limits<Number>::max()));
}

numberpool::Milliseconds read_cooldown(const SettingReader& setting) {
    return numberpool::Milliseconds(setting.integer(0, numberpool::max_cooldown.count()));
}

std::string read_name(const SettingReader& setting) {
    if (!is_name(setting.text())) {
        setting.fail(fmt::format("{} is not a name ({})", in_quotes(setting.text()), name_rule));
    }
    return setting.text();
}

std::vector<numberpool::Range> read_ranges(const SettingReader& setting) {
    std::vector<numberpool::Range> ranges;
    for (const auto& range : setting.items()) {
        const auto ends = range.is_list() ? range.items() : std::vector<SettingReader>{};
        if (ends.size() != 2) {
            range.fail("each range must be a pair [first, last], as in [[1, 100], [500, 500]]");
        }
        ranges.push_back({read_number(ends[0]), read_number(ends[1])});
    }
    return ranges;
}

void add_pool(Draft& draft, const SettingReader& table) {
    PoolLayout pool{.name = std::string(table.key())};
    for (const auto& field : table.entries(
             {"ranges", "selector", "cooldown_ms", "fallback", "when_cooling", "max_per_owner"})) {
        draft.lines[field.path()] = field.line();
        if (field.key() == "ranges") {
            if (pool.name == generic_pool) {
                field.fail("generic is all the numbers in no other pool, so it takes no ranges");
            }
            pool.ranges = read_ranges(field);
        } else if (field.key() == "selector") {
            pool.selector = field.choice<numberpool::Selector>(numberpool::selector_names);
        } else if (field.key() == "cooldown_ms") {
            pool.cooldown = read_cooldown(field);
        } else if (field.key() == "fallback") {
            pool.fallback = read_name(field);
        } else if (field.key() == "when_cooling") {
            pool.when_cooling =
                field.choice<numberpool::WhenCooling>(numberpool::when_cooling_names);
        } else {
            pool.max_per_owner = field.integer(1, max_safe_integer);
        }
    }
    if (pool.ranges.empty() && pool.name != generic_pool) {
        table.fail("needs ranges, with at least one pair [first, last]");
    }
    draft.turns[pool.name] = ++draft.last_turn;
    draft.pools[std::string(table.key())] = std::move(pool);
}

void add_group(Draft& draft, const SettingReader& table) {
    GroupLayout group{.name = std::string(table.key())};
    for (const auto& field : table.entries({"pools", "routing"})) {
        draft.lines[field.path()] = field.line();
        if (field.key() == "pools") {
            for (const auto& member : field.items()) {
                group.pools.push_back(read_name(member));
            }
        } else {
            group.routing = field.choice<Routing>(routing_names);
        }
    }
    if (group.pools.empty()) {
        table.fail("needs pools, with the name of at least one pool");
    }
    draft.groups[std::string(table.key())] = std::move(group);
}

void add_sequence(Draft& draft, const SettingReader& table) {
    SequenceLayout sequence{.name = std::string(table.key())};
    for (const auto& field : table.entries({"start", "max"})) {
        (field.key() == "start" ? sequence.start : sequence.max) =
            field.integer(0, max_safe_integer);
    }
    if (sequence.start > sequence.max) {
        table.fail(fmt::format("start {} is above max {}", sequence.start, sequence.max));
    }
    draft.sequences[std::string(table.key())] = std::move(sequence);
}

void add_each(Draft& draft, const SettingReader& parts, void (*add)(Draft&, const SettingReader&)) {
    for (const auto& part : parts.entries()) {
        if (!is_name(part.key())) {
            part.fail(fmt::format("a name must be {}", name_rule));
        }
        draft.lines[part.path()] = part.line();
        add(draft, part);
    }
}

std::vector<SettingReader> zone_fields(const Setting& table) {
    return SettingReader(table).entries(
        {"template", "min", "max", "restricted", "cooldown_ms", "pools", "groups", "sequences"});
}

void merge(Draft& draft, const std::vector<SettingReader>& fields) {
    for (const auto& field : fields) {
        draft.lines[field.path()] = field.line();
        if (field.key() == "min") {
            draft.numbers.min = read_number(field);
        } else if (field.key() == "max") {
            draft.numbers.max = read_number(field);
            // A fault between the two is reported for min, which may be at its default.
            draft.lines.emplace("min", field.line());
        } else if (field.key() == "restricted") {
            draft.numbers.restricted = read_ranges(field);
        } else if (field.key() == "cooldown_ms") {
            draft.numbers.cooldown = read_cooldown(field);
        } else if (field.key() == "pools") {
            add_each(draft, field, add_pool);
        } else if (field.key() == "groups") {
            add_each(draft, field, add_group);
        } else if (field.key() == "sequences") {
            add_each(draft, field, add_sequence);
        }
    }
}

void merge_template(Draft& draft, const SettingReader& name, const Templates& templates) {
    const auto found = templates.find(name.text());
    if (found == templates.end()) {
        name.fail(fmt::format("there is no template {}", in_quotes(name.text())));
    }
    const auto fields = zone_fields(found->second);
    if (const auto nested = std::ranges::find(fields, "template", &SettingReader::key);
        nested != fields.end()) {
        nested->fail("a template cannot be based on another");
    }
    merge(draft, fields);
}

void check_group(const Draft& draft, const GroupLayout& group) {
    if (draft.pools.contains(group.name)) {
        draft.fail("groups." + group.name, "a pool has the same name");
    }
    const auto path = fmt::format("groups.{}.pools", group.name);
    std::set<std::string_view> seen;
    for (const auto& member : group.pools) {
        const auto pool = draft.pools.find(member);
        if (pool == draft.pools.end()) {
            draft.fail(path, draft.groups.contains(member)
                                 ? fmt::format("{} is a group, and members must be pools", member)
                                 : fmt::format("there is no pool {}", member));
        }
        if (pool->second.selector == numberpool::Selector::specific) {
            draft.fail(path, fmt::format("pool {} is specific, so it has nothing to draw", member));
        }
        if (!seen.insert(member).second) {
            draft.fail(path, fmt::format("pool {} is listed twice", member));
        }
    }
}

ZoneLayout finish(Draft draft) {
    draft.pools.emplace(generic_pool, PoolLayout{.name = std::string(generic_pool)});
    ZoneLayout layout{.numbers = draft.numbers};
    for (const auto& [name, pool] : draft.pools) {
        if (draft.groups.contains(pool.fallback) && !draft.pools.contains(pool.fallback)) {
            draft.fail(fmt::format("pools.{}.fallback", name),
                       fmt::format("{} is a group, and a fallback must be a pool", pool.fallback));
        }
        layout.numbers.pools.push_back(pool);
    }
    std::ranges::stable_sort(layout.numbers.pools, {},
                             [&](const PoolLayout& pool) { return draft.turns[pool.name]; });
    if (const auto fault = numberpool::find_fault(layout.numbers)) {
        draft.fail(
            fault->pool.empty() ? fault->key : fmt::format("pools.{}.{}", fault->pool, fault->key),
            fault->message);
    }
    layout.numbers = numberpool::normalised(std::move(layout.numbers));
    for (const auto& [name, group] : draft.groups) {
        check_group(draft, group);
        layout.groups.push_back(group);
    }
    for (const auto& [name, sequence] : draft.sequences) {
        layout.sequences.push_back(sequence);
    }
    return layout;
}

template <typename Part>
ByName<Part> by_name(const std::vector<Part>& parts) {
    ByName<Part> named;
    for (const auto& part : parts) {
        named.emplace(part.name, part);
    }
    return named;
}

Draft reopen(ZoneLayout layout) {
    Draft draft{.pools = by_name(std::exchange(layout.numbers.pools, {})),
                .groups = by_name(layout.groups),
                .sequences = by_name(layout.sequences)};
    draft.numbers = std::move(layout.numbers);
    return draft;
}

bool is_letter_or_digit(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9');
}

}  // namespace

bool is_name(std::string_view text) {
    return !text.empty() && text.size() <= 64 && is_letter_or_digit(text.front()) &&
           std::ranges::all_of(text, [](char c) {
               return is_letter_or_digit(c) || c == '_' || c == '-' || c == '.';
           });
}

ZoneLayout read_zone(const Setting& table, const Templates& templates) {
    Draft draft;
    const auto fields = zone_fields(table);
    if (const auto name = std::ranges::find(fields, "template", &SettingReader::key);
        name != fields.end()) {
        merge_template(draft, *name, templates);
    }
    merge(draft, fields);
    return finish(std::move(draft));
}

ZoneLayout with_pool(ZoneLayout layout, std::string_view name, const Setting& table) {
    Draft draft = reopen(std::move(layout));
    const Setting pools{Setting::Table{{std::string(name), table}}};
    add_each(draft, SettingReader(pools, "pools"), add_pool);
    return finish(std::move(draft));
}

ZoneLayout without_pool(ZoneLayout layout, std::string_view name) {
    Draft draft = reopen(std::move(layout));
    const auto path = fmt::format("pools.{}", name);
    if (name == generic_pool) {
        draft.fail(path, "generic cannot be removed");
    }
    for (const auto& [other, pool] : draft.pools) {
        if (pool.fallback == name) {
            draft.fail(path, fmt::format("it is the fallback of pool {}", other));
        }
    }
    for (const auto& [other, group] : draft.groups) {
        if (std::ranges::find(group.pools, name) != group.pools.end()) {
            draft.fail(path, fmt::format("it is a member of group {}", other));
        }
    }
    draft.pools.erase(std::string(name));
    return finish(std::move(draft));
}

}  // namespace numberhub::zone
