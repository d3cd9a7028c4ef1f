#include "zone/pools.hpp"

#include <map>
#include <stdexcept>

#include "actors/actor.hpp"

namespace numberhub::zone {
namespace {

class Accessor final : public actors::Actor<AccessorMail> {
public:
    explicit Accessor(numberpool::Pool& pool) : pool_(pool) {}

private:
    void receive(AccessorMail& mail) override { numberpool::serve(pool_, *mail.request); }

    numberpool::Pool& pool_;
};

/// A group's pools, as its routing logic sees them for one draw.
class Members final : public actors::Candidates {
public:
    Members(const Pools& pools, numberpool::NumberPoolHub& numbers, const Target& group,
            Holder holder, Instant now)
        : pools_(pools), numbers_(numbers), group_(group), holder_(holder), now_(now) {}

    [[nodiscard]] std::size_t size() const override { return group_.pools.size(); }

    [[nodiscard]] bool is_eligible(std::size_t index) const override {
        return admits_all_ || numbers_.can_draw(group_.pools[index], holder_, now_);
    }

    [[nodiscard]] std::optional<std::size_t> mailbox_depth(std::size_t index) const override {
        return pools_.waiting_for(group_.pools[index]);
    }

    [[nodiscard]] std::uint64_t free(std::size_t index) const {
        return numbers_.counts(group_.pools[index], now_).free;
    }

    void admit_all() { admits_all_ = true; }

private:
    const Pools& pools_;
    numberpool::NumberPoolHub& numbers_;
    const Target& group_;
    Holder holder_;
    Instant now_;
    bool admits_all_ = false;
};

class MostFree final : public actors::RoutingLogic {
public:
    std::optional<std::size_t> pick(const actors::Candidates& candidates,
                                    const actors::Routed& routed) override {
        const Members& members = *routed.as<Members>();
        std::optional<std::size_t> best;
        std::uint64_t most = 0;
        // Starting after the last choice makes ties take turns.
        for (std::size_t turn = 0; turn < candidates.size(); ++turn) {
            const std::size_t index = (place() + turn) % candidates.size();
            if (const auto free = members.free(index);
                (!best || free > most) && candidates.is_eligible(index)) {
                best = index;
                most = free;
            }
        }
        if (best) {
            set_place(*best + 1);
        }
        return best;
    }
};

bool is_before(const Target& target, std::string_view name) {
    return target.name < name;
}

}  // namespace

Pools::Pools(actors::ActorRef hub, std::size_t max_waiters)
    : hub_(std::move(hub)), max_waiters_(max_waiters) {}

void Pools::follow(ZoneState& state) {
    numbers_ = state.exists() ? &*state.numbers : nullptr;
    follow_pools(state);
    std::vector<Target> targets;
    targets.reserve(members_.size() + state.layout.groups.size());
    for (std::uint32_t index = 0; const auto& pool : state.layout.numbers.pools) {
        targets.push_back({pool.name, {PoolId{index++}}});
    }
    for (const GroupLayout& group : state.layout.groups) {
        targets.push_back(make_group(group, state.seed + state.seq));
        if (const Target* old = find(group.name); old != nullptr && old->is_group()) {
            targets.back().logic->set_place(old->logic->place());
        }
    }
    std::sort(targets.begin(), targets.end(),
              [](const Target& one, const Target& other) { return is_before(one, other.name); });
    targets_ = std::move(targets);
    generic_ = find(numberpool::generic_pool);
    if (numbers_ != nullptr) {
        numbers_->set_access(this);
    }
}

void Pools::follow_pools(const ZoneState& state) {
    if (!parent_ && state.exists()) {
        parent_ = actors::spawn_supervisor(
            hub_, "pools", actors::Supervision::always(actors::Directive::escalate));
    }
    std::map<std::string_view, Member*> old;
    for (Member& one : members_) {
        old.emplace(one.accessor.name(), &one);
    }
    std::vector<Member> members;
    for (std::uint32_t index = 0; const auto& layout : state.layout.numbers.pools) {
        numberpool::Pool& pool = numbers_->pool(PoolId{index++});
        if (const auto kept = old.extract(layout.name)) {
            members.push_back(*kept.mapped());
        } else {
            members.push_back({actors::spawn(parent_, layout.name,
                                             [&pool] { return std::make_unique<Accessor>(pool); },
                                             {.mailbox_capacity = max_waiters_ + 1})});
        }
    }
    for (const auto& [name, dropped] : old) {
        dropped->accessor.stop();
    }
    members_ = std::move(members);
}

Target Pools::make_group(const GroupLayout& group, std::uint64_t seed) {
    static const actors::CustomLogics custom{
        {"most-free", [](actors::RouteePaths /*paths*/) { return std::make_unique<MostFree>(); }}};
    Target target{group.name};
    std::vector<std::string> paths;
    for (const std::string& name : group.pools) {
        target.pools.push_back(numbers_->pool_named(name).value());
        paths.push_back(member(target.pools.back()).accessor.path());
    }
    target.logic = actors::make_logic(routing_names.at(static_cast<std::size_t>(group.routing)),
                                      paths, {.seed = seed, .rotate_ties = true}, custom);
    return target;
}

Target* Pools::find(std::string_view name) {
    const auto found = std::lower_bound(targets_.begin(), targets_.end(), name, is_before);
    return found != targets_.end() && found->name == name ? &*found : nullptr;
}

std::span<const PoolId> Pools::route_in_group(Target& group, std::string_view hash_key,
                                              Holder holder, Instant now) {
    actors::RoutingLogic& logic = *group.logic;
    if (places_.empty() || places_.back().first != &logic) {
        places_.emplace_back(&logic, logic.place());
    }
    Members members{*this, *numbers_, group, holder, now};
    const actors::Routed routed{hash_key, &members, &typeid(Members)};
    if (const auto index = logic.pick(members, routed)) {
        return {&group.pools[*index], 1};
    }
    // No member can serve, so the routing decides whose fallback comes first.
    members.admit_all();
    const auto first = static_cast<std::ptrdiff_t>(logic.pick(members, routed).value_or(0));
    route_ = group.pools;
    std::rotate(route_.begin(), route_.begin() + first, route_.end());
    return route_;
}

void Pools::undo_routes() {
    for (; !places_.empty(); places_.pop_back()) {
        places_.back().first->set_place(places_.back().second);
    }
}

std::vector<Parked> Pools::park(const Target& target) {
    std::vector<Parked> parked;
    for (const PoolId pool : target.pools) {
        const auto& accessor = member(pool).accessor;
        parked.push_back({accessor, accessor.park({}).ticket});
    }
    return parked;
}

std::uint64_t Pools::waiting_for(PoolId pool) const {
    return member(pool).accessor.mailbox_depth();
}

void Pools::count_exhausted(const Target& target) {
    for (const PoolId pool : target.pools) {
        ++members_[static_cast<std::size_t>(pool)].times_exhausted;
    }
}

std::uint64_t Pools::times_exhausted(PoolId pool) const {
    return member(pool).times_exhausted;
}

void Pools::send(PoolId pool, numberpool::PoolRequest& request) {
    AccessorMail mail{&request};
    if (const auto& accessor = member(pool).accessor; !accessor.hand_over(mail)) {
        throw std::runtime_error(accessor.path() + " has failed");
    }
}

}  // namespace numberhub::zone
