#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "storage/committer.hpp"
#include "storage/shared_journal.hpp"
#include "zone/environment.hpp"
#include "zone/gateway.hpp"

namespace actors {
class Dispatcher;
class System;
}  // namespace actors

namespace numberhub::zone {

struct ServiceParts {
    actors::System& system;
    /// One for each thread that serves, in the order of Caller::thread().
    std::vector<actors::Dispatcher*> threads;
    /// One or more, for work that blocks: reading journals.
    std::vector<actors::Dispatcher*> workers;
    storage::Journal& journal;
    storage::Committer& committer;
    /// For a node of a cluster: the same journal.
    storage::SharedJournal* shared_journal = nullptr;
    /// And its name.
    std::string node;
};

/// What the configuration file says of zones.
struct Catalogue {
    Templates templates;
    std::map<std::string, ZoneLayout> zones;
};

/// All the zones of a server, spread over its threads.
///
/// Any thread may call the methods declared here, and `done` runs on one of the serving threads.
/// Stop in this order: hand_over(), end_waits(), drain the transports, close(), close the
/// committer, terminate the actor system, join the threads, and destroy the service before the
/// dispatchers.
class Service final : public Gateway {
public:
    /// Gets the cause of a failure, fit to print.
    using Done = std::function<void(std::optional<std::string> failure)>;

    Service(const ServiceParts& parts, const Options& options);
    ~Service() override;

    /// Loads every stored zone, or in a cluster begins to take those that come to this node.
    /// Nothing may be submitted before it is done.
    void start(Done done);

    /// Takes the templates, and applies each zone's layout if it differs from the one last applied.
    /// If a zone refuses its layout, nothing changes.
    void configure(Catalogue catalogue, Done done);
    /// Creates a zone with the default layout, unless one of that name exists.
    void ensure_zone(std::string name, Done done);

    /// The figures of every zone on this node, by name. Unlike `zones`, it does not wait for the
    /// disk.
    void survey(std::function<void(std::vector<ZoneStatus>)> done);
    /// Gives nothing if the database does not answer.
    void describe_cluster(std::function<void(std::optional<ClusterStatus>)> done);
    /// False while any zone cannot read or write its journal.
    [[nodiscard]] bool is_ready() const;

    /// Gives this node's zones to the other nodes of its cluster, if there are any.
    void hand_over(std::function<void()> done);
    /// Answers every waiting register with `unavailable`, and so any that would wait from now on.
    void end_waits(std::function<void()> done);
    /// Answers all that was submitted, and ends the last commits. Later requests are `unavailable`.
    void close(std::function<void()> done);

    void submit(std::shared_ptr<Batch> batch) override;
    void disconnect(const std::shared_ptr<Caller>& caller) override;

private:
    struct Insides;
    std::unique_ptr<Insides> insides_;
};

}  // namespace numberhub::zone
