#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "http/credentials.hpp"
#include "zone/reply.hpp"
#include "zone/request.hpp"

namespace numberhub::http {

/// The most used come first, because a name is searched for in this order.
enum class Field : std::uint8_t {
    id,
    op,
    zone,
    object,
    pool,
    number,
    lease,
    if_seq,
    tag,
    objects,
    numbers,
    count,
    hash_key,
    wait_ms,
    force,
    owner,
    to,
    sequence,
    keep,
    dry_run,
    older_than_ms,
    cursor,
    limit,
    ttl_ms,
    takeover,
    after,
    request,
    reclaim,
    session,
    token,
};

inline constexpr std::array<std::string_view, 30> field_names{
    "id",       "op",       "zone",    "object",  "pool",          "number",  "lease", "if_seq",
    "tag",      "objects",  "numbers", "count",   "hash_key",      "wait_ms", "force", "owner",
    "to",       "sequence", "keep",    "dry_run", "older_than_ms", "cursor",  "limit", "ttl_ms",
    "takeover", "after",    "request", "reclaim", "session",       "token"};
static_assert(field_names.size() == static_cast<std::size_t>(Field::token) + 1);

/// One bit for each field.
using Fields = std::uint64_t;

[[nodiscard]] constexpr Fields bit_of(Field field) {
    return Fields{1} << static_cast<unsigned>(field);
}

[[nodiscard]] constexpr std::string_view name_of(Field field) {
    return field_names[static_cast<std::size_t>(field)];
}

[[nodiscard]] std::optional<Field> find_field(std::string_view name);

struct Route {
    std::string_view method;
    /// A segment in braces stands for the field of that name.
    std::string_view path;
};

struct Operation {
    std::string_view name;
    /// Absent if the connection answers it, with no zone.
    std::optional<zone::Op> op;
    /// The least that a caller must be allowed.
    Role role = Role::admin;
    /// Every operation also takes `id` and `op`.
    Fields fields = 0;
    /// An unused one is empty.
    std::array<Route, 2> routes;
    /// Whether its other fields are the table of a zone or a pool.
    bool takes_settings = false;
};

inline constexpr std::size_t operation_count = 24;

/// The one table behind both transports.
[[nodiscard]] std::span<const Operation, operation_count> operations();
[[nodiscard]] const Operation* find_operation(std::string_view name);

struct ErrorKind {
    std::string_view name;
    unsigned status = 0;
};

inline constexpr std::size_t error_count = static_cast<std::size_t>(zone::Error::unavailable) + 1;

[[nodiscard]] ErrorKind kind_of(zone::Error error);

}  // namespace numberhub::http
