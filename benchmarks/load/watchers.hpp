#pragma once

#include "benchmarks/load/protocol.hpp"
#include "benchmarks/load/report.hpp"

namespace numberhub::load {

/// Watches the zone on `count` connections, and counts the events. Throws if one misses a seq.
[[nodiscard]] Report watch(const Target& target, std::size_t count, double seconds);

}  // namespace numberhub::load
