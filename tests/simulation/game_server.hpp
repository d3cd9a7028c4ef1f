#pragma once

#include "tests/simulation/link.hpp"

namespace numberhub::simulation {

/// Takes, uses and releases numbers by the rules, with a lease or without, and watches its zone.
class GameServer {
public:
    GameServer(World& world, std::unique_ptr<Node>& node, Referee& referee, std::string zone,
               std::string name, bool uses_lease);

    void act();
    /// From now on it only waits for its replies, and lets its lease run out.
    void retire() { is_retired_ = true; }
    void on_server_death() { link_.on_server_death(); }

    [[nodiscard]] bool is_idle() const { return link_.open_errands() == 0; }
    /// What it holds without a lease.
    [[nodiscard]] std::map<Number, std::string> lasting_numbers() const;
    /// Checks that nothing came of the registers that were refused.
    void check_refusals() const;

private:
    std::shared_ptr<Errand> errand(zone::Op op);
    void follow_watch();
    /// Returns whether it may use numbers.
    bool keep_lease();
    void take();
    void release();

    void on_reply(const Errand& errand, const zone::Reply& reply);
    void on_refusal(const Errand& errand, zone::Error error);
    void on_numbers(const Errand& errand, const std::vector<Number>& numbers, Seq seq);
    void on_entry(const zone::Entry& entry, Seq seq) const;

    World& world_;
    Referee& referee_;
    std::string zone_;
    std::string name_;
    bool uses_lease_;
    Link link_;

    /// Empty while it asks for a lease.
    std::shared_ptr<Tenure> tenure_;
    bool is_asking_for_lease_ = false;
    TimePoint next_renewal_;
    TimePoint frozen_until_;
    bool is_retired_ = false;

    /// A reserved number has no object.
    std::map<Number, std::string> held_;
    std::vector<std::string> refused_;
    unsigned objects_made_ = 0;

    std::shared_ptr<zone::test::Client> watching_on_;
    Seq heard_ = 0;
};

}  // namespace numberhub::simulation
