#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "zone/reply.hpp"
#include "zone/request.hpp"

namespace numberhub::zone::test {

/// A reply, cut down to what the model predicts.
struct Summary {
    std::optional<Error> error;
    std::vector<std::uint64_t> values;
    Seq seq = 0;

    friend bool operator==(const Summary&, const Summary&) = default;
};

[[nodiscard]] Summary summarise(const Reply& reply);
[[nodiscard]] std::string to_text(const Summary& summary);

/// The rules of a zone, written the slow and obvious way. Times are in milliseconds.
struct Model {
    struct Held {
        std::string object;
        std::string tag;
        std::string owner;
        Seq since = 0;
        std::int64_t taken_at = 0;
    };

    /// The rules fix its end only to within these bounds, after a restart or an expiry.
    struct Cooldown {
        std::int64_t earliest = 0;
        std::int64_t latest = 0;
        std::string quarantined_for;
        bool has_ended = false;
        /// The journal knows nothing of what an earlier restart added.
        std::int64_t recorded_end = earliest;
    };

    struct Lease {
        std::uint64_t token = 0;
        std::int64_t ttl = 0;
        std::int64_t deadline = 0;
        std::int64_t inherited_deadline = 0;
        Seq inherited_until = 0;
    };

    ZoneLayout layout;
    std::int64_t now = 0;
    Seq seq = 0;
    std::map<Number, Held> held;
    std::map<Number, Cooldown> cooldowns;
    std::map<std::string, Lease> leases;
    std::map<std::string, Number> places;
    std::set<std::string> suspended;
    std::uint64_t next_item = 1;

    /// Applies a request and predicts its reply. Where the rules leave a choice, it follows the
    /// choice in `actual` if that is allowed.
    Summary apply(const Request& request, const Summary& actual);

    /// The lease ended at some time since `not_before`.
    void expire(const std::string& owner, std::int64_t not_before);
    void restart();
    /// Ends the cooldowns that are over, and asks about those that may be.
    void settle_cooldowns(const std::function<bool(Number)>& is_cooling);

    /// Empty for a number in no pool.
    [[nodiscard]] std::string pool_of(Number number) const;
    [[nodiscard]] State state_of(Number number) const;
    [[nodiscard]] std::int64_t cooldown_of(Number number) const;
    [[nodiscard]] const numberpool::PoolLayout& pool(const std::string& name) const;
    /// Releases a held number. Unless `by` is its owner, that is without consent.
    void release(Number number, const std::string& by);
};

}  // namespace numberhub::zone::test
