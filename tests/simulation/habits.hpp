#pragma once

#include <initializer_list>
#include <vector>

#include "tests/simulation/world.hpp"

namespace numberhub::simulation {

/// The things that an `Actor` does of its own accord, weighted by the run's tastes.
template <typename Actor>
class Habits {
public:
    struct Habit {
        std::string_view name;
        unsigned weight;
        void (Actor::*act)();
        /// No run goes without it.
        bool is_staple = false;
    };

    Habits(World& world, std::initializer_list<Habit> habits) : world_(world), habits_(habits) {
        for (Habit& habit : habits_) {
            habit.weight *= std::max(world.taste_for(habit.name), habit.is_staple ? 1U : 0U);
            total_ += habit.weight;
        }
    }

    /// Requires a staple among the habits.
    void follow_one(Actor& actor) const {
        auto roll = world_.below(total_);
        for (const Habit& habit : habits_) {
            if (roll < habit.weight) {
                return (actor.*habit.act)();
            }
            roll -= habit.weight;
        }
    }

private:
    World& world_;
    std::vector<Habit> habits_;
    std::uint64_t total_ = 0;
};

}  // namespace numberhub::simulation
