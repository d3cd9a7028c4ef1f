#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "numberhub/result.hpp"

// The fields are those of docs/api.md. An empty text is an absent one.
namespace numberhub::client {

struct Registered {
    Seq seq = 0;
    Number number = 0;
    std::string pool;
    bool existing = false;
};

struct Numbers {
    Seq seq = 0;
    std::vector<Number> numbers;
};

struct Released {
    Seq seq = 0;
    std::uint64_t released = 0;
    /// For a sweep.
    std::uint64_t skipped = 0;
};

enum class State : std::uint8_t { free, registered, reserved, cooling };

struct Entry {
    /// 0 within a page.
    Seq seq = 0;
    State state = State::free;
    Number number = 0;
    std::string pool;
    Seq since = 0;
    Milliseconds age{0};
    std::string object;
    std::string owner;
    std::string tag;
    /// For Find.
    std::string zone;
};

struct Page {
    Seq seq = 0;
    std::vector<Entry> entries;
    std::optional<std::uint64_t> cursor;
};

struct PoolStatus {
    std::uint64_t size = 0;
    std::uint64_t registered = 0;
    std::uint64_t reserved = 0;
    std::uint64_t cooling = 0;
    std::uint64_t free = 0;
    std::uint64_t waiting = 0;
    std::uint64_t high_water = 0;
    bool suspended = false;
};

struct GroupStatus {
    std::vector<std::string> pools;
    std::string routing;
};

struct SequenceStatus {
    std::uint64_t next = 0;
    std::uint64_t headroom = 0;
};

struct LeaseStatus {
    std::string owner;
    Milliseconds ttl{0};
    Milliseconds expires_in{0};
    std::uint64_t held = 0;
};

struct ZoneStatus {
    Seq seq = 0;
    std::string name;
    /// In a list of zones, one that is not available has only its name.
    bool available = true;
    Number min = 0;
    Number max = 0;
    std::map<std::string, PoolStatus> pools;
    std::map<std::string, GroupStatus> groups;
    std::map<std::string, SequenceStatus> sequences;
    /// Empty in a list of zones.
    std::vector<LeaseStatus> leases;
};

struct Zones {
    std::vector<ZoneStatus> zones;
};

struct Leased {
    Seq seq = 0;
    std::uint64_t lease = 0;
    Milliseconds ttl{0};
    std::uint64_t held = 0;
    Seq revision = 0;
};

struct Renewed {
    Seq seq = 0;
    Milliseconds ttl{0};
    /// The seq of the latest change that anyone else made to the lease. If it is above the seq of
    /// your last List, list again before you count on this renewal.
    Seq revision = 0;
};

struct Transferred {
    Seq seq = 0;
    std::uint64_t transferred = 0;
};

struct Issued {
    Seq seq = 0;
    std::uint64_t first = 0;
    std::uint64_t count = 0;
};

struct Cancelled {
    Seq seq = 0;
    bool cancelled = false;
};

using AnyReply = std::variant<Done, Registered, Numbers, Released, Entry, Page, ZoneStatus, Zones,
                              Leased, Renewed, Transferred, Issued, Cancelled>;

/// One change of a watched zone.
struct Event {
    /// The server's name for it. The last event of a watch that cannot go on is "watch_lost", with
    /// the reason in `cause`, and the `seq` of the event before.
    std::string kind;
    std::string zone;
    Seq seq = 0;
    std::vector<Number> numbers;
    std::vector<std::string> objects;
    std::string cause;
    std::string owner;
    std::string to;
    std::string tag;
    std::string sequence;
    std::uint64_t first = 0;
    std::uint64_t count = 0;
    /// Those of `numbers` that were held already, and that a repeat has given a new `since`.
    std::vector<Number> existing;
};

}  // namespace numberhub::client
