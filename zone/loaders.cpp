#include "zone/loaders.hpp"

#include <memory>

#include "actors/resizer.hpp"

namespace numberhub::zone {
namespace {

/// Each hub has one load under way at most, so the number of zones is the real bound.
constexpr std::size_t loader_mailbox = std::size_t{1} << 30U;

class Loader final : public actors::Actor<Load> {
public:
    Loader(storage::Journal& journal, const Options& options)
        : journal_(journal), options_(options) {}

private:
    void receive(Load& load) override {
        try {
            load.reply.send(
                replay(journal_, load.zone, options_.wall(), options_.limits.history_bytes));
        } catch (const std::exception& error) {
            load.reply.send(std::string{error.what()});
        }
    }

    storage::Journal& journal_;
    const Options& options_;
};

}  // namespace

actors::Router<Load> spawn_loaders(const actors::ActorRef& parent,
                                   const std::vector<actors::Dispatcher*>& workers,
                                   storage::Journal& journal, const Options& options) {
    const actors::ResizerSettings sizes{.upper_bound = static_cast<int>(workers.size()),
                                        .messages_per_resize = 2};
    const actors::RouterConfig routing{.logic = "smallest-mailbox",
                                       .resizer = std::make_shared<actors::PressureResizer>(sizes)};
    actors::PoolOptions placing;
    placing.routee.mailbox_capacity = loader_mailbox;
    placing.dispatchers = workers;
    return actors::spawn_pool(
        parent, "loaders", routing,
        [&journal, &options] { return std::make_unique<Loader>(journal, options); }, placing);
}

}  // namespace numberhub::zone
