#include "tests/simulation/referee.hpp"

#include <algorithm>
#include <format>
#include <tuple>

namespace numberhub::simulation {
namespace {

using enum Ask::Kind;

bool may_act_between(const Ask& ask, TimePoint from, TimePoint to) {
    return !ask.is_refused && ask.sent <= to && ask.settled >= from;
}

/// With no lease, whoever registers an object again takes its promise over.
bool passes_on(const Belief& earlier, const Belief& later) {
    return !earlier.is_leased() && !later.is_leased() && !later.is_drawn &&
           earlier.object == later.object;
}

/// When the promise ends, before its cooldown. Only one with no lease can be ended by others.
TimePoint end_of(const Belief& belief, const std::vector<const Ask*>& asks) {
    TimePoint end = std::min(belief.let_go, belief.tenure->deadline);
    for (const Ask* ask : asks) {
        const bool releases = ask->kind == delete_zone ||
                              (ask->kind == release && belief.object.starts_with(ask->prefix));
        if (releases && !belief.is_leased()) {
            end = std::min(end, ask->sent);
        }
    }
    return end;
}

std::string describe(const Belief& belief) {
    const auto time = [](TimePoint point) {
        return point == never ? "the end"
                              : std::format("{}", floor<Milliseconds>(point.time_since_epoch()));
    };
    return std::format("'{}' of {} (seq {}) from {} to {}", belief.object,
                       belief.is_leased() ? belief.tenure->owner : "no lease", belief.seq,
                       time(belief.told), time(std::min(belief.let_go, belief.tenure->deadline)));
}

}  // namespace

std::shared_ptr<Ask> Referee::asked(const Ask& ask) {
    auto kept = std::make_shared<Ask>(ask);
    kept->sent = world_.now();
    longest_cooldown_ = std::max(longest_cooldown_, ask.cooldown);
    if (ask.kind == takeover_keep || ask.kind == takeover_release || ask.kind == delete_zone) {
        lease_asks_.push_back(kept);
    } else {
        for (Number number = ask.first; number <= ask.last; ++number) {
            stories_[number].asks.push_back(kept);
        }
    }
    return kept;
}

void Referee::restored(const BackedUpZone& backup) {
    restores_.push_back({world_.now(), backup});
}

Tenure& Referee::told_lease(const Tenure& tenure, bool by_takeover) {
    // An owner has one lease, so its earlier ones have ended.
    if (!by_takeover && !tenure.owner.empty()) {
        for (const Tenure& other : tenures_) {
            if (other.owner == tenure.owner && other.seq < tenure.seq) {
                told_lease_ended(other);
            }
        }
    }
    return tenures_.emplace_back(tenure);
}

Belief& Referee::told_number(const Belief& belief) {
    Belief& kept = stories_[belief.number].beliefs.emplace_back(belief);
    kept.told = world_.now();
    kept.store = restores_.size();
    return kept;
}

void Referee::told_lease_ended(const Tenure& tenure) {
    if (world_.now() >= tenure.deadline) {
        return;
    }
    const bool is_restored = !restores_.empty() && restores_.back().time >= tenure.asked;
    const auto ends_it = [&](const std::shared_ptr<const Ask>& ask) {
        return (ask->kind == delete_zone || ask->party == tenure.owner) &&
               ask.get() != tenure.origin && may_act_between(*ask, tenure.asked, world_.now());
    };
    world_.promise(is_restored || std::ranges::any_of(lease_asks_, ends_it),
                   "no lease ends before its holder's deadline");
}

void Referee::told_values(std::uint64_t first, std::uint64_t count) {
    for (auto value = first; value < first + count; ++value) {
        world_.promise(values_.insert(value).second, "no sequence value or token comes twice");
    }
}

void Referee::judge() const {
    for (const auto& [number, story] : stories_) {
        std::vector<const Belief*> beliefs;
        beliefs.reserve(story.beliefs.size());
        for (const Belief& belief : story.beliefs) {
            beliefs.push_back(&belief);
        }
        std::ranges::stable_sort(beliefs, {},
                                 [](const Belief* one) { return std::tie(one->store, one->seq); });
        for (auto earlier = beliefs.begin(); earlier != beliefs.end(); ++earlier) {
            const TimePoint end = end_of(**earlier, {});
            for (auto later = earlier + 1; later != beliefs.end(); ++later) {
                if (passes_on(**earlier, **later)) {
                    if ((*earlier)->tenure != (*later)->tenure) {
                        world_.count("excuse: another process repeated the register");
                    }
                    break;
                }
                if ((*later)->told - longest_cooldown_ < end) {
                    judge(story, **earlier, **later);
                }
            }
        }
    }
}

void Referee::judge(const Story& story, const Belief& earlier, const Belief& later) const {
    Pair pair{earlier, later};
    for (const auto* asks : {&story.asks, &lease_asks_}) {
        for (const auto& ask : *asks) {
            if (may_act_between(*ask, earlier.asked, later.told)) {
                pair.asks.push_back(ask.get());
            }
        }
    }
    const TimePoint end = end_of(earlier, pair.asks);
    const bool overlaps = later.told < end;
    if (later.told - longest_cooldown_ >= end ||
        (!overlaps && later.told - cooldown_owed(story, pair) >= end)) {
        if (later.told < end_of(earlier, {})) {
            world_.count("excuse: a forced or unguarded release");
        }
        return;
    }
    if (const auto reason =
            excuse(pair, overlaps).or_else([&] { return limit_of_restore(pair); })) {
        return world_.count(*reason);
    }
    world_.promise(false, std::format("{}: {} is {}, and {}",
                                      overlaps ? "no two processes trust one number"
                                               : "a number cools after its last use",
                                      earlier.number, describe(earlier), describe(later)));
}

/// A restore cannot protect what its backup does not know.
std::optional<std::string_view> Referee::limit_of_restore(const Pair& pair) const {
    const auto& [earlier, later, asks] = pair;
    for (auto store = earlier.store; store < later.store; ++store) {
        const BackedUpZone& backup = restores_[store].backup;
        if (!backup.exists) {
            return "restore: the zone was made after the backup";
        }
        if (earlier.tenure->ttl > backup.longest_ttl) {
            return "restore: the lease was longer than the backup's";
        }
        if (!earlier.is_leased() && earlier.told >= backup.taken) {
            return "restore: the number was given with no lease after the backup";
        }
        const auto kept = backup.unleased.find(later.number);
        if (kept != backup.unleased.end() && kept->second == later.object && !later.is_leased() &&
            !later.is_drawn) {
            return "restore: a repeat got the number that the backup has for its object";
        }
    }
    return std::nullopt;
}

/// The shortest that an operator had asked for, of those that may have been in force.
Milliseconds Referee::cooldown_owed(const Story& story, const Pair& pair) const {
    const auto is_undone = [&](const Ask& ask) {
        return std::ranges::any_of(restores_, [&](const Restore& restore) {
            return may_act_between(ask, restore.backup.taken, restore.time);
        });
    };
    TimePoint in_force_since = TimePoint::min();
    for (const auto& ask : story.asks) {
        if (ask->kind == cooldown && ask->is_granted && ask->settled < pair.earlier.asked &&
            !is_undone(*ask)) {
            in_force_since = ask->sent;
        }
    }
    Milliseconds shortest = longest_cooldown_;
    for (const auto& ask : story.asks) {
        if (ask->kind == cooldown && may_act_between(*ask, in_force_since, pair.later.told)) {
            shortest = std::min(shortest, ask->cooldown);
        }
    }
    return shortest;
}

/// An excuse belongs to the party that asked for it, and to whoever that party hands the number to.
/// It never covers a draw.
std::optional<std::string_view> Referee::excuse(const Pair& pair, bool overlaps) const {
    const auto& [earlier, later, asks] = pair;
    if (later.is_drawn) {
        return std::nullopt;
    }
    if (!overlaps && earlier.is_leased() && earlier.tenure == later.tenure) {
        return "excuse: its holder asked for it again";
    }
    const TimePoint store_lost =
        earlier.store < later.store ? restores_[earlier.store].time : never;
    std::map<std::string_view, std::string_view> excused;
    for (const Ask* ask : asks) {
        const bool is_own = earlier.is_leased() && ask->party == earlier.tenure->owner;
        if (is_own && ask->kind == takeover_keep) {
            excused.emplace(ask->party, "excuse: a takeover kept it");
        } else if (is_own && (ask->kind == claim || ask->kind == reclaim)) {
            excused.emplace(ask->party, "excuse: the same owner claimed it");
        } else if (is_own && ask->kind == transfer && !overlaps) {
            excused.emplace(ask->to, "excuse: its holder handed it over");
        } else if (ask->kind == claim && !overlaps) {
            excused.emplace(ask->party, "excuse: an exact claim skipped the cooldown");
        } else if (ask->kind == claim && store_lost != never && ask->settled >= store_lost) {
            excused.emplace(ask->party, "restore: an exact claim was taken at its word");
        }
    }
    for (std::size_t known = 0; std::exchange(known, excused.size()) != excused.size();) {
        for (const Ask* ask : asks) {
            if (ask->kind == transfer && excused.contains(ask->party)) {
                excused.emplace(ask->to, "excuse: a successor handed it on");
            }
        }
    }
    const auto found = excused.find(later.party());
    return found != excused.end() ? std::optional{found->second} : std::nullopt;
}

}  // namespace numberhub::simulation
