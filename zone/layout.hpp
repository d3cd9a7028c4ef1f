#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "numberpool/layout.hpp"

namespace numberhub::zone {

/// The largest integer that survives a parser which reads numbers as doubles.
inline constexpr std::uint64_t max_safe_integer = (std::uint64_t{1} << 53U) - 1;

/// The values are stored in journals: add new ones at the end.
enum class Routing : std::uint8_t {
    round_robin,
    random,
    consistent_hash,
    smallest_mailbox,
    most_free
};

inline constexpr std::array<std::string_view, 5> routing_names{
    "round-robin", "random", "consistent-hash", "smallest-mailbox", "most-free"};

struct GroupLayout {
    std::string name;
    std::vector<std::string> pools;
    Routing routing = Routing::round_robin;

    friend bool operator==(const GroupLayout&, const GroupLayout&) = default;
};

struct SequenceLayout {
    std::string name;
    std::uint64_t start = 1;
    std::uint64_t max = max_safe_integer;

    [[nodiscard]] std::uint64_t left_from(std::uint64_t next) const {
        return next > max ? 0 : max - next + 1;
    }
    friend bool operator==(const SequenceLayout&, const SequenceLayout&) = default;
};

/// All that is configured for a zone. `numbers` is normalised, and the lists are sorted by name.
struct ZoneLayout {
    numberpool::Layout numbers;
    std::vector<GroupLayout> groups;
    std::vector<SequenceLayout> sequences;

    [[nodiscard]] numberpool::Milliseconds longest_cooldown() const {
        numberpool::Milliseconds longest{0};
        for (const auto& pool : numbers.pools) {
            longest = std::max(longest, pool.cooldown.value_or(numbers.cooldown));
        }
        return longest;
    }
    friend bool operator==(const ZoneLayout&, const ZoneLayout&) = default;
};

}  // namespace numberhub::zone
