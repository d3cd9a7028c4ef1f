#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <vector>

namespace numberpool {

/// An item's place in a Slab. Its top bit is free for other use.
using Slot = std::uint32_t;
inline constexpr Slot no_slot = ~Slot{0};
inline constexpr Slot slot_limit = Slot{1} << 31U;

/// Items that never move, so growing never pauses. Vacant ones are chained through `Link`.
template <typename Item, Slot Item::*Link>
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
    // Each chunk is twice as large as the last. The system backs only the pages that are in use.
    static constexpr unsigned first_bits = 3;
    static constexpr Slot first_size = Slot{1} << first_bits;

    static unsigned top_bit(Slot slot) { return std::bit_width(slot + first_size) - 1; }
    static std::size_t chunk_of(Slot slot) { return top_bit(slot) - first_bits; }
    static std::size_t offset_of(Slot slot) { return slot + first_size - (1U << top_bit(slot)); }

    Slot append() {
        if (size_ == slot_limit - first_size) {
            throw std::length_error("a hub has room for about two billion numbers in use");
        }
        if (offset_of(size_) == 0) {
            chunks_.emplace_back().reserve(size_ + first_size);
        }
        chunks_.back().emplace_back();
        return size_++;
    }

    std::vector<std::vector<Item>> chunks_;
    Slot size_ = 0;
    Slot vacant_ = no_slot;
};

}  // namespace numberpool
