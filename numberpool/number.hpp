#pragma once

#include <chrono>
#include <compare>
#include <cstdint>

namespace numberpool {

using Number = std::uint32_t;

/// Both ends are inclusive.
struct Range {
    Number first = 0;
    Number last = 0;

    [[nodiscard]] std::uint64_t size() const { return std::uint64_t{last} - first + 1; }
    friend auto operator<=>(const Range&, const Range&) = default;
};

/// Callers supply the time, which must never go back. The library reads no clock.
using Instant = std::chrono::steady_clock::time_point;
using Milliseconds = std::chrono::milliseconds;

/// Counts a hub's changes.
using Seq = std::uint64_t;

/// A pool's place in the hub's current layout.
enum class PoolId : std::uint32_t {};

/// Who holds a number. The caller chooses small values, up to `max_holder`.
enum class Holder : std::uint32_t { nobody = 0 };
inline constexpr std::uint32_t max_holder = (1U << 23U) - 1;

}  // namespace numberpool
