#pragma once

#include "http/options.hpp"
#include "storage/postgres_journal.hpp"
#include "zone/setting_reader.hpp"

namespace numberhub::server {

/// Reads `postgres`, `node`, `advertise` or `node_timeout_ms`. Throws zone::SettingError.
void read_cluster_field(storage::ClusterSettings& cluster, const zone::SettingReader& field);

/// Throws std::runtime_error if the settings do not go together.
void check_cluster_settings(const storage::ClusterSettings& cluster, const http::Options& http);

}  // namespace numberhub::server
