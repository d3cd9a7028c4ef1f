// The methods of NumberPoolHub that neither take nor release a number.

#include <algorithm>
#include <limits>

#include "numberpool/hub.hpp"
#include "numberpool/hub_state.hpp"

namespace numberpool {
namespace {

std::optional<Holding> describe(const Registry& registry, const Record* record) {
    return record != nullptr ? std::optional{registry.describe(*record)} : std::nullopt;
}

std::optional<Instant> unless_never(Instant instant) {
    return instant == Instant::max() ? std::nullopt : std::optional{instant};
}

}  // namespace

Seq NumberPoolHub::seq() const {
    return state_->seq;
}

std::optional<Holding> NumberPoolHub::find(const Key& key) const {
    return describe(state_->registry, state_->registry.find(key));
}

std::optional<Holding> NumberPoolHub::find(Number number) const {
    return describe(state_->registry, state_->registry.find(number));
}

void NumberPoolHub::prefetch(std::span<const Key> keys) const {
    state_->registry.prefetch(keys);
}

void NumberPoolHub::prefetch(std::span<const Number> numbers) const {
    state_->registry.prefetch(numbers);
}

std::optional<Cooling> NumberPoolHub::find_cooling(Number number, Instant now) const {
    return state_->pools.find_cooling(number, now);
}

std::optional<Doubt> NumberPoolHub::find_doubt(Number number, Instant now) const {
    if (state_->doubts.empty()) {
        return std::nullopt;
    }
    state_->doubts.drop_ended(now);
    return state_->doubts.find(number);
}

void NumberPoolHub::select(const Filter& filter, Number first,
                           const std::function<bool(const Holding&)>& visit) const {
    const std::span<const Range> ranges = filter.pool
                                              ? state_->pools[*filter.pool].pool.numbers().ranges()
                                              : std::span{&all_numbers, 1};
    for (const Range range : ranges) {
        const Range rest{std::max(first, range.first), range.last};
        if (rest.first <= rest.last && !state_->registry.select(filter, rest, visit)) {
            return;
        }
    }
}

std::uint64_t NumberPoolHub::held() const {
    return state_->registry.size();
}

std::uint64_t NumberPoolHub::held_by(Holder holder) const {
    return state_->registry.count_of(holder);
}

std::uint64_t NumberPoolHub::quota_left(PoolId pool, Holder holder) const {
    const PoolEntry& entry = state_->pools[pool];
    if (!entry.quota || holder == Holder::nobody) {
        return std::numeric_limits<std::uint64_t>::max();
    }
    const std::uint64_t share = state_->registry.count_of(holder, entry.pool.numbers().ranges());
    return *entry.quota - std::min(share, *entry.quota);
}

const Layout& NumberPoolHub::layout() const {
    return state_->pools.layout();
}

std::optional<PoolId> NumberPoolHub::pool_named(std::string_view name) const {
    const PoolEntry* const entry = state_->pools.named(name);
    return entry != nullptr ? std::optional{entry->id} : std::nullopt;
}

const PoolId* NumberPoolHub::find_pool(Number number) const {
    const PoolEntry* const entry = state_->pools.containing(number);
    return entry != nullptr ? &entry->id : nullptr;
}

bool NumberPoolHub::leads_to(PoolId named, PoolId actual) const {
    const PoolEntry* entry = &state_->pools[named];
    while (entry != nullptr && entry->id != actual) {
        entry = entry->fallback;
    }
    return entry != nullptr;
}

PoolCounts NumberPoolHub::counts(PoolId pool, Instant now) {
    PoolEntry& entry = state_->pools[pool];
    entry.pool.thaw(now);
    PoolCounts counts = entry.counts;
    counts.size = entry.pool.numbers().size();
    counts.cooling = entry.pool.coolings().size();
    counts.free = entry.pool.numbers().count();
    return counts;
}

void NumberPoolHub::set_suspended(PoolId pool, bool suspended) {
    state_->pools[pool].suspended = suspended;
}

bool NumberPoolHub::is_suspended(PoolId pool) const {
    return state_->pools[pool].suspended;
}

std::vector<Number> NumberPoolHub::stranded_by(const Layout& layout, std::size_t limit) const {
    std::vector<Number> stranded;
    for (const Range range : state_->pools.ranges_lost_to(layout)) {
        if (stranded.size() < limit) {
            state_->registry.select({}, range, [&](const Holding& holding) {
                stranded.push_back(holding.number);
                return stranded.size() < limit;
            });
        }
    }
    return stranded;
}

void NumberPoolHub::thaw(Instant now) {
    state_->doubts.drop_ended(now);
    state_->pools.thaw(now);
}

std::optional<Instant> NumberPoolHub::next_thaw() const {
    return unless_never(state_->pools.next_thaw());
}

std::optional<Instant> NumberPoolHub::next_thaw(PoolId pool) const {
    const PoolEntry& named = state_->pools[pool];
    Instant next = Instant::max();
    for (const PoolEntry* entry = named.serves_draws() ? &named : nullptr; entry != nullptr;
         entry = entry->fallback) {
        if (entry->serves_draws()) {
            next = std::min(next, entry->pool.next_supply());
        }
    }
    return unless_never(next);
}

void NumberPoolHub::set_downtime(Milliseconds downtime) {
    state_->downtime = downtime;
}

Milliseconds NumberPoolHub::stamp(Instant now) const {
    return state_->stamp(now);
}

std::optional<Number> NumberPoolHub::place(PoolId pool) const {
    return state_->pools[pool].pool.place();
}

bool NumberPoolHub::visit_cooling(CoolingCursor& cursor, std::size_t limit,
                                  const std::function<void(const Cooling&)>& visit) const {
    return !state_->pools.visit_cooling(cursor.next, [&](const Cooling& cooling) {
        cursor.next = cooling.number;
        if (limit == 0) {
            return false;
        }
        --limit;
        visit(cooling);
        return true;
    });
}

Pool& NumberPoolHub::pool(PoolId pool) {
    return state_->pools[pool].pool;
}

void NumberPoolHub::set_access(PoolAccess* access) {
    state_->access = access;
}

}  // namespace numberpool
