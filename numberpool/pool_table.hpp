#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "numberpool/layout.hpp"
#include "numberpool/pool.hpp"

namespace numberpool {

/// A pool, with what its hub keeps about it.
struct PoolEntry {
    PoolEntry(std::uint64_t key, Seq seq) : pool(key, seq) {}

    [[nodiscard]] bool serves_draws() const { return !suspended && !pool.is_exact_only(); }
    /// The count that a held number belongs to.
    std::uint64_t& held(bool has_object) {
        return has_object ? counts.registered : counts.reserved;
    }
    void raise_high_water() {
        counts.high_water = std::max(counts.high_water, counts.registered + counts.reserved);
    }

    PoolId id{};
    bool suspended = false;
    PoolEntry* fallback = nullptr;
    std::optional<std::uint64_t> quota;
    /// But for `size`, `cooling` and `free`, which the pool knows.
    PoolCounts counts;
    Pool pool;
};

/// The pools of a layout, found by id, name or number.
class PoolTable {
public:
    /// Has no pools until set_layout().
    PoolTable(std::uint64_t seed, Seq seq) : seed_(seed), first_seq_(seq) {}

    [[nodiscard]] const Layout& layout() const { return layout_; }
    [[nodiscard]] const std::vector<std::unique_ptr<PoolEntry>>& all() const { return entries_; }
    /// Throws std::out_of_range for an id that is not of this layout.
    PoolEntry& operator[](PoolId id) const { return *entries_.at(static_cast<std::size_t>(id)); }
    [[nodiscard]] PoolEntry* named(std::string_view name) const;
    [[nodiscard]] PoolEntry* containing(Number number) const { return stretch_of(number)->entry; }
    /// That of the number's pool, or else the layout's.
    [[nodiscard]] Milliseconds cooldown_of(Number number) const;

    /// The ranges that `layout` takes from the pools that have them now, ascending. This and
    /// set_layout() throw std::invalid_argument for a layout with a fault.
    [[nodiscard]] std::vector<Range> ranges_lost_to(const Layout& layout) const;
    /// Requires that no number in the lost ranges is held.
    void set_layout(const Layout& layout);

    /// Adds a cooling number, in a pool or not. Several are best added in the order of their ends.
    void adopt(const Cooling& cooling);
    [[nodiscard]] std::optional<Cooling> find_cooling(Number number, Instant now) const;
    /// Visits from `first` upwards, and returns false if `visit` did.
    bool visit_cooling(Number first, const std::function<bool(const Cooling&)>& visit) const;
    void thaw(Instant now);
    /// Instant::max() if nothing cools.
    [[nodiscard]] Instant next_thaw() const;

private:
    /// Numbers that are in one pool, or in none. The stretches cover all numbers.
    struct Stretch {
        Range range;
        PoolEntry* entry = nullptr;
    };

    [[nodiscard]] std::vector<Stretch>::const_iterator stretch_of(Number number) const {
        return std::partition_point(stretches_.begin(), stretches_.end(),
                                    [&](const Stretch& next) { return next.range.last < number; });
    }
    [[nodiscard]] const Coolings& coolings_of(const PoolEntry* entry) const {
        return entry != nullptr ? entry->pool.coolings() : orphans_;
    }
    void take_out_coolings(Range range, std::vector<RemovedCooling>& removed);
    void replace_pools(Layout layout);
    void map_stretches();

    std::uint64_t seed_;
    Seq first_seq_;
    Layout layout_;
    std::vector<std::unique_ptr<PoolEntry>> entries_;
    std::vector<Stretch> stretches_{{all_numbers}};
    /// Numbers that left the layout while they were cooling. It may take them in again.
    Coolings orphans_;
};

}  // namespace numberpool
