#include "zone/change.hpp"
#include "zone/layout_bytes.hpp"
#include "zone/layout_reader.hpp"
#include "zone/operations.hpp"

namespace numberhub::zone {
namespace {

/// How many stranded numbers a refusal lists, and how many of them its message names.
constexpr std::size_t stranded_listed = 1000;
constexpr std::size_t stranded_named = 20;

Refusal stranding(Zone& zone, std::span<const Number> stranded) {
    Refusal refusal = refuse(Error::in_use,
                             "the new layout of zone '{}' would leave held numbers outside their "
                             "pools:",
                             zone.name);
    for (const Number number : stranded) {
        if (const auto named = refusal.conflicts.size(); named < stranded_named) {
            refusal.message += fmt::format("{} {} (of '{}')", named > 0 ? "," : "", number,
                                           zone.pool_name(*zone.numbers().pool_of(number)));
        } else if (named == stranded_named) {
            refusal.message += " and more";
        }
        refusal.conflicts.push_back(
            {Error::in_use, std::string{zone.numbers().find(number)->object}, number});
    }
    return refusal;
}

/// With `is_counted`, the zone is known to be within the limit on zones.
std::optional<Refusal> check_layout(Zone& zone, const ZoneLayout& layout, bool is_counted = false) {
    const Limits& limits = zone.environment.limits;
    // `generic` is always there, and does not count.
    if (layout.numbers.pools.size() - 1 + layout.groups.size() > limits.pools) {
        return refuse(Error::too_large, "zone '{}' may have at most {} pools and groups", zone.name,
                      limits.pools);
    }
    if (!zone.state.exists()) {
        if (!is_counted && *zone.environment.zone_count >= limits.zones) {
            return too_many_zones(limits.zones);
        }
        return std::nullopt;
    }
    const auto stranded = zone.numbers().stranded_by(layout.numbers, stranded_listed);
    if (!stranded.empty()) {
        return stranding(zone, stranded);
    }
    return std::nullopt;
}

bool has_layout(const Zone& zone, const ZoneLayout& layout) {
    return zone.state.exists() && zone.state.layout == layout;
}

template <typename Reader>
Outcome reshape(Zone& zone, Cause cause, const Reader& read) {
    ZoneLayout layout;
    try {
        layout = read();
    } catch (const SettingError& error) {
        return Refusal{Error::bad_request, error.what()};
    }
    if (has_layout(zone, layout)) {
        return Done{};
    }
    if (cause == Cause::zone_created && zone.state.exists()) {
        return refuse(Error::in_use, "zone '{}' exists, with another layout", zone.name);
    }
    if (auto refusal = check_layout(zone, layout)) {
        return std::move(*refusal);
    }
    Change change{zone};
    change.set_layout(layout);
    change.finish(cause);
    return Done{};
}

Outcome resume_all(Zone& zone, bool force) {
    if (auto refusal = force ? std::nullopt : check_restore_is_over(zone)) {
        refusal->message += "; 'force' resumes all its pools nevertheless";
        return std::move(*refusal);
    }
    Change change{zone};
    for (std::uint32_t pool = 0; pool < zone.state.layout.numbers.pools.size(); ++pool) {
        change.set_suspended(PoolId{pool}, false);
    }
    change.finish(Cause::pool_resumed);
    return Done{};
}

const Setting& table_of(const Request& request) {
    static const Setting empty;
    return request.settings != nullptr ? *request.settings : empty;
}

}  // namespace

Outcome create_zone(Zone& zone, const Request& request) {
    return reshape(zone, Cause::zone_created,
                   [&] { return read_zone(table_of(request), *zone.environment.templates); });
}

Outcome delete_zone(Zone& zone, const Request& request) {
    if (const auto held = zone.numbers().held(); held > 0 && !request.force) {
        return refuse(Error::in_use, "zone '{}' holds {} numbers; 'force' deletes it all the same",
                      zone.name, held);
    }
    zone.waiters.end_all(no_such_zone(zone.name));
    Change{zone}.finish_by_deleting();
    return Done{};
}

Outcome configure(Zone& zone, const Request& request) {
    zone.awaits_layout = false;
    if (request.stage == Stage::abandon) {
        return Done{};
    }
    const bool is_from_file = request.layout != nullptr;
    const ZoneLayout layout = is_from_file ? *request.layout : read_zone({}, {});
    const std::uint64_t digest = is_from_file ? digest_of(layout) : 0;
    if (is_from_file ? digest == zone.state.file_digest : zone.state.exists()) {
        return Done{};
    }
    const bool is_new_layout = !has_layout(zone, layout);
    // The service counts all of a file's new zones at once.
    if (auto refusal = is_new_layout ? check_layout(zone, layout, is_from_file) : std::nullopt) {
        return std::move(*refusal);
    }
    if (request.stage == Stage::prepare) {
        if (!zone.state.exists()) {
            return no_such_zone(zone.name);
        }
        zone.awaits_layout = is_new_layout;
        return Done{};
    }
    // A zone that the file brings into being has had no change yet, so its first is number 1.
    const bool is_birth = !zone.state.exists() && zone.state.seq == 0;
    Change change{zone};
    change.set_file_digest(digest);
    if (request.ttl_ms && !zone.state.exists()) {
        change.set_restored_until(zone.state.now + Milliseconds{*request.ttl_ms} +
                                  layout.longest_cooldown());
    }
    if (is_new_layout) {
        change.set_layout(layout);
    }
    if (is_new_layout && !is_birth) {
        change.finish(Cause::zone_configured);
    } else {
        change.finish_quietly();
    }
    return Done{};
}

Outcome set_pool(Zone& zone, const Request& request) {
    if (request.pool.empty()) {
        return refuse(Error::bad_request, "set_pool needs a 'pool'");
    }
    return reshape(zone, Cause::pool_set,
                   [&] { return with_pool(zone.state.layout, request.pool, table_of(request)); });
}

Outcome remove_pool(Zone& zone, const Asked& asked) {
    if (asked.target == nullptr) {
        return refuse(Error::bad_request, "remove_pool needs a 'pool'");
    }
    if (asked.target->is_group()) {
        return refuse(Error::bad_request, "'{}' is a group, not a pool", asked.target->name);
    }
    return reshape(zone, Cause::pool_removed,
                   [&] { return without_pool(zone.state.layout, asked.request.pool); });
}

Outcome set_suspended(Zone& zone, const Asked& asked, bool suspended) {
    if (asked.target == nullptr) {
        return suspended ? refuse(Error::bad_request, "suspend needs a 'pool'")
                         : resume_all(zone, asked.request.force);
    }
    Change change{zone};
    for (const PoolId pool : asked.target->pools) {
        change.set_suspended(pool, suspended);
    }
    change.finish(suspended ? Cause::pool_suspended : Cause::pool_resumed);
    return Done{};
}

}  // namespace numberhub::zone
