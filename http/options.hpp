#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "http/credentials.hpp"

namespace numberhub::http {

struct Limits {
    /// One WebSocket message or REST body.
    std::size_t message_bytes = std::size_t{4} << 20U;
    /// Objects or numbers in one request, and requests in one message.
    std::size_t items = 10'000;
    std::size_t nesting = 16;
    std::size_t connections = 10'000;
    /// How far a watcher may fall behind its events before it is closed.
    std::size_t watcher_backlog_bytes = std::size_t{16} << 20U;
    /// How long a REST client may take to send a request.
    std::chrono::milliseconds request_timeout{30'000};
    /// How long a client may stay silent, or leave its replies unread. A silent WebSocket client is
    /// pinged half way.
    std::chrono::milliseconds idle_timeout{300'000};
};

struct Options {
    /// An address, or a name that resolves to one.
    std::string host = "127.0.0.1";
    /// 0 takes any free port.
    std::uint16_t port = 7400;
    /// Each as a browser sends it: "https://tools.example.com".
    std::vector<std::string> allowed_origins;
    /// For the reply to `hello`.
    std::string version;
    std::string store;
    Limits limits;
    /// Those to start with.
    Credentials credentials;
};

}  // namespace numberhub::http
