#include "http/operations.hpp"

#include <initializer_list>

namespace numberhub::http {
namespace {

using zone::Op;
using F = Field;

constexpr Fields anywhere(std::initializer_list<Field> fields) {
    Fields bits = bit_of(F::id) | bit_of(F::op);
    for (const Field field : fields) {
        bits |= bit_of(field);
    }
    return bits;
}

constexpr Fields in_zone(std::initializer_list<Field> fields) {
    return anywhere(fields) | bit_of(F::zone);
}

constexpr std::array<Route, 2> at(std::string_view method, std::string_view path,
                                  std::string_view other_path = {}) {
    return {Route{method, path}, Route{method, other_path}};
}

constexpr auto table = std::to_array<Operation>({
    {"register", Op::register_objects, Role::write,
     in_zone({F::object, F::objects, F::pool, F::number, F::lease, F::tag, F::hash_key, F::wait_ms,
              F::reclaim}),
     at("POST", "/v1/zones/{zone}/register")},
    {"unregister", Op::unregister, Role::write,
     in_zone(
         {F::object, F::objects, F::number, F::numbers, F::pool, F::if_seq, F::lease, F::force}),
     at("POST", "/v1/zones/{zone}/unregister")},
    {"lookup", Op::lookup, Role::read, in_zone({F::object, F::number}),
     at("GET", "/v1/zones/{zone}/objects/{object}", "/v1/zones/{zone}/numbers/{number}")},
    {"list", Op::list, Role::read,
     in_zone({F::pool, F::owner, F::tag, F::older_than_ms, F::cursor, F::limit}),
     at("GET", "/v1/zones/{zone}/numbers")},
    {"reserve", Op::reserve, Role::write,
     in_zone({F::lease, F::pool, F::count, F::numbers, F::hash_key}),
     at("POST", "/v1/zones/{zone}/reserve")},
    {"next", Op::next, Role::write, in_zone({F::sequence, F::count}),
     at("POST", "/v1/zones/{zone}/sequences/{sequence}/next")},
    {"lease", Op::lease, Role::write, in_zone({F::owner, F::ttl_ms, F::takeover}),
     at("POST", "/v1/zones/{zone}/leases")},
    {"renew", Op::renew, Role::write, in_zone({F::lease}),
     at("POST", "/v1/zones/{zone}/leases/{lease}/renew")},
    {"revoke", Op::revoke, Role::write, in_zone({F::lease}),
     at("DELETE", "/v1/zones/{zone}/leases/{lease}")},
    {"transfer", Op::transfer, Role::write,
     in_zone({F::objects, F::numbers, F::lease, F::to, F::if_seq}),
     at("POST", "/v1/zones/{zone}/transfer")},
    {"sweep", Op::sweep, Role::write,
     in_zone({F::tag, F::owner, F::pool, F::older_than_ms, F::keep, F::if_seq, F::lease, F::force,
              F::dry_run}),
     at("POST", "/v1/zones/{zone}/sweep")},
    {"zone", Op::zone, Role::read, in_zone({}), at("GET", "/v1/zones/{zone}")},
    {"zones", Op::zones, Role::read, anywhere({}), at("GET", "/v1/zones")},
    {"find", Op::find, Role::read, anywhere({F::object}), at("GET", "/v1/objects/{object}")},
    {"hello", std::nullopt, Role::read, anywhere({F::token, F::session})},
    {"watch", Op::watch, Role::read, in_zone({F::after})},
    {"unwatch", Op::unwatch, Role::read, in_zone({})},
    {"cancel", Op::cancel, Role::write, in_zone({F::request})},
    {"create_zone", Op::create_zone, Role::admin, in_zone({}), at("PUT", "/v1/zones/{zone}"), true},
    {"delete_zone", Op::delete_zone, Role::admin, in_zone({F::force}),
     at("DELETE", "/v1/zones/{zone}")},
    {"set_pool", Op::set_pool, Role::admin, in_zone({F::pool}),
     at("PUT", "/v1/zones/{zone}/pools/{pool}"), true},
    {"remove_pool", Op::remove_pool, Role::admin, in_zone({F::pool}),
     at("DELETE", "/v1/zones/{zone}/pools/{pool}")},
    {"suspend", Op::suspend, Role::admin, in_zone({F::pool}),
     at("POST", "/v1/zones/{zone}/pools/{pool}/suspend")},
    {"resume", Op::resume, Role::admin, in_zone({F::pool, F::force}),
     at("POST", "/v1/zones/{zone}/pools/{pool}/resume", "/v1/zones/{zone}/resume")},
});

// In the order of zone::Error.
constexpr auto error_kinds = std::to_array<ErrorKind>({
    {"bad_request", 400},  {"out_of_range", 400},
    {"unauthorized", 401}, {"forbidden", 403},
    {"unknown_zone", 404}, {"unknown_pool", 404},
    {"not_found", 404},    {"exhausted", 409},
    {"number_taken", 409}, {"already_registered", 409},
    {"not_owner", 409},    {"stale", 409},
    {"owner_busy", 409},   {"quota", 409},
    {"in_use", 409},       {"suspended", 409},
    {"cancelled", 409},    {"lease_expired", 410},
    {"too_old", 410},      {"too_large", 413},
    {"moved", 307},        {"overloaded", 503},
    {"unavailable", 503},
});
static_assert(error_kinds.size() == error_count);

}  // namespace

std::optional<Field> find_field(std::string_view name) {
    // Unrolled, each comparison is with a constant and needs no call.
#pragma GCC unroll 32
    for (std::size_t index = 0; index < field_names.size(); ++index) {
        if (field_names[index] == name) {
            return static_cast<Field>(index);
        }
    }
    return std::nullopt;
}

std::span<const Operation, operation_count> operations() {
    return table;
}

const Operation* find_operation(std::string_view name) {
    for (const Operation& operation : table) {
        if (operation.name == name) {
            return &operation;
        }
    }
    return nullptr;
}

ErrorKind kind_of(zone::Error error) {
    return error_kinds[static_cast<std::size_t>(error)];
}

}  // namespace numberhub::http
