#pragma once

#include <bit>
#include <cstdint>
#include <stdexcept>
#include <vector>

namespace numberpool {

/// An item's place in a Slab. Its top bit is free for other use.
using Slot = std::uint32_t;
inline constexpr Slot no_slot = ~Slot{0};
inline constexpr Slot slot_limit = Slot{1} << 31U;

/// Items that never move, so growing never pauses. Vacant ones are chained through `Link`.
template <typename Item, Slot Item::* Link>
class Slab {
public:
    /// The item is new, or as it was when it was removed.
    [[nodiscard]] Slot add() {
        if (vacant_ == no_slot) {
            return append();
        }
        const Slot slot = vacant_;
        vacant_ = (*this)[slot].*Link;
        return slot;
    }

    void remove(Slot slot) {
        (*this)[slot].*Link = vacant_;
        vacant_ = slot;
    }

    Item& operator[](Slot slot) { return chunks_[chunk_of(slot)][offset_of(slot)]; }
    const Item& operator[](Slot slot) const { return chunks_[chunk_of(slot)][offset_of(slot)]; }

private:
    // Slots start at 1, and chunk n has those from 2^n. The system backs only the pages in use.
    static unsigned chunk_of(Slot slot) { return 31U ^ std::countl_zero(slot | 1U); }
    static Slot offset_of(Slot slot) { return slot ^ (Slot{1} << chunk_of(slot)); }

    [[gnu::noinline]] Slot append() {
        if (next_ == slot_limit - 1) {
            throw std::length_error("a hub has room for about two billion numbers in use");
        }
        if (offset_of(next_) == 0) {
            chunks_.emplace_back().reserve(next_);
        }
        chunks_.back().emplace_back();
        return next_++;
    }

    std::vector<std::vector<Item>> chunks_;
    Slot next_ = 1;
    Slot vacant_ = no_slot;
};

}  // namespace numberpool
