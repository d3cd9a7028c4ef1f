#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

namespace numberhub::http {

/// A histogram of durations, for one thread at a time.
struct Durations {
    static constexpr std::array<double, 16> bounds_seconds{
        0.00005, 0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01,
        0.025,   0.05,   0.1,     0.25,   0.5,   1,      5,     60};

    /// One for each bound, and one for what is past them all. They are not cumulative.
    std::array<std::uint64_t, bounds_seconds.size() + 1> counts{};
    double sum_seconds = 0;

    /// A duration with its bucket, which is found once for all the requests of a batch.
    struct Sample {
        explicit Sample(std::chrono::duration<double> duration)
            : seconds(duration.count()),
              bucket(static_cast<std::size_t>(std::ranges::lower_bound(bounds_seconds, seconds) -
                                              bounds_seconds.begin())) {}
        double seconds;
        std::size_t bucket;
    };

    void add(Sample sample) {
        ++counts[sample.bucket];
        sum_seconds += sample.seconds;
    }

    void add(const Durations& other) {
        for (std::size_t bucket = 0; bucket < counts.size(); ++bucket) {
            counts[bucket] += other.counts[bucket];
        }
        sum_seconds += other.sum_seconds;
    }
};

/// What a listener has served since it started.
struct Traffic {
    struct Outcome {
        /// "ok", or the name of an error.
        std::string_view name;
        std::uint64_t count = 0;
    };

    struct Operation {
        /// "unknown" stands for requests that name no operation.
        std::string_view name;
        /// "ok", and the errors that have occurred.
        std::vector<Outcome> outcomes;
        /// From reading a request to having its reply.
        Durations durations;
    };

    std::vector<Operation> operations;
    std::uint64_t rest_connections = 0;
    std::uint64_t websocket_connections = 0;
    /// Connections turned away at the limit.
    std::uint64_t connections_refused = 0;
    /// Connections closed for being silent or slow.
    std::uint64_t connections_timed_out = 0;
    /// Watchers closed for falling behind.
    std::uint64_t watchers_dropped = 0;
};

}  // namespace numberhub::http
