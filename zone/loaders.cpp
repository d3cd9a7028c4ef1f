#include "zone/loaders.hpp"

#include <memory>

#include "actors/resizer.hpp"
#include "zone/refusals.hpp"

namespace numberhub::zone {
namespace {

/// Each hub has one load under way at most, so the number of zones is the real bound.
constexpr std::size_t loader_mailbox = std::size_t{1} << 30U;

Refusal elsewhere(std::string_view zone, const storage::Node& node) {
    Refusal refusal = refuse(node.address.empty() ? Error::unavailable : Error::moved,
                             "zone '{}' is on node '{}'", zone, node.name);
    refusal.address = node.address;
    return refusal;
}

class Loader final : public actors::Actor<Load> {
public:
    Loader(storage::Journal& journal, Placement* placement, const Options& options,
           NodeClock& clock)
        : journal_(journal), placement_(placement), options_(options), clock_(clock) {}

private:
    void receive(Load& load) override {
        try {
            load.reply.send(read(load));
        } catch (const std::exception& error) {
            load.reply.send(std::string{error.what()});
        }
    }

    Loaded read(const Load& load) {
        storage::Claim claim;
        if (placement_ != nullptr) {
            claim = placement_->claim(load.zone, load.may_create);
            if (claim.session == storage::Session::none) {
                return claim.node ? elsewhere(load.zone, *claim.node) : no_such_zone(load.zone);
            }
        }
        return Present{
            replay(journal_, load.zone, options_.wall(), options_.limits.history_bytes, &clock_),
            claim.session};
    }

    storage::Journal& journal_;
    Placement* placement_;
    const Options& options_;
    NodeClock& clock_;
};

}  // namespace

actors::Router<Load> spawn_loaders(const actors::ActorRef& parent,
                                   const std::vector<actors::Dispatcher*>& workers,
                                   storage::Journal& journal, Placement* placement,
                                   const Options& options, NodeClock& clock) {
    const actors::ResizerSettings sizes{.upper_bound = static_cast<int>(workers.size()),
                                        .messages_per_resize = 2};
    const actors::RouterConfig routing{.logic = "smallest-mailbox",
                                       .resizer = std::make_shared<actors::PressureResizer>(sizes)};
    actors::PoolOptions placing;
    placing.routee.mailbox_capacity = loader_mailbox;
    placing.dispatchers = workers;
    return actors::spawn_pool(
        parent, "loaders", routing,
        [&journal, placement, &options, &clock] {
            return std::make_unique<Loader>(journal, placement, options, clock);
        },
        placing);
}

}  // namespace numberhub::zone
