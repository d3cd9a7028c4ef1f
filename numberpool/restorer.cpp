#include "numberpool/restorer.hpp"

#include <algorithm>
#include <deque>
#include <functional>
#include <set>
#include <stdexcept>
#include <string>
#include <tuple>
#include <utility>

#include "numberpool/hub_state.hpp"

namespace numberpool {
namespace {

/// It has no hash, as objects are indexed only at the end.
Key checked_key(std::string_view object, Number number) {
    if (object.size() > max_key_bytes) {
        throw std::runtime_error("the key of number " + std::to_string(number) + " is too long");
    }
    Key key;
    key.text = object;
    return key;
}

void check_holder(Holder holder, Number number) {
    if (holder > Holder{max_holder}) {
        throw std::runtime_error("the holder of number " + std::to_string(number) + " is too high");
    }
}

void fill_pools(HubState& hub) {
    hub.registry.select({}, all_numbers, [&](const Holding& holding) {
        PoolEntry* entry = hub.pools.containing(holding.number);
        if (entry == nullptr) {
            throw std::runtime_error("number " + std::to_string(holding.number) +
                                     " is held, but is outside the layout");
        }
        entry->pool.take(holding.number);
        ++entry->held(!holding.object.empty());
        entry->raise_high_water();
        return true;
    });
}

/// The last cooling of each number, unless it has ended or the number is held, by their ends.
std::vector<Cooling> still_cooling(const std::deque<Cooling>& log, const Registry& registry,
                                   Instant now) {
    const auto is_running = [&](const Cooling& cooling) { return cooling.until > now; };
    const auto oldest =
        std::make_reverse_iterator(std::find_if(log.begin(), log.end(), is_running));
    std::vector<Cooling> result;
    NumberSet seen;
    for (auto cooling = log.rbegin(); cooling != oldest; ++cooling) {
        if (!seen.contains(cooling->number)) {
            seen.insert(cooling->number);
            if (is_running(*cooling) && registry.find(cooling->number) == nullptr) {
                result.push_back(*cooling);
            }
        }
    }
    std::reverse(result.begin(), result.end());
    std::stable_sort(result.begin(), result.end(), [](const Cooling& left, const Cooling& right) {
        return std::tie(left.until, left.owner) < std::tie(right.until, right.owner);
    });
    return result;
}

}  // namespace

struct Restorer::State {
    Registry registry;
    /// These pools stay empty. They follow the layout, for its cooldowns and the selectors' places.
    PoolTable pools{0, 0};
    Doubts doubts;
    std::deque<Cooling> coolings;
    /// The texts that `coolings` views.
    std::set<std::string, std::less<>> owners;
};

Restorer::Restorer() : state_(std::make_unique<State>()) {
    state_->registry.put_off_indexing();
}

Restorer::~Restorer() = default;

void Restorer::set_layout(const Layout& layout) {
    if (const auto fault = find_fault(layout)) {
        throw std::runtime_error(fault->message);
    }
    state_->pools.set_layout(layout);
}

void Restorer::hold(const Holding& holding) {
    Registry& registry = state_->registry;
    const Key key = checked_key(holding.object, holding.number);
    check_holder(holding.holder, holding.number);
    if (registry.find(holding.number) != nullptr) {
        registry.remove(holding.number);
    }
    registry.add(holding.number, key, {.holder = holding.holder, .tag = holding.tag}, holding.since,
                 holding.stamp);
}

void Restorer::bind(Number reserved, std::string_view object, std::string_view tag) {
    Registry& registry = state_->registry;
    if (registry.find(reserved) == nullptr) {
        return;
    }
    registry.set_object(reserved, checked_key(object, reserved));
    if (!tag.empty()) {
        registry.set_tag(reserved, tag);
    }
}

void Restorer::transfer(Number number, Holder to, Seq since, Milliseconds stamp) {
    check_holder(to, number);
    if (state_->registry.find(number) != nullptr) {
        state_->registry.transfer(number, to, since, stamp);
    }
}

void Restorer::doubt(Number number, const Doubt& doubt) {
    if (doubt.owner.empty()) {
        throw std::runtime_error("the doubt of number " + std::to_string(number) + " has no owner");
    }
    state_->doubts.remove(number);
    if (state_->registry.find(number) != nullptr) {
        state_->doubts.add(number, doubt);
    }
}

void Restorer::release(Number number, Instant from, std::string_view owner) {
    cool({number, from + state_->pools.cooldown_of(number), owner, from});
}

void Restorer::cool(const Cooling& cooling) {
    if (state_->registry.find(cooling.number) != nullptr) {
        state_->registry.remove(cooling.number);
        state_->doubts.remove(cooling.number);
    }
    std::string_view owner;
    if (!cooling.owner.empty()) {
        const auto known = state_->owners.find(cooling.owner);
        owner =
            known != state_->owners.end() ? *known : *state_->owners.emplace(cooling.owner).first;
    }
    // If the deadline was not saved, the owner may be using the number until the end.
    const Instant deadline = cooling.deadline == Instant{} ? cooling.until : cooling.deadline;
    state_->coolings.push_back({cooling.number, cooling.until, owner, deadline});
}

void Restorer::set_place(Number last_drawn) {
    if (PoolEntry* entry = state_->pools.containing(last_drawn)) {
        entry->pool.set_place(last_drawn);
    }
}

NumberPoolHub Restorer::finish(std::uint64_t seed, Seq seq, Instant now) && {
    const auto state = std::move(state_);
    auto hub = std::make_unique<HubState>(state->pools.layout(), seed, seq);
    for (const auto& entry : state->pools.all()) {
        hub->pools[entry->id].pool.set_place(entry->pool.place());
    }
    hub->registry = std::move(state->registry);
    hub->registry.index_objects();
    fill_pools(*hub);
    hub->doubts = std::move(state->doubts);
    hub->doubts.drop_ended(now);
    for (const Cooling& cooling : still_cooling(state->coolings, hub->registry, now)) {
        hub->pools.adopt(cooling);
    }
    return NumberPoolHub{std::move(hub)};
}

}  // namespace numberpool
