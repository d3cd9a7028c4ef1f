#include "zone/calls.hpp"

#include "zone/operations.hpp"

namespace numberhub::zone {
namespace {

constexpr std::size_t listed_per_item = 10;

/// Only the zone knows how large its status is, so the transport cannot bound an array of them.
Outcome status_unless_too_many(const Request& request, const Job& job, Zone& zone) {
    if (job.listed() > zone.environment.limits.items * listed_per_item) {
        return refuse(Error::too_large,
                      "the replies to 'zone' in this array are too large already: send the "
                      "rest in another message");
    }
    Outcome outcome = apply(zone, request);
    if (const auto* status = std::get_if<ZoneStatus>(&outcome)) {
        job.listed() += status->pools.size() + status->sequences.size() + status->leases.size();
        for (const GroupStatus& group : status->groups) {
            job.listed() += group.pools.size();
        }
    }
    return outcome;
}

Outcome apply_or_wait(const Request& request, const Job& job, Zone& zone) {
    Outcome outcome = apply(zone, request);
    if (!Waiters::calls_for_waiting(outcome) || job.caller()->is_gone()) {
        return outcome;
    }
    if (zone.environment.is_draining) {
        return server_stopping();
    }
    if (const auto most = zone.environment.limits.waiters; zone.waiters.size() >= most) {
        return refuse(Error::overloaded, "zone '{}' is at its limit of {} waiting requests",
                      zone.name, most);
    }
    Pools& pools = zone.pools;
    zone.waiters.add(
        request, job.caller(), job.home(), zone.state.seq,
        zone.state.now + Milliseconds{request.wait_ms.value_or(0)},
        pools.park(request.pool.empty() ? pools.generic() : *pools.find(request.pool)));
    return Waiting{};
}

Outcome watch_or_unwatch(const Request& request, const Job& job, const Zone& zone, Ledger& ledger,
                         const actors::ActorRef& watchers) {
    Watches& watches = ledger.watches();
    const Seq seq = zone.state.seq;
    const Seq after = request.after.value_or(seq);
    const bool starts = request.op == Op::watch && !job.caller()->is_gone();
    if (starts && after > seq) {
        return refuse(Error::bad_request, "'after' is {}, but zone '{}' is only at seq {}", after,
                      zone.name, seq);
    }
    if (const Seq floor = watches.history().floor(); starts && after < floor) {
        return refuse(Error::too_old, "'after' is {}, but the history kept starts after seq {}",
                      after, floor);
    }
    if (const auto most = zone.environment.limits.watchers;
        starts && watches.size() >= most && !watches.has(*job.caller())) {
        return refuse(Error::overloaded, "zone '{}' is at its limit of {} watchers", zone.name,
                      most);
    }
    watches.end(job.caller().get(), starts ? after : seq);
    if (starts) {
        ledger.after_commit(watches.start(watchers, zone.name, job.caller(), job.home(), after));
    }
    return Done{};
}

}  // namespace

Outcome outcome_of(const Request& request, const Job& job, Zone& zone, Ledger& ledger,
                   const actors::ActorRef& watchers) {
    if (job.caller()->is_superseded()) {
        return session_superseded();
    }
    if (request.op == Op::cancel) {
        return Cancelled{zone.waiters.cancel(*job.caller(), request.request)};
    }
    if ((request.op == Op::watch || request.op == Op::unwatch) && zone.state.exists()) {
        return watch_or_unwatch(request, job, zone, ledger, watchers);
    }
    if (request.op == Op::zone) {
        return status_unless_too_many(request, job, zone);
    }
    Outcome outcome = request.wait_ms > 0U ? apply_or_wait(request, job, zone)
                                           : apply(zone, request, job.caller().get());
    if (!zone.state.exists()) {
        ledger.watches().end(nullptr, zone.state.seq);
    }
    return outcome;
}

}  // namespace numberhub::zone
