#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>

namespace numberhub::bench {

/// Pairs of actors. In each, the producer sends bursts of integers, and the consumer adds them up
/// and answers each burst. With one burst of one message in flight, this is ping-pong.
struct Workload {
    std::size_t threads = 1;
    std::size_t pairs = 1;
    std::uint64_t burst = 1;
    std::uint64_t bursts_in_flight = 1;
    std::uint64_t bursts = 0;

    /// What each consumer must arrive at: the producer counts from 1 within a burst.
    [[nodiscard]] std::uint64_t expected_sum() const { return bursts * burst * (burst + 1) / 2; }
};

struct Outcome {
    std::chrono::duration<double> elapsed;
    /// Over all consumers.
    std::uint64_t sum;
};

/// With as many pairs as threads each pair shares a thread; otherwise the two sides are apart.
Outcome run_on_actors(const Workload& workload);

/// CAF's own scheduler places the actors.
Outcome run_on_caf(const Workload& workload);

}  // namespace numberhub::bench
