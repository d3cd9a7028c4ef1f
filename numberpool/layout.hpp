#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "numberpool/number.hpp"

namespace numberpool {

/// The values of these two are stored in journals: add new ones at the end.
enum class Selector : std::uint8_t { next_free, lowest, random, shuffled, in_order, specific };
enum class WhenCooling : std::uint8_t { refuse, reuse_oldest };

inline constexpr std::array<std::string_view, 6> selector_names{
    "next-free", "lowest", "random", "shuffled", "in-order", "specific"};
inline constexpr std::array<std::string_view, 2> when_cooling_names{"refuse", "reuse-oldest"};

/// The pool of all numbers that are in no other.
inline constexpr std::string_view generic_pool = "generic";

inline constexpr Milliseconds max_cooldown = std::chrono::days{365};

struct PoolLayout {
    std::string name;
    /// Empty for `generic`.
    std::vector<Range> ranges;
    Selector selector = Selector::next_free;
    /// The layout's, if absent.
    std::optional<Milliseconds> cooldown;
    /// The pool to try when this one has nothing to draw, or empty.
    std::string fallback;
    WhenCooling when_cooling = WhenCooling::refuse;
    std::optional<std::uint64_t> max_per_owner;

    friend bool operator==(const PoolLayout&, const PoolLayout&) = default;
};

/// The numbers of one zone, and how they are split into pools.
struct Layout {
    Number min = 1;
    Number max = 65535;
    std::vector<Range> restricted;
    Milliseconds cooldown{5000};
    /// Lists `generic` only to tune it.
    std::vector<PoolLayout> pools;

    friend bool operator==(const Layout&, const Layout&) = default;
};

struct LayoutFault {
    /// The pool at fault, or empty if it is the layout's own key.
    std::string pool;
    /// The setting at fault: "min", "restricted", "ranges", "fallback" or "cooldown_ms".
    std::string key;
    /// A whole sentence that names the pools and numbers concerned.
    std::string message;
};

/// Finds a backward or outlying range, an overlap, or a fallback that is unknown or loops.
[[nodiscard]] std::optional<LayoutFault> find_fault(const Layout& layout);

/// The one form shared by all equal layouts: pools by name with `generic` among them, and ranges
/// ascending and joined. Requires a layout without fault.
[[nodiscard]] Layout normalised(Layout layout);

/// The parts of `ranges` that are in none of `holes`. Both must be ascending and disjoint.
[[nodiscard]] std::vector<Range> without(const std::vector<Range>& ranges,
                                         const std::vector<Range>& holes);

/// The numbers that each of a normalised layout's pools can hand out, in the order of its pools.
[[nodiscard]] std::vector<std::vector<Range>> usable_ranges(const Layout& layout);

}  // namespace numberpool
