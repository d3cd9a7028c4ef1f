#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "zone/layout.hpp"
#include "zone/scope.hpp"
#include "zone/setting.hpp"

namespace numberhub::zone {

enum class Op : std::uint8_t {
    register_objects,
    unregister,
    lookup,
    list,
    zone,
    zones,
    find,
    lease,
    renew,
    revoke,
    reserve,
    transfer,
    sweep,
    next,
    watch,
    unwatch,
    cancel,
    create_zone,
    delete_zone,
    set_pool,
    remove_pool,
    suspend,
    resume,
    /// Applies a zone's table from the configuration file. No transport offers it.
    configure,
};

[[nodiscard]] constexpr bool may_create_zone(Op op) {
    return op == Op::create_zone || op == Op::configure;
}

/// Objects, owners, tags, sessions and hash keys have 1 to this many bytes of UTF-8.
inline constexpr std::size_t max_key_bytes = 256;

/// The zone name with which a sweep reaches every zone.
inline constexpr std::string_view all_zones = "*";

enum class Takeover : std::uint8_t { none, keep, release };

/// A file's layouts are applied in two rounds, so that either all zones take them or none.
enum class Stage : std::uint8_t {
    apply,
    /// Checks the layout, and keeps it valid until one of the other two. A zone that it would
    /// create answers `unknown_zone`.
    prepare,
    abandon,
};

/// One member of `objects`, `numbers` or `keep`.
struct Item {
    std::string_view object;
    std::string_view pool;
    std::optional<std::int64_t> number;
};

/// The fields of every operation. An empty text is an absent one, and views point into memory that
/// the request's batch owns.
///
/// The decoder checks each field alone: its type, its length, and that only `number` is negative.
/// Zones check what is required, what goes together, and what is in range.
struct Request {
    Op op = Op::zone;
    Takeover takeover = Takeover::none;
    bool force = false;
    bool dry_run = false;
    bool reclaim = false;
    /// For `configure`.
    Stage stage = Stage::apply;

    std::string_view zone;
    /// The caller's name for this request, and in `cancel` for the one to cancel.
    std::string_view id;
    std::string_view request;

    std::string_view object;
    std::string_view pool;
    std::string_view tag;
    std::string_view owner;
    std::string_view to;
    std::string_view hash_key;
    std::string_view sequence;

    std::optional<std::span<const Item>> objects;
    std::optional<std::span<const Item>> numbers;
    std::optional<std::span<const Item>> keep;

    std::optional<std::int64_t> number;
    std::optional<std::uint64_t> lease;
    std::optional<std::uint64_t> if_seq;
    std::optional<std::uint64_t> after;
    std::optional<std::uint64_t> cursor;
    std::optional<std::uint64_t> limit;
    std::optional<std::uint64_t> count;
    /// In `configure`, it is PastRestores::longest_ttl.
    std::optional<std::uint64_t> ttl_ms;
    std::optional<std::uint64_t> wait_ms;
    std::optional<std::uint64_t> older_than_ms;

    /// What `zones`, `find` and a sweep of all zones reach. Absent means every zone.
    const Scope* scope = nullptr;
    /// The table of `create_zone` or `set_pool`. Absent means empty.
    const Setting* settings = nullptr;
    /// For `configure`. Absent asks for the default layout, unless the zone exists.
    const ZoneLayout* layout = nullptr;
};

}  // namespace numberhub::zone
