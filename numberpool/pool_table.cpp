#include "numberpool/pool_table.hpp"

#include <xxhash.h>

#include <stdexcept>
#include <tuple>
#include <utility>

namespace numberpool {
namespace {

Layout checked(const Layout& layout) {
    if (const auto fault = find_fault(layout)) {
        throw std::invalid_argument(fault->message);
    }
    return normalised(layout);
}

/// Requires a normalised layout.
std::optional<std::size_t> place_of(std::string_view name, const Layout& layout) {
    const auto found =
        std::partition_point(layout.pools.begin(), layout.pools.end(),
                             [&](const PoolLayout& pool) { return pool.name < name; });
    if (found == layout.pools.end() || found->name != name) {
        return std::nullopt;
    }
    return found - layout.pools.begin();
}

}  // namespace

PoolEntry* PoolTable::named(std::string_view name) const {
    const auto place = place_of(name, layout_);
    return place ? entries_[*place].get() : nullptr;
}

Milliseconds PoolTable::cooldown_of(Number number) const {
    const PoolEntry* entry = containing(number);
    return entry != nullptr ? entry->pool.cooldown() : layout_.cooldown;
}

std::vector<Range> PoolTable::ranges_lost_to(const Layout& layout) const {
    const Layout next = checked(layout);
    const auto next_ranges = usable_ranges(next);
    std::vector<Range> lost;
    for (std::size_t index = 0; index < entries_.size(); ++index) {
        const auto& ranges = entries_[index]->pool.numbers().ranges();
        const auto place = place_of(layout_.pools[index].name, next);
        const auto gone = place ? without(ranges, next_ranges[*place]) : ranges;
        lost.insert(lost.end(), gone.begin(), gone.end());
    }
    std::sort(lost.begin(), lost.end());
    return lost;
}

void PoolTable::set_layout(const Layout& layout) {
    std::vector<RemovedCooling> moving;
    for (const Range range : ranges_lost_to(layout)) {
        take_out_coolings(range, moving);
    }
    for (const Stretch& stretch : stretches_) {
        if (stretch.entry == nullptr) {
            take_out_coolings(stretch.range, moving);
        }
    }
    replace_pools(normalised(layout));
    map_stretches();
    std::sort(moving.begin(), moving.end(), [](const auto& left, const auto& right) {
        return std::tie(left.until, left.owner, left.number) <
               std::tie(right.until, right.owner, right.number);
    });
    for (const RemovedCooling& removed : moving) {
        adopt(removed.cooling());
    }
}

void PoolTable::adopt(const Cooling& cooling) {
    if (PoolEntry* entry = containing(cooling.number)) {
        entry->pool.adopt(cooling);
    } else {
        orphans_.add(cooling);
    }
}

std::optional<Cooling> PoolTable::find_cooling(Number number, Instant now) const {
    const auto cooling = coolings_of(containing(number)).find(number);
    return cooling && cooling->until > now ? cooling : std::nullopt;
}

bool PoolTable::visit_cooling(Number first,
                              const std::function<bool(const Cooling&)>& visit) const {
    return std::all_of(stretch_of(first), stretches_.end(), [&](const Stretch& stretch) {
        const Range rest{std::max(first, stretch.range.first), stretch.range.last};
        return coolings_of(stretch.entry).visit(rest, visit);
    });
}

void PoolTable::thaw(Instant now) {
    orphans_.thaw(now, [](Number /*number*/) {});
    for (const auto& entry : entries_) {
        entry->pool.thaw(now);
    }
}

Instant PoolTable::next_thaw() const {
    Instant next = orphans_.next_end();
    for (const auto& entry : entries_) {
        next = std::min(next, entry->pool.coolings().next_end());
    }
    return next;
}

/// Requires a range within one stretch.
void PoolTable::take_out_coolings(Range range, std::vector<RemovedCooling>& removed) {
    PoolEntry* entry = containing(range.first);
    std::vector<Number> numbers;
    coolings_of(entry).visit(range, [&](const Cooling& cooling) {
        numbers.push_back(cooling.number);
        return true;
    });
    for (const Number number : numbers) {
        removed.push_back(entry != nullptr ? entry->pool.disown(number) : orphans_.remove(number));
    }
}

void PoolTable::replace_pools(Layout layout) {
    auto ranges = usable_ranges(layout);
    std::vector<std::unique_ptr<PoolEntry>> entries;
    entries.reserve(layout.pools.size());
    for (std::uint32_t index = 0; const PoolLayout& pool : layout.pools) {
        const auto place = place_of(pool.name, layout_);
        const std::uint64_t key = XXH3_64bits_withSeed(pool.name.data(), pool.name.size(), seed_);
        PoolEntry& entry = *entries.emplace_back(
            place ? std::move(entries_[*place]) : std::make_unique<PoolEntry>(key, first_seq_));
        entry.pool.configure(pool, pool.cooldown.value_or(layout.cooldown),
                             std::move(ranges[index]));
        entry.quota = pool.max_per_owner;
        entry.id = PoolId{index++};
    }
    entries_ = std::move(entries);
    layout_ = std::move(layout);
    for (std::size_t index = 0; const PoolLayout& pool : layout_.pools) {
        entries_[index++]->fallback = pool.fallback.empty() ? nullptr : named(pool.fallback);
    }
}

void PoolTable::map_stretches() {
    stretches_.clear();
    std::vector<Range> used;
    for (const auto& entry : entries_) {
        for (const Range range : entry->pool.numbers().ranges()) {
            stretches_.push_back({range, entry.get()});
            used.push_back(range);
        }
    }
    std::sort(used.begin(), used.end());
    for (const Range gap : without({all_numbers}, used)) {
        stretches_.push_back({gap});
    }
    std::sort(stretches_.begin(), stretches_.end(),
              [](const Stretch& left, const Stretch& right) { return left.range < right.range; });
}

}  // namespace numberpool
