#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "numberpool/hub.hpp"
#include "zone/layout.hpp"
#include "zone/leases.hpp"

namespace numberhub::zone {

/// All that a zone's journal says of it.
///
/// Its instants are on the zone's own clock, which runs with the monotonic clock while the zone is
/// loaded, and stands still while it is not. So no outage and no step of the wall clock can end a
/// cooldown or a lease.
struct ZoneState {
    // These outlive the zone, so that one made again under its name repeats nothing.
    Seq seq = 0;
    /// The next value of every sequence that was ever declared.
    std::map<std::string, std::uint64_t, std::less<>> sequences;
    std::uint64_t file_digest = 0;

    Instant now;
    /// How long the zone's clock has stood still in all, by the wall clock. It counts in ages.
    Milliseconds downtime{0};

    /// Absent before the zone is created and after it is deleted.
    std::optional<numberpool::NumberPoolHub> numbers;
    ZoneLayout layout;
    std::uint64_t seed = 0;
    Leases leases;

    [[nodiscard]] bool exists() const { return numbers.has_value(); }
};

}  // namespace numberhub::zone
