#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <string_view>

#include "http/exchange.hpp"
#include "zone/event.hpp"

namespace numberhub::http {

/// What a connection speaks. It turns the connection's input into calls, and replies into output.
class Protocol {
public:
    enum class Progress : std::uint8_t {
        /// The input holds no more whole requests.
        starved,
        /// The exchange takes no more.
        full,
        /// It can go on once the earlier requests are answered.
        paused,
    };

    virtual ~Protocol() = default;

    [[nodiscard]] virtual bool is_websocket() const = 0;

    [[nodiscard]] virtual Progress read(const std::shared_ptr<Exchange>& exchange) = 0;
    virtual void write(const Envelope& envelope, const zone::Reply& reply) = 0;

    /// Called each `tick` while the connection has nothing to do but wait for its client.
    virtual void on_waiting(std::chrono::milliseconds silence, std::chrono::milliseconds tick) = 0;
    /// Gives back memory that is not in use.
    virtual void trim() = 0;

    // Only a WebSocket has any use for the rest.
    virtual void write_event(const zone::Event& /*event*/) {}
    /// As zone::Caller::on_events().
    virtual bool write_events(std::string_view /*zone*/, const zone::SharedRow& /*row*/) {
        return false;
    }
    virtual void on_watch_lost(std::string_view /*zone*/) {}
    /// The connection ends at once, for a reason that outlasts it.
    virtual void on_dismissed(std::string_view /*reason*/) {}
    /// Writes what follows the last reply.
    virtual void say_goodbye() {}
};

}  // namespace numberhub::http
