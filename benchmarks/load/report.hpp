#pragma once

#include <bit>
#include <chrono>
#include <cstdint>
#include <vector>

namespace numberhub::load {

/// Counts durations in buckets less than 1% wide.
class Histogram {
public:
    void add(std::chrono::nanoseconds duration) {
        const auto value = static_cast<std::uint64_t>(duration.count());
        const auto shift = static_cast<std::size_t>(std::bit_width(value >> (precision_bits + 1)));
        ++buckets_[(shift << precision_bits) + (value >> shift)];
        ++count_;
    }

    /// The duration that `share` of those added did not exceed. With none added, it is 0.
    [[nodiscard]] std::chrono::nanoseconds quantile(double share) const {
        std::size_t bucket = 0;
        for (auto seen = buckets_[0];
             static_cast<double>(seen) < share * static_cast<double>(count_);) {
            seen += buckets_[++bucket];
        }
        const auto octave = bucket >> precision_bits;
        const auto shift = octave == 0 ? 0 : octave - 1;
        return std::chrono::nanoseconds(((bucket - (shift << precision_bits) + 1) << shift) - 1);
    }

private:
    static constexpr std::size_t precision_bits = 7;

    std::vector<std::uint64_t> buckets_ = std::vector<std::uint64_t>(64 << precision_bits);
    std::uint64_t count_ = 0;
};

struct Report {
    /// The objects, events or syncs that were done within `time`.
    std::uint64_t count = 0;
    /// Of all that began within it, however late they ended.
    Histogram latency;
    std::chrono::duration<double> time{};
};

}  // namespace numberhub::load
