#include "clients/cpp/src/holdings.hpp"

#include <algorithm>
#include <utility>

namespace numberhub::client::detail {

void Holdings::set_use(Holding& holding, Use use) {
    if (holding.use == Use::at_hand) {
        --at_hand_[holding.pool];
    }
    holding.use = use;
}

void Holdings::set_held(Holding& holding, bool is_held) {
    if (std::exchange(holding.is_held, is_held) != is_held) {
        is_held ? ++held_ : --held_;
    }
}

void Holdings::acquire(Number number, std::string_view object) {
    Holding& holding = holdings_[number];
    set_use(holding, Use::unbound);
    holding.object = object;
    to_bind_.push_back(number);
}

void Holdings::release(Number number) {
    set_use(holdings_.at(number), Use::released);
    to_release_.push_back(number);
}

std::vector<Number> Holdings::take_releases() {
    std::erase_if(to_release_, [this](Number number) {
        const auto place = holdings_.find(number);
        if (place->second.is_held) {
            return false;
        }
        holdings_.erase(place);
        return true;
    });
    return std::exchange(to_release_, {});
}

std::vector<Item> Holdings::take_binds(std::size_t most) {
    std::vector<Item> items;
    items.reserve(std::min(most, to_bind_.size()));
    for (; !to_bind_.empty() && items.size() < most; to_bind_.pop_front()) {
        const auto place = holdings_.find(to_bind_.front());
        if (place != holdings_.end() && place->second.use == Use::unbound) {
            items.push_back({.object = place->second.object, .number = place->first});
        }
    }
    return items;
}

void Holdings::on_reserved(std::size_t pool, std::vector<Number>& block) {
    std::erase_if(block, [&](Number number) {
        const auto [place, is_new] = holdings_.try_emplace(number);
        set_held(place->second, true);
        if (is_new) {
            place->second.pool = static_cast<std::uint32_t>(pool);
            place->second.use = Use::at_hand;
        }
        return !is_new;
    });
    at_hand_[pool] += block.size();
}

void Holdings::on_released(const std::vector<Number>& numbers) {
    for (const Number number : numbers) {
        const auto place = holdings_.find(number);
        set_held(place->second, false);
        holdings_.erase(place);
    }
}

void Holdings::on_bound(const std::vector<Number>& numbers) {
    for (const Number number : numbers) {
        Holding& holding = holdings_.at(number);
        holding.use = Use::bound;
        set_held(holding, true);
    }
}

std::vector<Notice> Holdings::on_bind_refused(const std::vector<Number>& numbers,
                                              const Failure& failure) {
    std::vector<Notice> notices;
    for (const Conflict& conflict : failure.conflicts) {
        const auto place = conflict.number ? holdings_.find(*conflict.number) : holdings_.end();
        if (place == holdings_.end() || place->second.use != Use::unbound) {
            continue;
        }
        place->second.use = Use::lost;
        notices.push_back(
            {Notice::Kind::object_lost,
             place->second.object,
             place->first,
             {conflict.error, "the server refused to bind number " + std::to_string(place->first) +
                                  " to object '" + place->second.object +
                                  "': " + std::string{to_string(conflict.error)}}});
    }
    to_bind_.insert(to_bind_.end(), numbers.begin(), numbers.end());
    return notices;
}

void Holdings::on_new_lease() {
    for (auto& [number, holding] : holdings_) {
        if (holding.use == Use::bound) {
            holding.use = Use::unbound;
        }
    }
}

void Holdings::match(const Entry& entry, Differences& differences) {
    const auto [place, is_unknown] = holdings_.try_emplace(entry.number);
    Holding& holding = place->second;
    const bool is_reserved = entry.state == State::reserved;
    if (!is_unknown && (is_reserved || entry.object == holding.object)) {
        if (holding.use == Use::bound || holding.use == Use::unbound) {
            holding.use = is_reserved ? Use::unbound : Use::bound;
        }
    } else if (is_reserved) {
        // Of a block whose reply was lost.
        holding.use = Use::released;
    } else if (is_unknown || holding.use == Use::released) {
        // An object that was not registered from here may well be alive, so it is never released.
        holding = {.object = entry.object, .use = Use::bound};
        differences.adopted.push_back({entry.object, entry.number});
    } else {
        // It has another object. Once the game has given it up, a later comparison adopts that.
        return;
    }
    set_held(holding, true);
}

Holdings::Differences Holdings::compare(const std::vector<Entry>& entries) {
    Differences differences;
    for (auto& [number, holding] : holdings_) {
        set_held(holding, false);
    }
    for (const Entry& entry : entries) {
        match(entry, differences);
    }
    to_bind_.clear();
    to_release_.clear();
    for (auto& [number, holding] : holdings_) {
        if (holding.use == Use::unbound) {
            to_bind_.push_back(number);
        } else if (holding.use == Use::released) {
            to_release_.push_back(number);
        } else if (holding.use == Use::at_hand && !holding.is_held) {
            set_use(holding, Use::lost);
            differences.withdrawn.push_back(number);
        } else if (holding.use == Use::bound && !holding.is_held) {
            set_use(holding, Use::lost);
            differences.lost.push_back({holding.object, number});
        }
    }
    std::sort(differences.withdrawn.begin(), differences.withdrawn.end());
    return differences;
}

}  // namespace numberhub::client::detail
