#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "http/decoder.hpp"
#include "http/exchange.hpp"
#include "http/request_parser.hpp"

namespace numberhub::http {

/// What is served beside the operations.
enum class Page : std::uint8_t {
    websocket,
    health,
    readiness,
    metrics,
    actors,
    dead_letters,
    cluster,
    backup,
    file
};

/// Adds the call that a REST request stands for, or its refusal. For a page it adds nothing,
/// but a built-in file is answered at once.
[[nodiscard]] std::optional<Page> route(const RequestHead& head, std::string_view body,
                                        Decoder& decoder, Exchange& exchange);

/// Whether a Host field names this machine. A web page that reached the server under a name of its
/// own, by rebinding that name, does not pass.
[[nodiscard]] bool is_loopback(std::string_view host);

/// Whether the request's Origin is the server's own, or one of `allowed`.
[[nodiscard]] bool is_origin_allowed(const RequestHead& head, bool is_tls,
                                     const std::vector<std::string>& allowed);

}  // namespace numberhub::http
