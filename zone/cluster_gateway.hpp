#pragma once

#include <deque>
#include <map>
#include <memory>
#include <vector>

#include "zone/relay.hpp"

namespace numberhub::zone {

/// Passes batches on to this node's zones, but takes `zones`, `find` and a sweep of all zones to
/// the whole cluster. A caller's later requests wait for such a one, so that they keep their order.
class ClusterGateway {
public:
    ClusterGateway(Relay& relay, std::vector<actors::Dispatcher*> threads,
                   Relay::Submit submit_here);

    /// As Gateway::submit().
    void submit(std::shared_ptr<Batch> batch);

private:
    using Line = std::deque<std::shared_ptr<Batch>>;

    /// Goes on with the batch at the head of its caller's line, from this call.
    void advance(const std::shared_ptr<Batch>& batch, std::size_t first);
    void ask_all_zones(Call& call, std::function<void()> done);

    Relay& relay_;
    std::vector<actors::Dispatcher*> threads_;
    Relay::Submit submit_here_;
    /// For each thread.
    std::vector<std::map<const Caller*, Line>> lines_;
};

}  // namespace numberhub::zone
