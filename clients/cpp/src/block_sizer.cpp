#include "clients/cpp/src/block_sizer.hpp"

#include <algorithm>
#include <cmath>

namespace numberhub::client::detail {

void BlockSizer::note_demand(std::uint64_t wanted, std::size_t largest_bundle,
                             std::chrono::duration<double> since_last) {
    demand_ *= std::exp(-since_last / options_->lookahead);
    demand_ += static_cast<double>(wanted - wanted_);
    wanted_ = wanted;
    largest_bundle_ = largest_bundle;
}

void BlockSizer::note_supply(const ZoneStatus& status, const std::string& name,
                             std::size_t at_hand) {
    const auto group = status.groups.find(name);
    std::uint64_t size = 0;
    std::uint64_t left = at_hand;
    for (const std::string& member :
         group == status.groups.end() ? std::vector{name} : group->second.pools) {
        if (const auto found = status.pools.find(member); found != status.pools.end()) {
            size += found->second.size;
            left += found->second.free + found->second.cooling;
        }
    }
    // A pool with nothing left may still have a fallback, so one small block is always allowed.
    const double small_block = std::min(static_cast<double>(options_->min_block),
                                        static_cast<double>(size) * options_->max_share);
    fair_share_ = std::max({1.0, small_block, static_cast<double>(left) * options_->max_share});
}

std::size_t BlockSizer::target() const {
    const double wish = std::max(1.5 * demand_, static_cast<double>(options_->min_block));
    const auto fair = static_cast<std::size_t>(std::min(wish, fair_share_));
    return std::min(std::max(fair, largest_bundle_), options_->max_block);
}

std::size_t BlockSizer::shortfall(std::size_t at_hand) const {
    const std::size_t full = target();
    const bool is_low = 3 * at_hand <= 2 * full || at_hand < std::min(largest_bundle_, full);
    return is_low ? full - at_hand : 0;
}

}  // namespace numberhub::client::detail
