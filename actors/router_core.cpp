#include "actors/router_core.hpp"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "actors/resizer.hpp"

namespace actors::detail {

RouteeEntry::~RouteeEntry() {
    if (is_retired) {
        actor()->drain_and_stop();
    }
}

const std::string& RouteeEntry::path() const {
    return actor() != nullptr ? actor()->path() : std::get<std::string>(routee);
}

std::optional<std::size_t> RouteeTable::mailbox_depth(std::size_t index) const {
    const ActorRef* actor = entries[index]->actor();
    return actor != nullptr ? std::optional(actor->mailbox_depth()) : std::nullopt;
}

/// The router's own actor.
class RouterCore::Manager final : public Actor<RouterCommand> {
public:
    explicit Manager(std::shared_ptr<RouterCore> core) : core_(std::move(core)) {}

private:
    void pre_start() override {
        watch_routees();
        const std::lock_guard lock(core_->mutex_);
        core_->request_resize_ = [this, turns = executor()] { turns.post([this] { resize(); }); };
        core_->is_resize_due_ = false;
    }

    // The children stay in the list, and are restarted too.
    void pre_restart(const Failure& /*cause*/) override {}

    [[nodiscard]] Supervision supervision() const override { return core_->plan_.pool.supervision; }

    void receive(RouterCommand& command) override {
        std::visit([this](auto& one) { handle(one); }, command);
    }

    void on_terminated(const ActorRef& watched) override { remove(watched); }

    void handle(GetRoutees& request) const {
        std::vector<Routee> routees;
        for (const auto& entry : entries()) {
            routees.push_back(entry->routee);
        }
        request.reply.send(std::move(routees));
    }

    void handle(AddRoutee& request) {
        if (request.routee == Routee(ActorRef())) {
            return warn("an empty reference cannot be a routee");
        }
        RouteeEntries more = entries();
        more.push_back(std::make_shared<RouteeEntry>(std::move(request.routee)));
        grow_to(std::move(more));
    }

    void handle(const RemoveRoutee& request) { remove(request.routee); }

    void handle(const AdjustPoolSize& request) {
        if (!core_->is_pool()) {
            return warn("only a pool's size can be adjusted");
        }
        const auto size = static_cast<std::int64_t>(entries().size()) + request.change;
        set_size(static_cast<std::size_t>(std::max<std::int64_t>(size, 0)));
    }

    void resize() {
        core_->is_resize_due_ = false;
        std::vector<ActorInfo> routees;
        for (const auto& entry : entries()) {
            routees.push_back(entry->actor() != nullptr ? entry->actor()->info()
                                                        : ActorInfo{.path = entry->path()});
        }
        set_size(core_->plan_.config.resizer->size_for(routees));
    }

    void set_size(std::size_t size) {
        RouteeEntries all = entries();
        if (size > all.size()) {
            grow_to(core_->with_children(self_ref(), all, size - all.size()));
        } else if (size < all.size()) {
            all.resize(size);
            shrink_to(std::move(all));
        }
    }

    void remove(const Routee& routee) {
        RouteeEntries rest = entries();
        if (std::erase_if(rest, [&](const auto& entry) { return entry->routee == routee; }) != 0) {
            core_->stops_when_drained_ =
                rest.empty() && core_->is_pool() && !core_->plan_.config.resizer;
            shrink_to(std::move(rest));
        }
        // Stopping sooner would cut short the children that are still handling their mail.
        if (core_->stops_when_drained_ && children().empty()) {
            self_ref().stop();
        }
    }

    void grow_to(RouteeEntries more) {
        core_->stops_when_drained_ = false;
        core_->publish(std::move(more));
        watch_routees();
    }

    void shrink_to(RouteeEntries rest) {
        std::set<CellPtr> kept;
        for (const auto& entry : rest) {
            kept.insert(entry->actor() != nullptr ? entry->actor()->cell() : nullptr);
        }
        for (const auto& entry : entries()) {
            if (const ActorRef* actor = entry->actor(); actor && !kept.contains(actor->cell())) {
                entry->is_retired = actor->cell()->parent() == self_ref().cell();
                if (!entry->is_retired) {
                    unwatch(*actor);
                }
            }
        }
        core_->publish(std::move(rest));
    }

    void watch_routees() {
        for (const auto& entry : entries()) {
            if (const ActorRef* actor = entry->actor()) {
                watch(*actor);
            }
        }
    }

    [[nodiscard]] RouteeEntries entries() const { return core_->table()->entries; }

    void warn(std::string text) const {
        const ActorRef router = self_ref();
        router.cell()->runtime()->events.log(LogLevel::warning, router.path(), std::move(text));
    }

    std::shared_ptr<RouterCore> core_;
};

ActorRef RouterCore::spawn(const ActorRef& parent, std::string_view name, Dispatcher* dispatcher) {
    RouteeEntries entries;
    for (const std::string& path : plan_.config.paths) {
        entries.push_back(std::make_shared<RouteeEntry>(path));
    }
    publish(std::move(entries));
    ActorRef router(parent.cell()->adopt(
        name, message_type<RouterCommand>,
        [core = shared_from_this()] { return std::make_unique<Manager>(core); },
        {.dispatcher = dispatcher}));
    try {
        if (const auto& resizer = plan_.config.resizer; is_pool()) {
            publish(with_children(router, {}, resizer ? resizer->size_for({}) : plan_.config.size));
        }
    } catch (...) {
        router.stop();
        throw;
    }
    router.cell()->launch();
    return router;
}

std::shared_ptr<const RouteeTable> RouterCore::table() const {
    const std::lock_guard lock(mutex_);
    return table_;
}

void RouterCore::count_message() {
    const auto& resizer = plan_.config.resizer;
    if (resizer && ++routed_ % resizer->messages_per_resize() == 0) {
        const std::lock_guard lock(mutex_);
        if (request_resize_ && !is_resize_due_.exchange(true)) {
            request_resize_();
        }
    }
}

RouteeEntries RouterCore::with_children(const ActorRef& router, RouteeEntries entries,
                                        std::size_t count) const {
    for (; count > 0; --count) {
        SpawnOptions options = plan_.pool.routee;
        if (!plan_.pool.dispatchers.empty()) {
            options.dispatcher = least_used_dispatcher(entries);
        }
        entries.push_back(std::make_shared<RouteeEntry>(
            detail::spawn(router, {}, plan_.type, plan_.factory, std::move(options))));
    }
    return entries;
}

Dispatcher* RouterCore::least_used_dispatcher(const RouteeEntries& entries) const {
    std::map<const Dispatcher*, std::size_t> uses;
    for (const auto& entry : entries) {
        if (const ActorRef* actor = entry->actor()) {
            ++uses[&actor->dispatcher()];
        }
    }
    const auto& choices = plan_.pool.dispatchers;
    return *std::min_element(choices.begin(), choices.end(),
                             [&](auto* one, auto* other) { return uses[one] < uses[other]; });
}

void RouterCore::publish(RouteeEntries entries) {
    std::vector<std::string> paths;
    paths.reserve(entries.size());
    for (const auto& entry : entries) {
        paths.push_back(entry->path());
    }
    auto next = std::make_shared<RouteeTable>();
    next->logic = make_logic(plan_.config.logic, paths, {}, logics_);
    next->entries = std::move(entries);
    const auto previous = table();
    if (previous) {
        next->logic->set_place(previous->logic->place());
    }
    const std::lock_guard lock(mutex_);
    table_ = std::move(next);
}

}  // namespace actors::detail
