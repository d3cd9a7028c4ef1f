#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "storage/journal.hpp"

namespace numberhub::storage {

/// One unbroken membership of a node. A node that the others have given up on joins with a new one.
enum class Session : std::int64_t { none };

struct Node {
    std::string name;
    /// It may be empty while the node starts.
    std::string address;
    Session session{};
    /// False while it starts or stops.
    bool wants_zones = false;

    friend bool operator==(const Node&, const Node&) = default;
};

struct ZoneOwner {
    std::string zone;
    Session owner{};
};

/// Both are sorted by name. Deleted zones are left out.
struct Census {
    std::vector<Node> nodes;
    std::vector<ZoneOwner> zones;
};

struct Claim {
    /// The session under which this node has the zone, if it has.
    Session session{};
    /// Otherwise the node to ask, or nothing if the zone does not exist.
    std::optional<Node> node;
};

/// A journal that several nodes use. A zone's rows are written only by the node that last claimed
/// it. Methods that reach the store block, and throw StorageError.
class SharedJournal : public Journal {
public:
    /// These run on the journal's own thread, and must not block.
    struct Listener {
        /// Several times a second. The census has only the zones that have no owner.
        std::function<void(const Census&)> on_roll_call;
        std::function<void(std::string)> on_mail;
        /// Something that an operator should know.
        std::function<void(const std::string&)> on_notice;
    };

    /// The node on which a zone belongs, or null if none wants zones.
    using HomeAmong = std::function<const Node*(std::span<const Node>)>;

    /// Replaces the listener. The old one is not called after this returns.
    virtual void listen(Listener listener) = 0;

    /// Takes a zone that belongs here, unless another node has it, and lets go of one that does
    /// not. This node must not be serving the zone. Taking it, also from itself, shuts out every
    /// earlier write, so a replay then shows all that will ever count.
    virtual Claim claim(const std::string& zone, bool may_create, const HomeAmong& home_among) = 0;

    /// Takes a journal wherever it belongs, unless a live node has it.
    Claim claim_here(const std::string& name) {
        return claim(name, true, [](std::span<const Node> /*nodes*/) { return nullptr; });
    }

    [[nodiscard]] virtual Session session() const = 0;
    /// Whether, at this moment, no other node can have taken this session's zones. It is quick.
    [[nodiscard]] virtual bool holds(Session session) const = 0;

    [[nodiscard]] virtual Census census() = 0;
    /// Mail is not durable, and is lost if the session ends.
    virtual void send(Session to, std::string_view mail) = 0;

    /// `address` is where clients reach this node.
    virtual void want_zones(std::string address) = 0;
    virtual void stop_wanting_zones() = 0;
    /// Frees this node's name and zones at once. It must not be serving any. If that fails, it is
    /// a notice, and the others remove the node in time.
    virtual void leave() = 0;
};

}  // namespace numberhub::storage
