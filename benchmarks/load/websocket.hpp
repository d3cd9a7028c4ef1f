#pragma once

#include <string>
#include <string_view>

#include "benchmarks/load/system.hpp"

// The client's side of WebSocket, framed by hand, because a load generator must cost far less than
// the server that it measures.

namespace numberhub::load {

inline constexpr std::string_view end_of_head = "\r\n\r\n";

/// Turns a new connection into a WebSocket to numberhub.
void upgrade(const Socket& socket, const std::string& address);

void write_message(std::string_view message, std::string& output);

/// Puts the first message of `input` in `message` and returns the bytes used, or returns 0 if more
/// are needed.
[[nodiscard]] std::size_t read_message(std::string_view input, std::string& message);

}  // namespace numberhub::load
