#pragma once

#include <chrono>
#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "http/options.hpp"
#include "storage/postgres_journal.hpp"
#include "zone/service.hpp"

namespace numberhub::server {

/// What flags and variables say, as they were typed. It outranks the file.
struct Arguments {
    std::optional<std::string> config;
    std::optional<std::string> listen;
    std::optional<std::string> data;
    std::optional<std::string> threads;
    std::optional<std::string> log_level;
    std::optional<std::string> log_format;
    std::optional<std::string> postgres;
    std::optional<std::string> node;
    std::optional<std::string> advertise;
    /// The command calls a server, and does not listen itself.
    bool is_caller = false;
    /// For such a command. It comes first among the tokens, with every right.
    std::optional<std::string> token;
};

struct Configuration {
    zone::Catalogue catalogue;
    http::Options http;
    /// It may listen beyond loopback without a certificate.
    bool allows_plaintext = false;
    zone::Options zones;
    std::filesystem::path data = "numberhub-data";
    /// With a URL, the server is a node of a cluster, and `data` is not used.
    storage::ClusterSettings cluster;
    std::size_t threads = 1;
    /// Longer than a sync of a fast disk, or a round trip on one machine.
    std::chrono::microseconds spin{250};
    std::string log_level = "info";
    std::string log_format = "text";
    /// How long /readyz fails before the port closes, so that a load balancer can notice.
    std::chrono::milliseconds shutdown_delay{0};
    /// For each phase of the shutdown.
    std::chrono::milliseconds shutdown_timeout{10'000};
};

/// Throws a std::runtime_error that names the cause, and the file and line or the flag.
[[nodiscard]] Configuration load_configuration(const Arguments& arguments);

/// The layout of a zone that names this template and nothing else. Throws zone::SettingError.
[[nodiscard]] zone::ZoneLayout layout_of_template(const std::string& name,
                                                  const zone::Templates& templates);

/// The keys of [server] and [limits] whose values differ.
[[nodiscard]] std::vector<std::string> changed_settings(const Configuration& before,
                                                        const Configuration& after);

}  // namespace numberhub::server
