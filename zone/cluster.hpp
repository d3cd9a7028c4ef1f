#pragma once

#include <deque>
#include <functional>
#include <vector>

#include "zone/cluster_gateway.hpp"
#include "zone/directory.hpp"
#include "zone/service.hpp"

namespace numberhub::zone {

/// This node's part in a cluster: it takes up the zones that belong here, gives away the others,
/// and reaches those that are elsewhere.
class Cluster {
public:
    Cluster(const ServiceParts& parts, std::deque<Directory>& directories,
            const Relay::Submit& submit_here);
    Cluster(const Cluster&) = delete;
    Cluster& operator=(const Cluster&) = delete;
    ~Cluster();

    /// Comes once the directories exist.
    void start();
    /// Stops wanting zones. `done` runs when all have gone, or no other node wants them.
    void hand_over(std::function<void()> done);

    void describe(std::function<void(std::optional<ClusterStatus>)> done);

    Placement placement;
    Relay relay;
    ClusterGateway gateway;

private:
    void on_roll_call(const storage::Census& census);
    void await_hand_over(const std::function<void()>& done);

    actors::System& system_;
    std::deque<Directory>& directories_;
};

}  // namespace numberhub::zone
