#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "http/credentials.hpp"
#include "zone/setting_reader.hpp"

// The readers throw a zone::SettingError, which never repeats a secret. They take relative paths
// from `folder`.

namespace numberhub::server {

[[nodiscard]] std::string read_secret(const zone::SettingReader& field);

[[nodiscard]] std::vector<http::Token> read_tokens(const zone::SettingReader& list,
                                                   const std::filesystem::path& folder);

/// From `tls_cert` and `tls_key` of [server]. Null if it has neither.
[[nodiscard]] http::Certificate read_certificate(const zone::SettingReader& table,
                                                 const std::filesystem::path& folder);

}  // namespace numberhub::server
