#include <algorithm>

#include "zone/operations.hpp"

namespace numberhub::zone {
namespace {

using numberpool::Holding;

constexpr std::uint64_t default_page_size = 1000;

std::uint64_t count_of(Milliseconds time) {
    return static_cast<std::uint64_t>(std::max(time, Milliseconds{0}).count());
}

Entry entry_of(Zone& zone, const Holding& holding) {
    return {.state = holding.object.empty() ? State::reserved : State::registered,
            .number = holding.number,
            .pool = zone.pool_name(*zone.numbers().pool_of(holding.number)),
            .since = holding.since,
            .age_ms = count_of(zone.numbers().stamp(zone.state.now) - holding.stamp),
            .object = std::string{holding.object},
            .owner = std::string{zone.owner_name(holding.holder)},
            .tag = std::string{holding.tag}};
}

PoolStatus pool_status(Zone& zone, PoolId pool) {
    const auto counts = zone.numbers().counts(pool, zone.state.now);
    return {.name = zone.pool_name(pool),
            .size = counts.size,
            .registered = counts.registered,
            .reserved = counts.reserved,
            .cooling = counts.cooling,
            .free = counts.free,
            .waiting = zone.pools.waiting_for(pool),
            .suspended = zone.numbers().is_suspended(pool),
            .high_water = counts.high_water,
            .exhausted = zone.pools.times_exhausted(pool),
            .fallbacks = counts.fallbacks,
            .reused_early = counts.reused_early};
}

}  // namespace

Outcome lookup(Zone& zone, const Request& request) {
    if (request.object.empty() != request.number.has_value()) {
        return refuse(Error::bad_request, "lookup takes either 'object' or 'number'");
    }
    if (!request.number) {
        const auto holding = zone.numbers().find(numberpool::Key{request.object});
        if (!holding) {
            return not_registered(zone.name, request.object);
        }
        Entry entry = entry_of(zone, *holding);
        if (request.op == Op::find) {
            entry.zone = zone.name;
        }
        return entry;
    }
    if (auto refusal = check_number(zone, *request.number, nullptr)) {
        return std::move(*refusal);
    }
    const auto number = static_cast<Number>(*request.number);
    if (const auto holding = zone.numbers().find(number)) {
        return entry_of(zone, *holding);
    }
    const bool is_cooling = zone.numbers().find_cooling(number, zone.state.now).has_value();
    return Entry{.state = is_cooling ? State::cooling : State::free,
                 .number = number,
                 .pool = zone.pool_name(*zone.numbers().pool_of(number))};
}

void select(Zone& zone, const Asked& asked, Number first,
            const std::function<bool(const Holding&)>& visit) {
    const Request& request = asked.request;
    numberpool::Filter filter{.tag = request.tag};
    if (!request.owner.empty()) {
        const Lease* lease = zone.state.leases.of_owner(request.owner);
        if (lease == nullptr) {
            return;
        }
        filter.holder = lease->holder;
    }
    if (request.older_than_ms) {
        filter.latest_stamp =
            zone.numbers().stamp(zone.state.now) - Milliseconds{*request.older_than_ms};
    }
    if (asked.target == nullptr) {
        return zone.numbers().select(filter, first, visit);
    }
    for (const PoolId pool : asked.target->pools) {
        filter.pool = pool;
        zone.numbers().select(filter, first, visit);
    }
}

Outcome list(Zone& zone, const Asked& asked) {
    const Request& request = asked.request;
    const std::uint64_t most = zone.environment.limits.items;
    const std::uint64_t limit = request.limit.value_or(std::min(default_page_size, most));
    if (limit == 0) {
        return refuse(Error::bad_request, "'limit' must be at least 1");
    }
    if (limit > most) {
        return refuse(Error::too_large, "'limit' must be at most {}", most);
    }
    if (request.cursor > UINT32_MAX) {
        return refuse(Error::bad_request, "'cursor' is not one that list gave");
    }
    // A group's pools come one after another, so a heap keeps the lowest. The one beyond the page
    // tells where the next starts.
    const auto is_lower = [](const Holding& one, const Holding& other) {
        return one.number < other.number;
    };
    std::vector<Holding> lowest;
    const auto first = static_cast<Number>(request.cursor.value_or(0));
    select(zone, asked, first, [&](const Holding& holding) {
        if (lowest.size() > limit) {
            if (is_lower(lowest.front(), holding)) {
                return false;
            }
            std::pop_heap(lowest.begin(), lowest.end(), is_lower);
            lowest.pop_back();
        }
        lowest.push_back(holding);
        std::push_heap(lowest.begin(), lowest.end(), is_lower);
        return true;
    });
    std::sort_heap(lowest.begin(), lowest.end(), is_lower);
    Page page;
    if (lowest.size() > limit) {
        page.cursor = lowest.back().number;
        lowest.pop_back();
    }
    page.entries.reserve(lowest.size());
    for (const Holding& holding : lowest) {
        page.entries.push_back(entry_of(zone, holding));
    }
    return page;
}

ZoneStatus status_of(Zone& zone, bool with_leases) {
    const ZoneState& state = zone.state;
    ZoneStatus status{.name = std::string{zone.name},
                      .seq = state.seq,
                      .min = state.layout.numbers.min,
                      .max = state.layout.numbers.max,
                      .lease_count = state.leases.size(),
                      .leases_expired = zone.leases_expired,
                      .leases_taken_over = zone.leases_taken_over,
                      .numbers_swept = zone.numbers_swept};
    status.pools.reserve(state.layout.numbers.pools.size());
    for (std::uint32_t pool = 0; pool < state.layout.numbers.pools.size(); ++pool) {
        status.pools.push_back(pool_status(zone, PoolId{pool}));
    }
    for (const GroupLayout& group : state.layout.groups) {
        const auto routing = routing_names.at(static_cast<std::size_t>(group.routing));
        status.groups.push_back({group.name, group.pools, std::string{routing}});
    }
    for (const SequenceLayout& sequence : state.layout.sequences) {
        const std::uint64_t next = state.sequences.at(sequence.name);
        status.sequences.push_back(
            {sequence.name, std::min(next, max_safe_integer), sequence.left_from(next)});
    }
    if (with_leases) {
        for (const auto& [owner, lease] : state.leases.by_owner()) {
            const auto left = std::chrono::ceil<Milliseconds>(lease->deadline - state.now);
            status.leases.push_back({lease->owner, count_of(lease->ttl), count_of(left),
                                     zone.numbers().held_by(lease->holder)});
        }
    }
    return status;
}

}  // namespace numberhub::zone
