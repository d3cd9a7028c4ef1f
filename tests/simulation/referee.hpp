#pragma once

#include <deque>
#include <map>
#include <memory>
#include <set>
#include <vector>

#include "tests/simulation/world.hpp"

namespace numberhub::simulation {

/// A request that can end a promise early, or that sets its length.
struct Ask {
    enum class Kind : std::uint8_t {
        /// A forced or unguarded release.
        release,
        claim,
        reclaim,
        transfer,
        takeover_keep,
        takeover_release,
        delete_zone,
        cooldown,
    };

    Kind kind;
    Number first = 0;
    Number last = first;
    /// Who asks: an owner or, with no lease, the object.
    std::string_view party;
    /// Of a transfer.
    std::string_view to;
    /// Of a release: it reaches only the objects whose names start with this.
    std::string_view prefix;
    /// Zero for `reuse-oldest`, which asks to skip it.
    Milliseconds cooldown{0};

    /// It can take effect from when it is sent until no copy of it is on its way.
    TimePoint sent;
    TimePoint settled = never;
    /// What its sender was told, if that leaves no doubt.
    bool is_granted = false;
    bool is_refused = false;
};

/// A process's trust in one lease, or in having none.
struct Tenure {
    /// Empty with no lease.
    std::string_view owner;
    Milliseconds ttl{0};
    TimePoint asked;
    Seq seq = 0;
    /// By the process's own count, or when it gave the lease up. Once passed, it never moves.
    TimePoint deadline = never;
    /// The takeover that began it, if only one copy of that was sent.
    const Ask* origin = nullptr;
};

/// "This number is yours", as one process was told it.
struct Belief {
    Number number = 0;
    /// Empty for a reserved number.
    std::string_view object;
    const Tenure* tenure = nullptr;
    /// The reply left no doubt that this was a new draw: no claim, repeat or hand-over.
    bool is_drawn = false;
    Seq seq = 0;
    TimePoint asked;

    TimePoint told;
    TimePoint let_go = never;
    /// How many restores came before it.
    std::size_t store = 0;

    [[nodiscard]] bool is_leased() const { return !tenure->owner.empty(); }
    [[nodiscard]] std::string_view party() const { return is_leased() ? tenure->owner : object; }
};

/// What an operator sees of one zone on opening a backup.
struct BackedUpZone {
    TimePoint taken;
    bool exists = false;
    Milliseconds longest_ttl{0};
    std::map<Number, std::string> unleased;
};

/// Holds one zone to this promise: from when a process is told that a number is its own until it
/// lets go or its own deadline passes, and for the cooldown after, nobody else gets that number,
/// unless someone asked for just that.
///
/// It knows only what each process asked and was told, and when. It sees nothing of the server.
class Referee {
public:
    explicit Referee(World& world) : world_(world) {}

    std::shared_ptr<Ask> asked(const Ask& ask);
    void restored(const BackedUpZone& backup);

    // What these two return lasts as long as the referee, and the process keeps it up to date.
    Tenure& told_lease(const Tenure& tenure, bool by_takeover);
    Belief& told_number(const Belief& belief);

    void told_lease_ended(const Tenure& tenure);
    void told_values(std::uint64_t first, std::uint64_t count);

    /// Compares all that was believed of each number. It comes last, as a reply may be heard long
    /// after a later one.
    void judge() const;

private:
    struct Restore {
        TimePoint time;
        BackedUpZone backup;
    };
    struct Story {
        std::deque<Belief> beliefs;
        std::vector<std::shared_ptr<const Ask>> asks;
    };
    /// Two beliefs in one number, in the order of their replies' seq.
    struct Pair {
        const Belief& earlier;
        const Belief& later;
        /// All that may have taken effect between them.
        std::vector<const Ask*> asks;
    };

    void judge(const Story& story, const Belief& earlier, const Belief& later) const;
    [[nodiscard]] std::optional<std::string_view> limit_of_restore(const Pair& pair) const;
    [[nodiscard]] Milliseconds cooldown_owed(const Story& story, const Pair& pair) const;
    [[nodiscard]] std::optional<std::string_view> excuse(const Pair& pair, bool overlaps) const;

    World& world_;
    std::map<Number, Story> stories_;
    std::deque<Tenure> tenures_;
    /// Takeovers and deletions, which concern every number.
    std::vector<std::shared_ptr<const Ask>> lease_asks_;
    std::vector<Restore> restores_;
    Milliseconds longest_cooldown_{0};
    std::set<std::uint64_t> values_;
};

}  // namespace numberhub::simulation
