#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "actors/dispatcher.hpp"
#include "zone/batch.hpp"
#include "zone/placement.hpp"

namespace numberhub::zone {

/// Has requests applied on whichever nodes their zones are, and follows zones that move meanwhile.
/// It goes through the journal's mail, so nodes need no address or token for each other. It runs
/// on the first thread.
class Relay {
public:
    using Submit = std::function<void(std::shared_ptr<Batch>)>;
    using OnCensus = actors::Function<void(std::optional<storage::Census>)>;

    Relay(Placement& placement, actors::Dispatcher& thread, actors::Dispatcher& worker,
          Submit submit_here);

    /// The calls must each be for another zone, and safe to repeat. Those that have no other answer
    /// after `patience` are `unavailable`. An entry that is found ends them all.
    void submit(std::shared_ptr<Batch> batch, std::chrono::milliseconds patience);
    /// Gives nothing if the journal does not answer.
    void take_census(OnCensus done);

    void on_mail(std::string bytes);
    /// Gives up on the answers of nodes that have gone.
    void on_roll_call(const std::vector<storage::Node>& nodes);

private:
    struct Errand;

    /// The calls of an errand that went to one node.
    struct Part {
        std::shared_ptr<Errand> errand;
        storage::Session node{};
        std::vector<std::size_t> calls;
    };

    void attempt(const std::shared_ptr<Errand>& errand, std::vector<std::size_t> calls);
    void retry(const std::shared_ptr<Errand>& errand, std::vector<std::size_t> calls);
    void share_out(const std::shared_ptr<Errand>& errand, const std::vector<std::size_t>& calls,
                   const storage::Census& census);
    void send(storage::Session to, std::string letter, std::function<void()> on_failure);
    /// `replies` is empty if the part was lost.
    void end_part(std::uint64_t id, std::span<Call> replies);
    void finish(Errand& errand);

    Placement& placement_;
    actors::Dispatcher& thread_;
    actors::Dispatcher& worker_;
    Submit submit_here_;
    std::map<std::uint64_t, Part> parts_;
    std::uint64_t last_id_ = 0;
};

}  // namespace numberhub::zone
