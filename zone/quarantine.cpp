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
    if (in_doubt_.empty() || *doubt != Doubt{in_doubt_.back().owner, in_doubt_.back().deadline}) {
        in_doubt_.push_back({std::string{doubt->owner}, doubt->deadline});
    }
    in_doubt_.back().numbers.push_back(number);
}

std::size_t BulkRelease::release(ZoneState& state) const {
    state.numbers->release(given_up_, state.now);
    std::size_t count = given_up_.size();
    for (const Run& run : in_doubt_) {
        state.numbers->quarantine(run.numbers, run.owner, run.deadline);
        count += run.numbers.size();
    }
    return count;
}

}  // namespace numberhub::zone
