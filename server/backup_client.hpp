#pragma once

#include "http/options.hpp"
#include "storage/backup.hpp"

namespace numberhub::server {

/// Gets /v1/backup from the server that runs with these options. Throws a std::runtime_error.
void download_backup(const http::Options& server, const storage::Sink& sink);

}  // namespace numberhub::server
