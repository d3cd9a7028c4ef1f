#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "numberpool/number.hpp"
#include "zone/status.hpp"

namespace numberhub::zone {

using numberpool::Number;
using numberpool::Seq;

enum class Error : std::uint8_t {
    bad_request,
    out_of_range,
    unauthorized,
    forbidden,
    unknown_zone,
    unknown_pool,
    not_found,
    exhausted,
    number_taken,
    already_registered,
    not_owner,
    stale,
    owner_busy,
    quota,
    in_use,
    suspended,
    cancelled,
    lease_expired,
    too_old,
    too_large,
    moved,
    overloaded,
    unavailable,
};

/// One target that stood in a request's way.
struct Conflict {
    Error error = Error::bad_request;
    std::string object;
    std::optional<std::int64_t> number;
    std::optional<Seq> since;
};

struct Refusal {
    Error error = Error::unavailable;
    std::string message;
    std::optional<std::uint64_t> retry_after_ms;
    std::vector<Conflict> conflicts;
    /// For `moved`: where to ask instead.
    std::string address;
    /// For `stale`: the target's.
    std::optional<Seq> since;
};

struct Done {};

/// The request waits. Its reply comes later, through Caller::on_late_reply().
struct Waiting {};

struct Registered {
    Number number = 0;
    std::string pool;
    bool existing = false;
};

/// For a bundle, and for `reserve`.
struct Numbers {
    std::vector<Number> numbers;
};

struct Released {
    std::uint64_t released = 0;
};

enum class State : std::uint8_t { free, registered, reserved, cooling };

/// Empty texts are absent. `since` and `age_ms` have a meaning only if the number is held.
struct Entry {
    State state = State::free;
    Number number = 0;
    std::string pool;
    Seq since = 0;
    std::uint64_t age_ms = 0;
    std::string object;
    std::string owner;
    std::string tag;
    /// For `find`.
    std::string zone;
};

struct Page {
    std::vector<Entry> entries;
    std::optional<std::uint64_t> cursor;
};

struct Zones {
    std::vector<ZoneStatus> zones;
};

struct Leased {
    std::uint64_t lease = 0;
    std::uint64_t ttl_ms = 0;
    std::uint64_t held = 0;
    Seq revision = 0;
};

struct Renewed {
    std::uint64_t ttl_ms = 0;
    Seq revision = 0;
};

struct Transferred {
    std::uint64_t transferred = 0;
};

struct Swept {
    std::uint64_t released = 0;
    std::uint64_t skipped = 0;
};

struct Issued {
    std::uint64_t first = 0;
    std::uint64_t count = 0;
};

struct Cancelled {
    bool cancelled = false;
};

using Outcome =
    std::variant<Done, Waiting, Refusal, Registered, Numbers, Released, Entry, Page, ZoneStatus,
                 Zones, Leased, Renewed, Transferred, Swept, Issued, Cancelled>;

struct Reply {
    Outcome outcome;
    /// The zone's seq just after the request, if it succeeded and concerned one zone.
    std::optional<Seq> seq;
};

}  // namespace numberhub::zone
