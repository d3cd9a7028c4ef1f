#pragma once

#include <optional>
#include <string>

#include "zone/batch.hpp"
#include "zone/refusals.hpp"
#include "zone/zone.hpp"

namespace numberhub::zone {

/// A request with the lease and the pool or group that it names, each null if it names none.
struct Asked {
    const Request& request;
    const Lease* lease = nullptr;
    Target* target = nullptr;
    /// The connection that it came on, if any.
    const Caller* caller = nullptr;

    [[nodiscard]] Holder holder() const {
        return lease != nullptr ? lease->holder : Holder::nobody;
    }
};

/// Applies any request but those that concern a connection: `watch`, `unwatch` and `cancel`. It
/// lets nothing wait.
[[nodiscard]] Outcome apply(Zone& zone, const Request& request, const Caller* caller = nullptr);

/// Refuses a number that no pool has, or that is outside `target`, which may be null.
[[nodiscard]] std::optional<Refusal> check_number(Zone& zone, std::int64_t number,
                                                  const Target* target);
/// Such as "under the lease of 'a'" or "under no lease".
[[nodiscard]] std::string under_whom(const Zone& zone, Holder holder);

/// At least 1, for `retry_after_ms`.
[[nodiscard]] std::uint64_t milliseconds_until(const Zone& zone, Instant then);
/// The refusal of what must wait until no process can trust the store that was backed up. Nothing
/// once that time has passed.
[[nodiscard]] std::optional<Refusal> check_restore_is_over(const Zone& zone);

// taking.cpp
[[nodiscard]] Outcome register_objects(Zone& zone, const Asked& asked);
[[nodiscard]] Outcome reserve(Zone& zone, const Asked& asked);
[[nodiscard]] Outcome next_in_sequence(Zone& zone, const Request& request);

// releasing.cpp
[[nodiscard]] Outcome unregister(Zone& zone, const Asked& asked);
[[nodiscard]] Outcome transfer(Zone& zone, const Asked& asked);
[[nodiscard]] Outcome sweep(Zone& zone, const Asked& asked);
/// The checks of a sweep that need no zone.
[[nodiscard]] std::optional<Refusal> check_sweep(const Request& request);

// looking.cpp
[[nodiscard]] Outcome lookup(Zone& zone, const Request& request);
[[nodiscard]] Outcome list(Zone& zone, const Asked& asked);
[[nodiscard]] ZoneStatus status_of(Zone& zone, bool with_leases);
/// Visits what the request's `pool`, `owner`, `tag` and `older_than_ms` pick, from `first` upwards
/// in each pool of a group. It goes on to the next pool when `visit` returns false.
void select(Zone& zone, const Asked& asked, Number first,
            const std::function<bool(const numberpool::Holding&)>& visit);

// leasing.cpp
[[nodiscard]] Outcome grant_lease(Zone& zone, const Request& request);
[[nodiscard]] Outcome renew(Zone& zone, const Asked& asked);
[[nodiscard]] Outcome revoke(Zone& zone, const Request& request);
/// Returns how many numbers that released.
std::size_t expire(Zone& zone, const Lease& lease);

// reshaping.cpp
[[nodiscard]] Outcome create_zone(Zone& zone, const Request& request);
[[nodiscard]] Outcome delete_zone(Zone& zone, const Request& request);
[[nodiscard]] Outcome configure(Zone& zone, const Request& request);
[[nodiscard]] Outcome set_pool(Zone& zone, const Request& request);
[[nodiscard]] Outcome remove_pool(Zone& zone, const Asked& asked);
[[nodiscard]] Outcome set_suspended(Zone& zone, const Asked& asked, bool suspended);

}  // namespace numberhub::zone
