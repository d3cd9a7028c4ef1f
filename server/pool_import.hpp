#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace numberhub::server {

struct ImportedPools {
    /// A valid configuration, in TOML.
    std::string configuration;
    /// What else was in the folder.
    std::vector<std::filesystem::path> skipped;
};

/// Converts a folder of PSForever's pool files: default.json becomes the template `default`, and
/// every other JSON file a zone. Throws a std::runtime_error that names the file, line and cause.
[[nodiscard]] ImportedPools import_pools(const std::filesystem::path& folder);

}  // namespace numberhub::server
