#pragma once

#include <map>
#include <set>
#include <vector>

#include "tests/simulation/world.hpp"
#include "tests/zone/client.hpp"

namespace numberhub::simulation {

/// Knows all that one zone has stored, and holds its replies and events to that.
class History {
public:
    explicit History(World& world) : world_(world) {}

    [[nodiscard]] Seq stored() const { return stored_; }
    /// The last change before this row.
    [[nodiscard]] static Seq start_of(std::string_view row);

    void store(const std::string& row);
    /// The store goes back to the seq `backed_up`, ends its leases, and goes on from `restored`.
    void restore(Seq backed_up, Seq restored);

    /// Call these as the reply or the event leaves the server.
    void check(const zone::Request& request, const zone::Reply& reply, Seq stored_at_arrival) const;
    void check(const zone::Event& event) const;

    /// For an object that only one request ever named, and that was refused.
    void expect_never_stored(std::string_view object) { refused_.push_back(object); }
    void check_refusals() const;

private:
    /// What a number became at a seq.
    struct Step {
        Seq seq = 0;
        bool is_held = false;
        std::string_view object;
        std::string_view owner;
    };

    [[nodiscard]] Step at(Number number, Seq seq) const;
    [[nodiscard]] bool was_held(Number number, Seq since) const;
    void apply(const zone::Event& event);
    void take(const zone::Event& event, Number number, std::string_view object);
    void check_refusal(const zone::Refusal& refusal, Seq stored_at_arrival) const;
    void check_entry(const zone::Entry& entry, Seq seq) const;
    void check_page(const zone::Request& request, const zone::Page& page, Seq seq) const;
    void check_release(const zone::Request& request, Seq seq) const;

    World& world_;
    Seq stored_ = 0;
    std::map<Seq, zone::test::Heard> events_;
    std::map<Number, std::vector<Step>> steps_;
    std::set<std::string_view> objects_;
    std::vector<std::string_view> refused_;
};

}  // namespace numberhub::simulation
