#pragma once

#include <string>

#include "http/options.hpp"
#include "storage/backup.hpp"

namespace numberhub::server {

/// Either field asks for TLS, with a certificate that is valid for the server's host.
struct Trust {
    bool in_system_authorities = false;
    std::string authority_file;

    [[nodiscard]] bool is_given() const { return in_system_authorities || !authority_file.empty(); }
};

/// Gets /v1/backup from the server that runs with these options, with the first of their tokens
/// that may. Unless `trust` asks for TLS, a server that has a certificate must show that very one.
/// Throws a std::runtime_error.
void download_backup(const http::Options& server, const Trust& trust, const storage::Sink& sink);

}  // namespace numberhub::server
