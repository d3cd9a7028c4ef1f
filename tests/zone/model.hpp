#pragma once

#include <algorithm>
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

    /// The promises fix the earliest moment at which something may end. It may end later by what a
    /// crash forgets of the time.
    struct End {
        std::int64_t earliest = 0;
        std::int64_t latest = 0;

        void extend_to(const End& other) {
            earliest = std::max(earliest, other.earliest);
            latest = std::max(latest, other.latest);
        }
    };

    struct Cooldown {
        End end;
        /// The owners that were still using the number when it was released, and those that the
        /// server may take to have been.
        std::set<std::string> users;
        std::set<std::string> possible_users;
        bool has_ended = false;
    };

    struct Lease {
        std::uint64_t token = 0;
        std::int64_t ttl = 0;
        /// Until when its process trusts it.
        std::int64_t trusted_until = 0;
        End end;
        bool is_renewed = true;
        /// The server may apply an earlier takeover's deadline to all that a later one keeps.
        std::int64_t predecessors_end = 0;
        Seq revision = 0;
    };

    ZoneLayout layout;
    std::int64_t now = 0;
    Seq seq = 0;
    std::map<Number, Held> held;
    std::map<Number, Cooldown> cooldowns;
    /// For each number, the owners whose processes have not let go of it, and until when they may
    /// use it. Nothing that happens to the number changes that.
    std::map<Number, std::map<std::string, End>> users;
    std::map<std::string, Lease> leases;
    std::map<std::string, Number> places;
    std::set<std::string> suspended;
    std::uint64_t next_item = 1;

    /// Applies a request and predicts its reply. Where the rules leave a choice, it follows the
    /// choice in `actual` if that is allowed.
    Summary apply(const Request& request, const Summary& actual);

    /// The lease ended at some time since `not_before`.
    void expire(const std::string& owner, std::int64_t not_before);
    void restart(bool has_crashed);
    /// Notes a change by someone else to this owner's lease or, without one, to all.
    void revise(const std::string& owner = {});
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
