#pragma once

#include <list>

#include "tests/simulation/layouts.hpp"
#include "tests/simulation/process.hpp"

namespace numberhub::simulation {

/// Looks after one zone, one request at a time, with no regard for the game.
class Operator {
public:
    /// It asks the `processes` which objects are alive before a guarded sweep.
    Operator(Stage& stage, const std::list<Process>& processes);
    Operator(const Operator&) = delete;
    Operator& operator=(const Operator&) = delete;

    [[nodiscard]] bool is_idle() const { return link_.open_errands() == 0; }
    /// For the configuration file.
    [[nodiscard]] Plan new_layout() { return planner_.whole_zone(); }

    void act();
    /// From now on it changes nothing, and a deleted zone stays deleted.
    void retire() { is_retired_ = true; }
    /// Checks that nothing is left of the dead owners, by taking every number that has no holder.
    /// It is done when it is idle again.
    void take_all_that_is_free();

    /// The referees of all zones, for a sweep of them all.
    std::vector<Referee*> referees;

private:
    [[nodiscard]] std::shared_ptr<Errand> errand(zone::Op op) const;
    void send(std::shared_ptr<Errand> errand, Errand::Then then = {});
    void send(std::shared_ptr<Errand> errand, Plan plan);
    void create_zone();
    void resume_all();
    void check_status(const zone::ZoneStatus& status);
    void take_all_but(const zone::Page& held);

    void force_release();
    void force_sweep();
    void sweep_all_zones();
    void tidy();
    void set_pool();
    void remove_pool();
    void suspend();
    void delete_zone();
    void look();

    Stage& stage_;
    World& world_;
    const std::list<Process>& processes_;
    Link link_;
    Planner planner_;
    Habits<Operator> habits_;
    bool is_retired_ = false;
    bool is_zone_missing_ = false;
    /// From a restore until all pools have been resumed.
    bool is_recovering_ = false;
    /// The pool that it will resume.
    std::string_view suspended_;
};

}  // namespace numberhub::simulation
