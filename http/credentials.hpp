#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "zone/scope.hpp"

struct ssl_ctx_st;

namespace numberhub::http {

/// Each may do all that those before it may.
enum class Role : std::uint8_t { read, write, admin };

struct Token {
    std::string secret;
    Role role = Role::read;
    zone::Scope scope;
};

/// OpenSSL's settings for the server's side of TLS.
using Certificate = std::shared_ptr<ssl_ctx_st>;

/// Reads two PEM files. Throws a std::runtime_error that names the one at fault.
[[nodiscard]] Certificate load_certificate(const std::string& chain_file,
                                           const std::string& key_file);

/// How clients and the server know each other.
struct Credentials {
    /// With none, every client has every right.
    std::vector<Token> tokens;
    /// With none, there is no TLS.
    Certificate certificate;
};

}  // namespace numberhub::http
