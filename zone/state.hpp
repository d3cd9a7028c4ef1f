#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "numberpool/hub.hpp"
#include "zone/layout.hpp"
#include "zone/leases.hpp"

namespace numberhub::zone {

/// All that a zone's journal says of it.
///
/// Its instants are on the zone's own clock, which runs with the monotonic clock while the zone is
/// loaded. A load moves it on only by the time that a node is known to have run since the last row.
/// So no outage and no step of the wall clock can end a cooldown or a lease.
struct ZoneState {
    // These outlive the zone, so that one made again under its name repeats nothing.
    Seq seq = 0;
    /// The next value of every sequence that was ever declared.
    std::map<std::string, std::uint64_t, std::less<>> sequences;
    std::uint64_t file_digest = 0;
    /// The numbers of a deleted zone, for their cooldowns and quarantines.
    std::optional<numberpool::NumberPoolHub> remains;
    /// Until then, processes may still trust the store that this zone was restored from.
    Instant restored_until;

    Instant now;
    /// A lease, a doubt, a restore or the remains count down until then, so time must be stored.
    Instant counts_until;
    /// How long the zone's clock has stood still in all, by the wall clock. It counts in ages.
    Milliseconds downtime{0};

    /// Absent before the zone is created and after it is deleted.
    std::optional<numberpool::NumberPoolHub> numbers;
    ZoneLayout layout;
    std::uint64_t seed = 0;
    Leases leases;
    /// The last change of the layout or a suspension, which counts in every lease's revision.
    Seq layout_revision = 0;

    [[nodiscard]] bool exists() const { return numbers.has_value(); }
    void count_until(Instant end) { counts_until = std::max(counts_until, end); }

    /// Makes these the remains of the zone.
    void leave_remains(numberpool::NumberPoolHub released) {
        counts_until = restored_until;
        numberpool::CoolingCursor cursor;
        released.visit_cooling(cursor, SIZE_MAX,
                               [this](const numberpool::Cooling& one) { count_until(one.until); });
        remains = std::move(released);
    }
};

}  // namespace numberhub::zone
