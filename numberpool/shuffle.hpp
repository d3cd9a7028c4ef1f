#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>

namespace numberpool {

/// The SplitMix64 generator. Its state is one word, so a roll-back can cheaply restore it.
class Random {
public:
    using result_type = std::uint64_t;

    Random() = default;
    explicit Random(std::uint64_t seed) : state_(seed) {}

    static constexpr result_type min() { return 0; }
    static constexpr result_type max() { return std::numeric_limits<result_type>::max(); }

    result_type operator()() {
        std::uint64_t value = state_ += 0x9e3779b97f4a7c15;
        value = (value ^ (value >> 30U)) * 0xbf58476d1ce4e5b9;
        value = (value ^ (value >> 27U)) * 0x94d049bb133111eb;
        return value ^ (value >> 31U);
    }

private:
    std::uint64_t state_ = 0;
};

/// A fixed random order of the indexes below `size`, computed instead of stored. A Feistel network
/// permutes the next power of two, and is applied again until the result is below `size`.
class Shuffle {
public:
    Shuffle(std::uint64_t size, std::uint64_t key) : size_(size), key_(key) {
        const auto bits = std::max<unsigned>(2, std::bit_width(size - 1));
        low_mask_ = (std::uint64_t{1} << bits / 2) - 1;
        high_mask_ = ((std::uint64_t{1} << bits) - 1) & ~low_mask_;
        index_at(0);
    }

    std::uint64_t index_at(std::uint64_t turn) {
        std::uint64_t value = turn;
        do {
            for (unsigned round = 0; round < rounds; ++round) {
                value = mix_half(value, round);
            }
        } while (value >= size_);
        last_turn_ = turn;
        return last_index_ = value;
    }

    [[nodiscard]] std::uint64_t turn_of(std::uint64_t index) const {
        // A draw asks twice about the index that it has just computed.
        if (index == last_index_) {
            return last_turn_;
        }
        do {
            for (unsigned round = rounds; round-- > 0;) {
                index = mix_half(index, round);
            }
        } while (index >= size_);
        return index;
    }

private:
    static constexpr unsigned rounds = 4;

    /// Is its own inverse.
    [[nodiscard]] std::uint64_t mix_half(std::uint64_t value, unsigned round) const {
        const std::uint64_t changed = round % 2 == 0 ? low_mask_ : high_mask_;
        const std::uint64_t input = (value & ~changed) | std::uint64_t{round} << 32U;
        return value ^ (Random{key_ + input}() & changed);
    }

    std::uint64_t size_;
    std::uint64_t key_;
    std::uint64_t low_mask_;
    std::uint64_t high_mask_;
    std::uint64_t last_turn_ = 0;
    std::uint64_t last_index_ = 0;
};

}  // namespace numberpool
