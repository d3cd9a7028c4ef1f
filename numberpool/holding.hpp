#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "numberpool/number.hpp"

namespace numberpool {

inline constexpr std::size_t max_key_bytes = 256;

/// How many keys or numbers NumberPoolHub::prefetch() takes at a time.
inline constexpr std::size_t prefetch_run = 64;

/// An object's key with its hash, so that a look-up and the binding after it hash only once.
struct Key {
    /// No object.
    Key() = default;
    explicit Key(std::string_view object);

    std::string_view text;
    std::uint64_t hash = 0;
};

/// Who takes a number, and under which tag. Empty texts are absent.
struct Terms {
    Holder holder = Holder::nobody;
    /// The holder's lasting name, which lets it claim what is in quarantine for it.
    std::string_view owner;
    std::string_view tag;
};

/// A held number. Its views last until the hub next changes.
struct Holding {
    Number number = 0;
    /// Empty if the number is only reserved.
    std::string_view object;
    std::string_view tag;
    Holder holder = Holder::nobody;
    Seq since = 0;
    /// When it was taken, by NumberPoolHub::stamp().
    Milliseconds stamp{0};
};

struct Cooling {
    Number number = 0;
    Instant until;
    /// Whose quarantine this is, or empty for a plain cooldown.
    std::string_view owner;
    /// For a quarantine: until when the owner may be using the number.
    Instant deadline;
};

/// Stands for the owner of a number that several may be using. It is not UTF-8, so it is nobody's
/// name, and nobody can claim that number.
inline constexpr std::string_view several_owners = "\xff";

/// A process of `owner` has not let go of a number, and may be using it until `deadline`.
struct Doubt {
    std::string_view owner;
    Instant deadline;

    friend bool operator==(const Doubt&, const Doubt&) = default;

    /// The one doubt that covers both.
    [[nodiscard]] Doubt joined_with(const Doubt& other) const {
        return {owner == other.owner ? owner : several_owners, std::max(deadline, other.deadline)};
    }
};

/// Picks the held numbers that meet every condition given.
struct Filter {
    std::optional<PoolId> pool;
    std::optional<Holder> holder;
    std::string_view tag;
    /// Only those with this stamp or an earlier one.
    std::optional<Milliseconds> latest_stamp;
    /// Only those that have no object.
    bool only_reserved = false;
};

struct PoolCounts {
    std::uint64_t size = 0;
    std::uint64_t registered = 0;
    std::uint64_t reserved = 0;
    std::uint64_t cooling = 0;
    std::uint64_t free = 0;

    // These count committed changes since the hub was made.
    std::uint64_t high_water = 0;
    /// Draws for this pool that a fallback served.
    std::uint64_t fallbacks = 0;
    std::uint64_t reused_early = 0;
};

}  // namespace numberpool
