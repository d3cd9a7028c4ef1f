#pragma once

#include <string>

#include "benchmarks/load/report.hpp"

namespace numberhub::load {

/// Sends back whatever it receives, until it is interrupted.
void serve_echo(const std::string& address);

/// Times small writes, each followed by fdatasync, in a nameless file in `folder`.
[[nodiscard]] Report time_syncs(const std::string& folder, double seconds);

}  // namespace numberhub::load
