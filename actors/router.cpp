#include "actors/router.hpp"

#include <numeric>
#include <stdexcept>

#include "actors/resizer.hpp"
#include "actors/router_core.hpp"
#include "actors/system.hpp"

namespace actors::detail {
namespace {

void require(bool holds, const std::string& path, const std::string& problem) {
    if (!holds) {
        throw std::invalid_argument("the router " + path + " " + problem);
    }
}

RouterConfig deployed(RouterConfig in_code, const SystemSettings& settings,
                      const std::string& path) {
    const auto found = settings.deployments.find(path);
    if (found != settings.deployments.end() && found->second.logic != RouterConfig::none) {
        return found->second;
    }
    require(in_code.logic != RouterConfig::from_config, path, "has no deployment");
    return in_code;
}

void check(const RouterPlan& plan, const std::string& path) {
    const RouterConfig& config = plan.config;
    if (!plan.factory || !config.paths.empty()) {
        require(!config.resizer, path, "is a group, and only a pool can have a resizer");
        require(config.logic != "smallest-mailbox", path,
                "is a group, and only a pool can use smallest-mailbox");
    }
    require(!config.resizer || config.resizer->messages_per_resize() > 0, path,
            "needs a resizer whose messages_per_resize is positive");
    require(config.within > Duration::zero(), path, "needs a positive 'within'");
    require(config.logic != "tail-chopping" || config.interval > Duration::zero(), path,
            "needs a positive 'interval' for tail-chopping");
}

Dispatcher* dispatcher_for(const RouterConfig& config, const SystemSettings& settings,
                           const std::string& path) {
    if (config.dispatcher.empty()) {
        return nullptr;
    }
    const auto found = settings.dispatchers.find(config.dispatcher);
    require(found != settings.dispatchers.end(), path,
            "names the unknown dispatcher '" + config.dispatcher + "'");
    return found->second;
}

/// One message's way through a router. It holds the table, so no routee retires meanwhile.
class Routing {
public:
    Routing(Cell& router, RouterCore& core, const Routed& routed)
        : router_(router), core_(core), table_(core.table()), routed_(routed) {}

    [[nodiscard]] std::vector<std::size_t> one() const {
        const auto choice = table_->logic->pick(*table_, routed_);
        return choice ? std::vector{*choice} : std::vector<std::size_t>{};
    }

    [[nodiscard]] std::vector<std::size_t> selected() const {
        return table_->logic->select(*table_, routed_);
    }

    [[nodiscard]] std::vector<std::size_t> all() const {
        std::vector<std::size_t> indexes(table_->size());
        std::iota(indexes.begin(), indexes.end(), 0);
        return indexes;
    }

    /// The actors at these places. Whatever cannot be reached is reported, and left out.
    [[nodiscard]] std::vector<ActorRef> resolve(const std::vector<std::size_t>& indexes) const {
        if (router_.mailbox().bars.any(Mailbox::closed)) {
            report(router_.path(), "stopped");
            return {};
        }
        if (indexes.empty()) {
            report_no_choice();
        }
        std::vector<ActorRef> actors;
        for (const std::size_t index : indexes) {
            const RouteeEntry& entry = *table_->entries.at(index);
            CellPtr cell = entry.actor() != nullptr ? entry.actor()->cell()
                                                    : Cell::find(*router_.runtime(), entry.path());
            if (cell && cell->mailbox().type().id == *routed_.type) {
                actors.emplace_back(std::move(cell));
            } else {
                report(entry.path(), cell ? "it takes another type" : "no such actor");
            }
        }
        return actors;
    }

private:
    void report_no_choice() const {
        if (core_.plan().config.logic != "consistent-hash" || routed_.hash_key) {
            return report(router_.path(), "no routee");
        }
        router_.runtime()->events.log(LogLevel::warning, router_.path(),
                                      "a message has no hash key");
        report(router_.path(), "no hash key");
    }

    void report(std::string_view recipient, std::string_view reason) const {
        const void* message = routed_.message;
        router_.runtime()->report_failed_send(
            message != nullptr ? core_.plan().type.subject(message) : "ask", recipient, reason);
    }

    Cell& router_;
    RouterCore& core_;
    std::shared_ptr<const RouteeTable> table_;
    Routed routed_;
};

}  // namespace

RouterBase::RouterBase(const ActorRef& parent, std::string_view name, RouterPlan plan) {
    if (parent.is_stopped()) {
        throw std::runtime_error("a router needs a parent that has not stopped");
    }
    const std::string path = parent.cell()->path_of_child(name);
    if (plan.config.logic == RouterConfig::none) {
        require(plan.factory != nullptr, path, "is a group, and needs a logic");
        actor_ = spawn(parent, name, plan.type, std::move(plan.factory), plan.pool.routee);
        return;
    }
    const SystemSettings& settings = parent.cell()->runtime()->system.settings();
    plan.config = deployed(std::move(plan.config), settings, path);
    check(plan, path);
    Dispatcher* dispatcher = dispatcher_for(plan.config, settings, path);
    core_ = std::make_shared<RouterCore>(std::move(plan), settings.logics);
    actor_ = core_->spawn(parent, name, dispatcher);
}

Delivery RouterBase::manage(RouterCommand&& command) const {
    return core_ ? actor_.as<RouterCommand>().tell(std::move(command)) : Delivery::refused;
}

Delivery RouterBase::route(void* message, std::optional<std::string_view> key, Reach reach,
                           Send send) const {
    if (!core_) {
        return send(actor_, message, true);
    }
    const Routing routing(*actor_.cell(), *core_, {key, message, &core_->plan().type.id});
    const auto routees = routing.resolve(reach == Reach::one   ? routing.one()
                                         : reach == Reach::all ? routing.all()
                                                               : routing.selected());
    Delivery outcome = Delivery::stopped;
    for (const ActorRef& routee : routees) {
        const Delivery delivery = send(routee, message, &routee == &routees.back());
        if (routees.size() > 1) {
            // One answer cannot tell the sender which of several has missed it.
            routee.cell()->report_refusal(delivery, message);
        }
        // The kinds are listed from best to worst.
        outcome = std::min(outcome, delivery);
    }
    core_->count_message();
    return outcome;
}

std::vector<ActorRef> RouterBase::select_for_ask(std::optional<std::string_view> key) const {
    if (!core_) {
        return {actor_};
    }
    const Routing routing(*actor_.cell(), *core_, {key, nullptr, &core_->plan().type.id});
    core_->count_message();
    return routing.resolve(routing.selected());
}

AskTiming RouterBase::timing() const {
    if (!core_) {
        return {};
    }
    const RouterConfig& config = core_->plan().config;
    return {config.within, config.logic == "scatter-gather" ? Duration::zero() : config.interval};
}

}  // namespace actors::detail
