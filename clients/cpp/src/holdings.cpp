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

std::pair<Holdings::Holding&, bool> Holdings::add(Number number) {
    const auto [place, is_new] = holdings_.add(number);
    Holding& holding = holdings_[place];
    if (is_new) {
        holding.object.clear();
        holding.since = unknown_since;
        holding.use = Use::lost;
        holding.is_held = holding.was_held = false;
    }
    return {holding, is_new};
}

void Holdings::remove(Number number) {
    holdings_.remove(number, [](auto /*place*/) {});
}

void Holdings::acquire(Number number, std::string_view object) {
    const auto [holding, is_new] = add(number);
    if (!is_new && holding.use == Use::lost) {
        // The game took it before it read of the withdrawal, which will cost it the object.
        return;
    }
    set_use(holding, Use::unbound);
    holding.object = object;
    to_bind_.push_back(number);
}

void Holdings::release(Number number) {
    set_use(holdings_.at(number), Use::released);
    to_release_.push_back(number);
    has_adoption_due_ |= returned_.contains(number);
}

std::vector<Number> Holdings::take_releases() {
    std::erase_if(to_release_, [this](Number number) {
        if (holdings_.at(number).is_held) {
            return false;
        }
        remove(number);
        return true;
    });
    return std::exchange(to_release_, {});
}

void Holdings::take_binds(std::size_t most, std::vector<Item>& items) {
    items.resize(std::min(most, to_bind_.size()));
    auto item = items.begin();
    for (; !to_bind_.empty() && item != items.end(); to_bind_.pop_front()) {
        Holding* const holding = holdings_.find(to_bind_.front());
        if (holding != nullptr && holding->use == Use::unbound) {
            // The bind moves it, and the reply may be lost.
            holding->since = unknown_since;
            item->object = holding->object;
            item->number = to_bind_.front();
            ++item;
        }
    }
    items.erase(item, items.end());
}

void Holdings::on_reserved(std::size_t pool, std::vector<Number>& block, Seq seq) {
    std::erase_if(block, [&](Number number) {
        const auto [holding, is_new] = add(number);
        holding.is_held = true;
        holding.since = seq;
        if (is_new) {
            holding.pool = static_cast<std::uint32_t>(pool);
            holding.use = Use::at_hand;
        }
        return !is_new;
    });
    at_hand_[pool] += block.size();
}

void Holdings::on_released(const std::vector<Number>& numbers) {
    for (const Number number : numbers) {
        remove(number);
    }
}

void Holdings::on_bound(const std::vector<Number>& numbers, Seq seq) {
    for (const Number number : numbers) {
        Holding& holding = holdings_.at(number);
        holding.use = Use::bound;
        holding.is_held = true;
        holding.since = seq;
    }
}

std::vector<Notice> Holdings::on_bind_refused(const std::vector<Number>& numbers,
                                              const Failure& failure) {
    std::vector<Notice> notices;
    for (const Conflict& conflict : failure.conflicts) {
        Holding* const holding = conflict.number ? holdings_.find(*conflict.number) : nullptr;
        if (holding == nullptr || holding->use != Use::unbound) {
            continue;
        }
        holding->use = Use::lost;
        notices.push_back({Notice::Kind::object_lost,
                           holding->object,
                           *conflict.number,
                           {conflict.error, "the server refused to bind number " +
                                                std::to_string(*conflict.number) + " to object '" +
                                                holding->object +
                                                "': " + std::string{to_string(conflict.error)}}});
    }
    to_bind_.insert(to_bind_.end(), numbers.begin(), numbers.end());
    return notices;
}

void Holdings::on_new_lease() {
    holdings_.for_each([](Number /*number*/, Holding& holding) {
        if (holding.use == Use::bound) {
            holding.use = Use::unbound;
        }
        holding.is_held = false;
        holding.since = holding.use == Use::unbound ? unknown_since : 0;
    });
}

void Holdings::match(const Entry& entry, Differences& differences) {
    const auto [holding, is_unknown] = add(entry.number);
    const bool is_reserved = entry.state == State::reserved;
    const bool is_same = !is_unknown && entry.since <= holding.since &&
                         (is_reserved || entry.object == holding.object);
    if (is_same) {
        if (holding.use == Use::bound || holding.use == Use::unbound) {
            holding.use = is_reserved ? Use::unbound : Use::bound;
        }
    } else if (!is_unknown && holding.use != Use::released) {
        // The game must give up what it has under this number before it can be told of the new.
        returned_.insert(entry.number);
        return;
    } else if (is_reserved) {
        // Of a block whose reply was lost, or one that was transferred here.
        holding.use = Use::released;
    } else {
        // An object that was not registered from here may well be alive, so it is never released.
        holding = {.object = entry.object, .use = Use::bound};
        differences.adopted.push_back({entry.object, entry.number});
    }
    holding.is_held = true;
    holding.since = entry.since;
}

Holdings::Differences Holdings::compare(const std::vector<Entry>& entries) {
    Differences differences;
    returned_.clear();
    has_adoption_due_ = false;
    holdings_.for_each([](Number /*number*/, Holding& holding) {
        holding.was_held = std::exchange(holding.is_held, false);
    });
    for (const Entry& entry : entries) {
        match(entry, differences);
    }
    to_bind_.clear();
    to_release_.clear();
    holdings_.for_each([&](Number number, Holding& holding) {
        // Only an object that this lease has never held is left to be claimed.
        const bool is_gone = !holding.is_held && (holding.was_held || holding.use == Use::at_hand);
        if (holding.use == Use::released) {
            to_release_.push_back(number);
        } else if (is_gone) {
            set_use(holding, Use::lost);
            holding.since = 0;
            differences.withdrawn.push_back(number);
        } else if (holding.use == Use::unbound) {
            to_bind_.push_back(number);
        }
    });
    std::ranges::sort(differences.withdrawn);
    return differences;
}

}  // namespace numberhub::client::detail
