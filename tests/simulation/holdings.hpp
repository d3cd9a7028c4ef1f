#pragma once

#include <map>
#include <utility>

#include "tests/simulation/referee.hpp"

namespace numberhub::simulation {

/// The numbers that a process trusts under one lease, or under none. It tells the referee of each.
class Holdings {
public:
    Holdings(World& world, Referee& referee, Tenure& tenure)
        : world_(world), referee_(referee), tenure_(tenure) {}

    [[nodiscard]] Tenure& tenure() const { return tenure_; }
    [[nodiscard]] const std::map<Number, Belief*>& all() const { return held_; }
    /// Null if there is none.
    [[nodiscard]] const Belief* any() const {
        return held_.empty() ? nullptr : world_.any_of(held_).second;
    }

    /// Returns false if the process has already acted on this holding, or on a later one.
    bool take(Belief belief, Seq since) {
        if (since <= outdated_[belief.number]) {
            return false;
        }
        let_go(belief.number, since);
        since_[belief.number] = since;
        belief.tenure = &tenure_;
        held_[belief.number] = &referee_.told_number(belief);
        return true;
    }

    /// Call it before sending a request with this `if_seq`. A later "yours" stands.
    void let_go(Number number, Seq if_seq) {
        outdated_[number] = std::max(outdated_[number], if_seq);
        if (const auto found = held_.find(number);
            found != held_.end() && since_[number] <= if_seq) {
            held_.extract(found).mapped()->let_go = world_.now();
        }
    }

    void let_go_of_all() {
        for (const auto& [number, belief] : std::exchange(held_, {})) {
            belief->let_go = world_.now();
        }
    }

private:
    World& world_;
    Referee& referee_;
    Tenure& tenure_;
    std::map<Number, Belief*> held_;
    std::map<Number, Seq> since_;
    /// Holdings of the number that began up to this seq are nothing new.
    std::map<Number, Seq> outdated_;
};

}  // namespace numberhub::simulation
