#pragma once

#include <filesystem>
#include <string>

#include "server/backup_client.hpp"
#include "server/configuration.hpp"
#include "zone/restoring.hpp"

// The commands init, backup, verify and restore. Each returns its report, or throws a
// std::runtime_error.

namespace numberhub::server {

/// From the server that runs with this configuration.
[[nodiscard]] std::string back_up_server(const Configuration& configuration, const Trust& trust,
                                         const std::filesystem::path& file);
/// From a folder that no server is using.
[[nodiscard]] std::string back_up_folder(const std::filesystem::path& folder,
                                         const std::filesystem::path& file);

[[nodiscard]] std::string verify_backup(const std::filesystem::path& file);
[[nodiscard]] std::string verify_folder(const std::filesystem::path& folder);

/// Makes an empty store where this configuration says.
[[nodiscard]] std::string init_store(const Configuration& configuration);

/// Into the target's `postgres`, or else its `data`.
[[nodiscard]] std::string restore(const std::filesystem::path& file, const Arguments& target,
                                  zone::Gaps gaps);

}  // namespace numberhub::server
