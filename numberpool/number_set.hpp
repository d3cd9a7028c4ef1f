#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "numberpool/trie.hpp"

namespace numberpool {

/// The leaf of a NumberSet.
struct Bitmap {
    using Entry = Number;
    static constexpr unsigned bits = 12;
    static constexpr std::uint32_t list_limit = 64;
    static constexpr bool marks_full = true;
    static constexpr bool absent = false;

    static Number number_of(Number number) { return number; }
    static bool found(Number /*number*/) { return true; }
    static std::size_t word_of(std::uint64_t number) { return number / 64 % 64; }

    [[nodiscard]] bool find(Number number) const {
        return (words[word_of(number)] & bit(number % 64)) != 0;
    }

    void insert(Number number) {
        const std::uint64_t word = words[word_of(number)] |= bit(number % 64);
        full |= ~word == 0 ? bit(word_of(number)) : 0;
    }

    void erase(Number number) {
        words[word_of(number)] &= ~bit(number % 64);
        full &= ~bit(word_of(number));
    }

    template <typename Visitor>
    [[nodiscard]] bool visit(std::uint64_t first, std::uint64_t end, const Visitor& visitor) const {
        for (std::uint64_t from = first; from < end; from = (from | 63U) + 1) {
            for (auto word = words[word_of(from)] >> (from % 64); word != 0; word &= word - 1) {
                const std::uint64_t number = from + std::countr_zero(word);
                if (number < end && !visitor(static_cast<Number>(number))) {
                    return false;
                }
            }
        }
        return true;
    }

    /// A bit for each word that has all its bits.
    std::uint64_t full = 0;
    std::array<std::uint64_t, 64> words{};
};

/// An ordered set that also finds the numbers that it lacks. Answers may be as high as 2^32.
class NumberSet : public Trie<Bitmap> {
public:
    [[nodiscard]] bool contains(Number number) const { return find(number); }
    /// How many members are below `number`.
    [[nodiscard]] std::uint64_t rank(std::uint64_t number) const;
    [[nodiscard]] std::uint64_t count_in(Range range) const {
        return rank(std::uint64_t{range.last} + 1) - rank(range.first);
    }
    /// The lowest number from `first` upwards that is not a member.
    [[nodiscard]] std::uint64_t next_absent(std::uint64_t first) const;
    /// The number that is not a member and has `index` others like it below it.
    [[nodiscard]] std::uint64_t nth_absent(std::uint64_t index) const;
};

}  // namespace numberpool
