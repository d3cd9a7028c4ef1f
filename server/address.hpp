#pragma once

#include <cstdint>
#include <string>

namespace numberhub::server {

/// Whether only this machine can reach a server that listens there.
[[nodiscard]] bool is_loopback(const std::string& host);

/// Whether a server that listens there listens on every address.
[[nodiscard]] bool is_wildcard(const std::string& host);

/// HOST:PORT, with an IPv6 address in brackets.
[[nodiscard]] std::string host_and_port(const std::string& host, std::uint16_t port);

}  // namespace numberhub::server
