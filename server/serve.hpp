#pragma once

#include "server/configuration.hpp"

namespace numberhub::server {

/// Serves until SIGTERM or SIGINT, and returns the exit status. It takes over the process's signals
/// and log. If it cannot start, it logs why.
[[nodiscard]] int serve(const Arguments& arguments);

}  // namespace numberhub::server
