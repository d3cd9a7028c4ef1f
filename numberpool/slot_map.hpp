#pragma once

#include <array>
#include <cstdint>
#include <variant>

#include "numberpool/slab.hpp"
#include "numberpool/trie.hpp"

namespace numberpool {

struct NumberedSlot {
    Number number;
    Slot slot;
};

/// The leaf of a SlotMap.
class SlotPage {
public:
    using Entry = NumberedSlot;
    static constexpr unsigned bits = 10;
    static constexpr std::uint32_t list_limit = 128;
    static constexpr bool marks_full = false;
    static constexpr Slot absent = no_slot;

    static Number number_of(Entry entry) { return entry.number; }
    static Slot found(Entry entry) { return entry.slot; }

    SlotPage() { slots_.fill(no_slot); }

    [[nodiscard]] Slot find(Number number) const { return slots_[number % slots_.size()]; }
    void insert(Entry entry) { slots_[entry.number % slots_.size()] = entry.slot; }
    void erase(Number number) { insert({number, no_slot}); }

    template <typename Visitor>
    [[nodiscard]] bool visit(std::uint64_t first, std::uint64_t end, const Visitor& visitor) const {
        for (std::uint64_t next = first; next < end; ++next) {
            const auto number = static_cast<Number>(next);
            if (find(number) != no_slot && !visitor(Entry{number, find(number)})) {
                return false;
            }
        }
        return true;
    }

private:
    std::array<Slot, bit(bits)> slots_;
};

/// An ordered map from numbers to slots.
template <typename Note = std::monostate>
using SlotMap = Trie<SlotPage, Note>;

}  // namespace numberpool
