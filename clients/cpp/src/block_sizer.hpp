#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string>

#include "numberhub/allocator.hpp"

namespace numberhub::client::detail {

/// Decides how many numbers of one pool to keep at hand.
class BlockSizer {
public:
    /// `options` must outlive it.
    explicit BlockSizer(const AllocatorOptions& options) : options_(&options) {}

    /// `wanted` counts all that the game has ever asked for, with or without success.
    void note_demand(std::uint64_t wanted, std::size_t largest_bundle,
                     std::chrono::duration<double> since_last);
    /// `name` is that of its pool or group.
    void note_supply(const ZoneStatus& status, const std::string& name, std::size_t at_hand);

    /// How many to fetch now. It waits until a third is used, so that blocks are worth a request.
    [[nodiscard]] std::size_t shortfall(std::size_t at_hand) const;
    [[nodiscard]] std::size_t most_kept() const { return 2 * target(); }

private:
    [[nodiscard]] std::size_t target() const;

    const AllocatorOptions* options_;
    std::uint64_t wanted_ = 0;
    /// Each number asked for counts 1 at first, and fades with `lookahead` as its time constant.
    /// So this is a steady rate's use over that time, and at least the size of a fresh burst.
    double demand_ = 0;
    std::size_t largest_bundle_ = 0;
    double fair_share_ = 0;
};

}  // namespace numberhub::client::detail
