#include <algorithm>

#include "zone/change.hpp"
#include "zone/operations.hpp"

namespace numberhub::zone {
namespace {

constexpr std::uint64_t min_ttl_ms = 500;
constexpr std::uint64_t max_ttl_ms = 86'400'000;
constexpr std::uint64_t default_ttl_ms = 30'000;

std::uint64_t fresh_token(const Zone& zone) {
    while (true) {
        const std::uint64_t token = zone.environment.random() & max_safe_integer;
        if (token != 0 && zone.state.leases.with_token(token) == nullptr) {
            return token;
        }
    }
}

/// The new lease goes on as the same holder, so what it keeps need not be touched.
const Lease& take_over(Zone& zone, const Lease& old, LeaseRecord record, Takeover takeover) {
    zone.waiters.end_for_lease(old.token);
    ++zone.leases_taken_over;
    record.holder = old.holder;
    if (takeover == Takeover::keep) {
        record.inherited_deadline = std::max(old.deadline, old.inherited_deadline);
        record.inherited_until = zone.state.seq;
    }
    Change change{zone};
    const auto released = change.release_all(old, takeover == Takeover::keep);
    const Lease& lease = change.set_lease(record);
    change.finish(released > 0 ? Cause::released_by_takeover : Cause::lease_taken_over);
    return lease;
}

std::size_t end(Zone& zone, const Lease& lease, bool has_consent) {
    zone.waiters.end_for_lease(lease.token);
    Change change{zone, has_consent ? &lease : nullptr};
    const auto released = change.release_all(lease, false);
    change.end_lease(lease);
    if (has_consent) {
        change.finish(released > 0 ? Cause::released_by_revoke : Cause::lease_revoked);
    } else {
        change.finish(released > 0 ? Cause::released_by_expiry : Cause::lease_expired);
    }
    return released;
}

}  // namespace

Outcome grant_lease(Zone& zone, const Request& request) {
    const std::uint64_t ttl_ms = request.ttl_ms.value_or(default_ttl_ms);
    if (request.owner.empty()) {
        return refuse(Error::bad_request, "lease needs an 'owner'");
    }
    if (ttl_ms < min_ttl_ms || ttl_ms > max_ttl_ms) {
        return refuse(Error::bad_request, "'ttl_ms' must be from {} to {}", min_ttl_ms, max_ttl_ms);
    }
    Leases& leases = zone.state.leases;
    const Lease* old = leases.of_owner(request.owner);
    if (old != nullptr && request.takeover == Takeover::none) {
        return refuse(Error::owner_busy,
                      "owner '{}' has a live lease; 'takeover' may be \"keep\" or \"release\"",
                      request.owner);
    }
    const auto most = std::min<std::size_t>(zone.environment.limits.leases, numberpool::max_holder);
    if (old == nullptr && leases.size() >= most) {
        return refuse(Error::overloaded, "zone '{}' is at its limit of {} leases", zone.name, most);
    }
    LeaseRecord record{
        .token = fresh_token(zone), .owner = request.owner, .ttl = Milliseconds{ttl_ms}};
    if (old != nullptr) {
        const Lease& lease = take_over(zone, *old, record, request.takeover);
        return Leased{lease.token, ttl_ms, zone.numbers().held_by(lease.holder), lease.revision};
    }
    record.holder = leases.unused_holder();
    Change change{zone};
    change.set_lease(record);
    change.finish(Cause::lease_granted);
    return Leased{record.token, ttl_ms, 0, zone.state.seq};
}

Outcome renew(Zone& zone, const Asked& asked) {
    if (asked.lease == nullptr) {
        return refuse(Error::bad_request, "renew needs a 'lease'");
    }
    const Lease& lease = *asked.lease;
    // The journal need only know that it was renewed: the next load then gives it its whole time.
    if (lease.is_deadline_stored) {
        Change change{zone};
        change.set_progress({lease.holder, lease.revision});
        change.finish_quietly();
    }
    zone.state.leases.renew(lease.holder, zone.state.now);
    return Renewed{static_cast<std::uint64_t>(lease.ttl.count()),
                   std::max(lease.revision, zone.state.layout_revision)};
}

Outcome revoke(Zone& zone, const Request& request) {
    if (!request.lease) {
        return refuse(Error::bad_request, "revoke needs a 'lease'");
    }
    const Lease* lease = zone.state.leases.with_token(*request.lease);
    return Released{lease != nullptr ? end(zone, *lease, true) : 0};
}

std::size_t expire(Zone& zone, const Lease& lease) {
    ++zone.leases_expired;
    return end(zone, lease, false);
}

}  // namespace numberhub::zone
