#pragma once

#include <filesystem>
#include <stdexcept>
#include <string>

#include "zone/setting.hpp"

namespace numberhub::server {

// These throw zone::SettingError. TOML and JSON are UTF-8, with or without a byte order mark.

[[nodiscard]] std::string read_text_file(const std::filesystem::path& file);

[[nodiscard]] zone::Setting read_toml_file(const std::filesystem::path& file);

/// A member that is null counts as absent.
[[nodiscard]] zone::Setting read_json_file(const std::filesystem::path& file);

/// Runs `read`, and turns its zone::SettingError into a std::runtime_error "file:line: cause".
template <typename Read>
auto naming_file(const std::filesystem::path& file, const Read& read) {
    try {
        return read();
    } catch (const zone::SettingError& error) {
        const auto line = error.line() == 0 ? "" : ":" + std::to_string(error.line());
        throw std::runtime_error(file.string() + line + ": " + error.what());
    }
}

}  // namespace numberhub::server
