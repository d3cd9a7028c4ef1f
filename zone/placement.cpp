#include "zone/placement.hpp"

#include <utility>

#include "actors/all_of.hpp"

namespace numberhub::zone {

const storage::Node* Placement::home_of(std::string_view zone,
                                        std::span<const storage::Node> nodes) {
    std::vector<const storage::Node*> willing;
    std::vector<std::string> names;
    for (const storage::Node& node : nodes) {
        if (node.wants_zones) {
            willing.push_back(&node);
            names.push_back(node.name);
        }
    }
    if (willing.empty()) {
        return nullptr;
    }
    const std::scoped_lock lock{mutex_};
    if (names != ring_names_) {
        ring_names_ = std::move(names);
        ring_ = actors::make_logic("consistent-hash", ring_names_);
    }
    return willing.at(ring_->pick(actors::AllOf{willing.size()}, {zone}).value_or(0));
}

storage::Claim Placement::claim(const std::string& zone, bool may_create) {
    return journal_.claim(zone, may_create, [&](std::span<const storage::Node> nodes) {
        return home_of(zone, nodes);
    });
}

bool Placement::follow(const std::vector<storage::Node>& nodes) {
    const std::scoped_lock lock{mutex_};
    return std::exchange(nodes_, nodes) != nodes;
}

bool Placement::belongs_here(std::string_view zone) {
    const std::scoped_lock lock{mutex_};
    const storage::Node* home = home_of(zone, nodes_);
    return home == nullptr || home->session == journal_.session();
}

}  // namespace numberhub::zone
