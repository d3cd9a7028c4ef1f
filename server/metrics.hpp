#pragma once

#include <chrono>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "actors/scheduler.hpp"
#include "http/traffic.hpp"
#include "zone/scope.hpp"
#include "zone/status.hpp"

namespace actors {
class Dispatcher;
class System;
}  // namespace actors

namespace numberhub::server {

/// Where a scrape gets its figures. The functions may answer on any thread.
struct MetricSources {
    std::function<void(std::function<void(http::Traffic)>)> traffic;
    std::function<void(std::function<void(std::vector<zone::ZoneStatus>)>)> zones;
    /// It asks the database, so it may be slow, or give nothing.
    std::function<void(std::function<void(std::optional<zone::ClusterStatus>)>)> cluster;
    const actors::System& system;
    /// The text is written here, away from the threads that serve requests.
    actors::Dispatcher& workers;
};

/// Writes the server's figures in Prometheus's text format. It keeps no series between scrapes, so
/// a deleted zone leaves none behind. Any thread may call it.
class Metrics {
public:
    explicit Metrics(MetricSources sources);

    void record_commit(std::chrono::nanoseconds duration);

    /// Leaves out the zones that are not in the scope. `done` runs on the workers.
    void scrape(const zone::Scope& scope, std::function<void(std::string)> done);

private:
    using OnCluster = std::function<void(const std::optional<zone::ClusterStatus>&)>;

    /// Gives nothing if the database is slow. It and `done` run on the workers.
    void ask_cluster(OnCluster done);
    void tell_cluster(const std::optional<zone::ClusterStatus>& cluster);
    [[nodiscard]] std::string render(const http::Traffic& traffic,
                                     std::vector<zone::ZoneStatus> zones,
                                     const std::optional<zone::ClusterStatus>& cluster,
                                     const zone::Scope& scope);

    MetricSources sources_;
    std::mutex mutex_;
    http::Durations commits_;

    // Only the workers use these.
    std::vector<OnCluster> awaiting_cluster_;
    bool is_asking_cluster_ = false;
    actors::Timer patience_;
};

}  // namespace numberhub::server
