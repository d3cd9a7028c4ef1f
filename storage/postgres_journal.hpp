#pragma once

#include <chrono>
#include <memory>
#include <string>

#include "storage/shared_journal.hpp"

namespace numberhub::storage {

struct ClusterSettings {
    /// A libpq connection string, which may name several hosts.
    std::string url;
    std::string node;
    /// Where clients reach this node, if that is known before it listens.
    std::string address;
    /// How long a node may be silent before the others take its zones.
    std::chrono::milliseconds node_timeout{2000};
};

/// Sets the schema up, and joins the cluster, at first wanting no zones. Throws
/// StorageError if the database cannot be used, or a live node has the same name.
[[nodiscard]] std::unique_ptr<SharedJournal> open_postgres_journal(
    const ClusterSettings& settings, IfEmpty if_empty = IfEmpty::create);

/// Makes the schema in a database that has none, and returns the store's identity.
std::string create_postgres_journal(const std::string& url);

/// Has `fill` write the zones of a database that has none, and no nodes. Should it fail midway, no
/// node will start on what it wrote.
void restore_postgres_journal(const std::string& url, const std::function<void(Journal&)>& fill);

}  // namespace numberhub::storage
