#include "zone/operations.hpp"

#include <algorithm>

namespace numberhub::zone {
namespace {

Outcome dispatch(Zone& zone, const Asked& asked) {
    const Request& request = asked.request;
    switch (request.op) {
        case Op::register_objects:
            return register_objects(zone, asked);
        case Op::unregister:
            return unregister(zone, asked);
        case Op::lookup:
        case Op::find:
            return lookup(zone, request);
        case Op::list:
            return list(zone, asked);
        case Op::zone:
        case Op::zones:
            return status_of(zone, request.op == Op::zone);
        case Op::lease:
            return grant_lease(zone, request);
        case Op::renew:
            return renew(zone, asked);
        case Op::revoke:
            return revoke(zone, request);
        case Op::reserve:
            return reserve(zone, asked);
        case Op::transfer:
            return transfer(zone, asked);
        case Op::sweep:
            return sweep(zone, asked);
        case Op::next:
            return next_in_sequence(zone, request);
        case Op::create_zone:
            return create_zone(zone, request);
        case Op::delete_zone:
            return delete_zone(zone, request);
        case Op::configure:
            return configure(zone, request);
        case Op::set_pool:
            return set_pool(zone, request);
        case Op::remove_pool:
            return remove_pool(zone, asked);
        case Op::suspend:
        case Op::resume:
            return set_suspended(zone, asked, request.op == Op::suspend);
        case Op::watch:
        case Op::unwatch:
        case Op::cancel:
            break;
    }
    return refuse(Error::bad_request, "this operation needs a connection");
}

}  // namespace

Outcome apply(Zone& zone, const Request& request, const Caller* caller) {
    if (!zone.state.exists() && !may_create_zone(request.op)) {
        return no_such_zone(zone.name);
    }
    Asked asked{.request = request, .caller = caller};
    if (request.lease && request.op != Op::revoke) {
        asked.lease = zone.state.leases.with_token(*request.lease);
        if (asked.lease == nullptr) {
            return refuse(Error::lease_expired, "the lease has ended, or is not of zone '{}'",
                          zone.name);
        }
    }
    if (!request.pool.empty() && request.op != Op::set_pool) {
        asked.target = zone.pools.find(request.pool);
        if (asked.target == nullptr) {
            return no_such_pool(zone.name, request.pool);
        }
    }
    return dispatch(zone, asked);
}

std::optional<Refusal> check_number(Zone& zone, std::int64_t number, const Target* target) {
    const auto& layout = zone.state.layout.numbers;
    if (number < layout.min || number > layout.max) {
        return refuse(Error::out_of_range, "number {} is outside zone '{}', which has {} to {}",
                      number, zone.name, layout.min, layout.max);
    }
    const auto pool = zone.numbers().pool_of(static_cast<Number>(number));
    if (!pool) {
        return refuse(Error::out_of_range, "number {} is restricted", number);
    }
    if (target != nullptr && !target->has(*pool)) {
        return refuse(Error::out_of_range, "number {} is in pool '{}', not in '{}'", number,
                      zone.pool_name(*pool), target->name);
    }
    return std::nullopt;
}

std::uint64_t milliseconds_until(const Zone& zone, Instant then) {
    const auto wait = std::chrono::ceil<Milliseconds>(then - zone.state.now);
    return static_cast<std::uint64_t>(std::max(wait, Milliseconds{1}).count());
}

std::optional<Refusal> check_restore_is_over(const Zone& zone) {
    if (zone.state.restored_until <= zone.state.now) {
        return std::nullopt;
    }
    const auto wait = milliseconds_until(zone, zone.state.restored_until);
    Refusal refusal = refuse(Error::suspended,
                             "zone '{}' was restored, and for another {} ms a process may be using "
                             "numbers that the backup does not know of",
                             zone.name, wait);
    refusal.retry_after_ms = wait;
    return refusal;
}

std::string under_whom(const Zone& zone, Holder holder) {
    return holder == Holder::nobody
               ? "under no lease"
               : fmt::format("under the lease of '{}'", zone.owner_name(holder));
}

}  // namespace numberhub::zone
