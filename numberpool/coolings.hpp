#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include "numberpool/holding.hpp"
#include "numberpool/number_set.hpp"
#include "numberpool/slot_map.hpp"

namespace numberpool {

/// A cooling that was taken out, with what it needs to go back in the same place.
struct RemovedCooling {
    [[nodiscard]] Cooling cooling() const { return {number, until, owner, deadline}; }

    Number number = 0;
    Instant until;
    std::string owner;
    Instant deadline;
    /// The number before it in the queue.
    std::optional<Number> earlier;
};

/// Cooling numbers, found by number or by when they end. Plain cooldowns wait in one queue.
/// Quarantines end in any order, so they are kept apart, in batches with one end and one owner.
class Coolings {
public:
    [[nodiscard]] std::uint64_t size() const { return slots_.size(); }
    [[nodiscard]] std::optional<Cooling> find(Number number) const;
    /// Instant::max() if nothing cools.
    [[nodiscard]] Instant next_end() const { return next_end_; }
    /// The plain cooldown that ends first.
    [[nodiscard]] std::optional<Number> oldest() const;
    /// Visits those in `range` upwards, and returns false if `visitor` did.
    bool visit(Range range, const std::function<bool(const Cooling&)>& visitor) const;

    /// Takes constant time if it ends about when the one added before it does.
    void add(const Cooling& cooling);
    RemovedCooling remove(Number number);
    /// Undoes remove(). Several must be put back in reverse order.
    void put_back(const RemovedCooling& removed);

    /// Removes those that have ended, and tells `on_end` each number.
    template <typename OnEnd>
    void thaw(Instant now, const OnEnd& on_end) {
        while (next_end_ <= now && size() != 0) {
            if (first_ != no_slot && links_[first_].until == next_end_) {
                const Number oldest = links_[first_].number;
                erase(oldest);
                on_end(oldest);
                continue;
            }
            remove_first_batch().visit(all_numbers, [&](Number number) {
                slots_.erase(number);
                on_end(number);
                return true;
            });
        }
    }

private:
    struct Link {
        Instant until;
        Number number = 0;
        Slot earlier = no_slot;
        Slot later = no_slot;
    };

    struct Batch {
        Instant until;
        std::string owner;
        Instant deadline;
        NumberSet numbers;
        Slot next_vacant = no_slot;
    };

    /// Marks the slots in `slots_` that are of batches.
    static constexpr Slot in_batch = slot_limit;

    [[nodiscard]] Cooling describe(NumberedSlot entry) const;
    Slot& slot_after(Slot slot) { return slot == no_slot ? first_ : links_[slot].later; }
    Slot link_after(Slot earlier, Number number, Instant until);
    void unlink(Slot slot);
    void add_to_batch(const Cooling& cooling);
    void remove_from_batch(Slot slot, Number number);
    void drop_batch(Slot slot);
    void erase(Number number);
    void find_next_end();
    /// Leaves its numbers in `slots_`.
    NumberSet remove_first_batch();

    Instant next_end_ = Instant::max();
    SlotMap<> slots_;
    Slab<Link, &Link::later> links_;
    Slot first_ = no_slot;
    /// Where the search for a new link's place starts. This is the end of the queue, unless the
    /// cooldown was shortened while numbers were cooling.
    Slot last_added_ = no_slot;
    Slab<Batch, &Batch::next_vacant> batches_;
    std::set<std::pair<Instant, Slot>> batch_ends_;
    Slot last_batch_ = no_slot;
};

}  // namespace numberpool
