#pragma once

#include <memory>
#include <string_view>

#include "http/exchange.hpp"
#include "http/options.hpp"
#include "http/request_builder.hpp"

namespace numberhub::http {

/// Turns JSON into calls, with no document in between. What it refuses becomes an answered call.
/// One thread uses it.
class Decoder {
public:
    explicit Decoder(const Limits& limits);
    ~Decoder();

    /// Adds the calls of a WebSocket message, at least one.
    void read_message(std::string_view json, Exchange& exchange);

    /// Adds the call of a REST request, whose body may be empty. Give the builder the fields of the
    /// URL, then finish it.
    [[nodiscard]] RequestBuilder& read_body(std::string_view json, const Operation& operation,
                                            Exchange& exchange);

private:
    class Handler;

    std::unique_ptr<Handler> handler_;
};

/// The message of `too_large` for a message or body past the limit.
[[nodiscard]] std::string too_many_bytes(const Limits& limits);

}  // namespace numberhub::http
