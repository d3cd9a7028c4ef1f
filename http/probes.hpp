#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "zone/scope.hpp"
#include "zone/status.hpp"

namespace actors {
class Dispatcher;
class System;
}  // namespace actors

namespace numberhub::http {

/// What the listener shows of the rest of the server. The functions are called on any of its
/// threads, and must not block.
struct Probes {
    std::function<bool()> is_ready;
    /// Gives Prometheus's text format to the callback, once, on any thread.
    std::function<void(const zone::Scope&, std::function<void(std::string)>)> metrics;
    /// Its tree and dead letters are read on `workers`, so that a large tree delays no request.
    const actors::System& system;
    actors::Dispatcher& workers;
    /// Gives a backup to the callback in pieces. It has a thread to itself, so it may block.
    std::function<void(const std::function<void(std::string_view)>&)> backup;
    /// Calls back once, on any thread, with nothing if the database does not answer.
    std::function<void(std::function<void(std::optional<zone::ClusterStatus>)>)> cluster;
};

}  // namespace numberhub::http
