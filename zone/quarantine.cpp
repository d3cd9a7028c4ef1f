#include "zone/quarantine.hpp"

#include <algorithm>

namespace numberhub::zone {

std::optional<Doubt> doubt_at_release(const ZoneState& state, const numberpool::Holding& holding,
                                      const Lease* lease, bool has_let_go) {
    std::optional<Doubt> all = state.numbers->find_doubt(holding.number, state.now);
    const auto add = [&all](const Doubt& doubt) { all = all ? all->joined_with(doubt) : doubt; };
    if (const auto inherited = inherited_doubt(state, holding, lease)) {
        add(*inherited);
    }
    if (lease != nullptr && !has_let_go) {
        add({lease->owner, std::max(lease->deadline, state.now)});
    } else if (lease != nullptr && all) {
        // The owner in doubt could otherwise reclaim it during this holder's cooldown.
        add({lease->owner, state.now});
    }
    return all;
}

void BulkRelease::add(Number number, const std::optional<Doubt>& doubt) {
    if (!doubt) {
        return given_up_.push_back(number);
    }
    auto& owners = in_doubt_[doubt->deadline];
    auto found = owners.find(doubt->owner);
    if (found == owners.end()) {
        found = owners.try_emplace(std::string{doubt->owner}).first;
    }
    found->second.push_back(number);
}

std::size_t BulkRelease::release(ZoneState& state) const {
    state.numbers->release(given_up_, state.now);
    std::size_t count = given_up_.size();
    for (const auto& [deadline, owners] : in_doubt_) {
        for (const auto& [owner, numbers] : owners) {
            state.numbers->quarantine(numbers, owner, deadline);
            count += numbers.size();
        }
    }
    return count;
}

}  // namespace numberhub::zone
