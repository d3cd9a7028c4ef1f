#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "numberhub/replies.hpp"

// One type for each operation of docs/api.md, with its fields. An empty text is an absent one.
namespace numberhub::client {

/// Names a request to Cancel.
enum class RequestId : std::uint64_t {};

struct Register {
    using Reply = Registered;
    std::string zone;
    std::string object;
    std::string pool;
    std::optional<Number> number;
    std::optional<std::uint64_t> lease;
    std::string tag;
    std::string hash_key;
    std::optional<Milliseconds> wait;
    /// An exact claim then skips no cooldown, but for a quarantine of this very owner.
    bool reclaim = false;
};

struct Item {
    std::string object;
    std::string pool;
    std::optional<Number> number;
};

/// A bundle: all of it is registered, or none.
struct RegisterAll {
    using Reply = Numbers;
    std::string zone;
    std::vector<Item> objects;
    std::string pool;
    std::optional<std::uint64_t> lease;
    std::string tag;
    std::string hash_key;
    bool reclaim = false;
};

struct Unregister {
    using Reply = Released;
    std::string zone;
    std::vector<std::string> objects;
    std::vector<Number> numbers;
    std::string pool;
    std::optional<Seq> if_seq;
    std::optional<std::uint64_t> lease;
    bool force = false;
};

struct Lookup {
    using Reply = Entry;
    std::string zone;
    std::string object;
    std::optional<Number> number;
};

struct Find {
    using Reply = Entry;
    std::string object;
};

struct List {
    using Reply = Page;
    std::string zone;
    std::string pool;
    std::string owner;
    std::string tag;
    std::optional<Milliseconds> older_than;
    std::optional<std::uint64_t> cursor;
    std::optional<std::uint64_t> limit;
};

struct GetZone {
    using Reply = ZoneStatus;
    std::string zone;
};

struct GetZones {
    using Reply = Zones;
};

enum class Takeover : std::uint8_t { none, keep, release };

struct Lease {
    using Reply = Leased;
    std::string zone;
    std::string owner;
    std::optional<Milliseconds> ttl;
    Takeover takeover = Takeover::none;
};

struct Renew {
    using Reply = Renewed;
    std::string zone;
    std::uint64_t lease = 0;
};

struct Revoke {
    using Reply = Released;
    std::string zone;
    std::uint64_t lease = 0;
};

struct Reserve {
    using Reply = Numbers;
    std::string zone;
    std::uint64_t lease = 0;
    std::string pool;
    std::optional<std::uint64_t> count;
    std::vector<Number> numbers;
    std::string hash_key;
};

struct Transfer {
    using Reply = Transferred;
    std::string zone;
    std::vector<std::string> objects;
    std::vector<Number> numbers;
    std::uint64_t lease = 0;
    std::string to;
    std::optional<Seq> if_seq;
};

struct Sweep {
    using Reply = Released;
    std::string zone;
    std::string tag;
    std::string owner;
    std::string pool;
    std::optional<Milliseconds> older_than;
    std::vector<std::string> keep;
    std::optional<Seq> if_seq;
    std::optional<std::uint64_t> lease;
    bool force = false;
    bool dry_run = false;
};

/// Fails as `stale` unless its values are above all that the connection has had of the sequence.
struct Next {
    using Reply = Issued;
    std::string zone;
    std::string sequence;
    std::uint64_t count = 1;
};

/// Its events go to ConnectionOptions::on_event.
struct Watch {
    using Reply = Done;
    std::string zone;
    std::optional<Seq> after;
};

struct Unwatch {
    using Reply = Done;
    std::string zone;
};

struct Cancel {
    using Reply = Cancelled;
    std::string zone;
    RequestId request{};
};

/// Both ends are inclusive.
struct Range {
    Number first = 0;
    Number last = 0;
};

struct PoolLayout {
    std::vector<Range> ranges;
    std::string selector;
    std::optional<Milliseconds> cooldown;
    std::string fallback;
    std::string when_cooling;
    std::optional<std::uint64_t> max_per_owner;
};

struct GroupLayout {
    std::vector<std::string> pools;
    std::string routing;
};

struct SequenceLayout {
    std::optional<std::uint64_t> start;
    std::optional<std::uint64_t> max;
};

struct CreateZone {
    using Reply = Done;
    std::string zone;
    std::string template_name;
    std::optional<Number> min;
    std::optional<Number> max;
    std::vector<Range> restricted;
    std::optional<Milliseconds> cooldown;
    std::map<std::string, PoolLayout> pools;
    std::map<std::string, GroupLayout> groups;
    std::map<std::string, SequenceLayout> sequences;
};

struct DeleteZone {
    using Reply = Done;
    std::string zone;
    bool force = false;
};

struct SetPool {
    using Reply = Done;
    std::string zone;
    std::string pool;
    PoolLayout layout;
};

struct RemovePool {
    using Reply = Done;
    std::string zone;
    std::string pool;
};

struct Suspend {
    using Reply = Done;
    std::string zone;
    std::string pool;
};

struct Resume {
    using Reply = Done;
    std::string zone;
    /// Without it, every pool of the zone.
    std::string pool;
    bool force = false;
};

using AnyRequest =
    std::variant<Register, RegisterAll, Unregister, Lookup, Find, List, GetZone, GetZones, Lease,
                 Renew, Revoke, Reserve, Transfer, Sweep, Next, Watch, Unwatch, Cancel, CreateZone,
                 DeleteZone, SetPool, RemovePool, Suspend, Resume>;

}  // namespace numberhub::client
