#pragma once

#include "benchmarks/load/protocol.hpp"
#include "benchmarks/load/report.hpp"

namespace numberhub::load {

struct Work {
    std::size_t connections = 16;
    /// Requests in flight on each connection.
    std::size_t depth = 64;
    /// Objects in each request.
    std::size_t bundle = 1;
    std::size_t key_bytes = 16;
    /// If not 0, connections take the zones ZONE-0, ZONE-1 and so on in turn.
    std::size_t zones = 0;
    /// Objects that stay registered, rounded down to whole bundles on each connection. At least
    /// those in flight do.
    std::size_t held = 20'000;
    /// Requests offered a second, or 0 for as many as are answered.
    double rate = 0;
    double warm_up_seconds = 0.5;
    double seconds = 3;
};

/// Registers the held objects, then by turns registers a new one and unregisters the oldest, and
/// at last unregisters them all. Only the middle part is measured. Throws at the first wrong reply.
[[nodiscard]] Report cycle(const Work& work, const Target& target, Protocol& protocol);

/// Registers the held objects and leaves them, measuring all of it.
[[nodiscard]] Report fill(const Work& work, const Target& target, Protocol& protocol);

}  // namespace numberhub::load
