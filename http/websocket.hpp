#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "http/connection.hpp"
#include "http/frames.hpp"
#include "http/protocol.hpp"

namespace numberhub::http {

/// Requests, replies and events as WebSocket messages.
class WebSocket final : public Protocol {
public:
    explicit WebSocket(Connection& connection);

    /// Writes the response to an upgrade, and tells whether it was accepted.
    [[nodiscard]] bool accept(const RequestHead& head) { return frames_.accept(head); }

    [[nodiscard]] bool is_websocket() const override { return true; }
    [[nodiscard]] Progress read(const std::shared_ptr<Exchange>& exchange) override;
    void write(const Envelope& envelope, const zone::Reply& reply) override;
    void on_waiting(std::chrono::milliseconds silence, std::chrono::milliseconds tick) override;
    void trim() override { frames_.trim(); }

    void write_event(const zone::Event& event) override;
    bool write_events(std::string_view zone, const zone::SharedRow& row) override;
    void on_watch_lost(std::string_view zone) override;
    void on_dismissed(std::string_view reason) override;
    void say_goodbye() override;

private:
    struct Farewell {
        std::uint16_t code = 0;
        std::string_view reason;
    };

    /// Refuses those of the calls from `first` on that the connection's token does not allow.
    void screen(Exchange& exchange, std::size_t first);
    void take_token(std::string_view secret, zone::Call& call);
    [[nodiscard]] std::size_t message_limit() const;
    [[nodiscard]] std::string why_too_large() const;
    /// Does the connection's part of the calls from `first` on.
    void prepare(const std::shared_ptr<Exchange>& exchange, std::size_t first);
    void greet(const std::shared_ptr<Exchange>& exchange, std::size_t index);
    void send_or_hold(std::string_view event);
    void leave(Farewell farewell);

    Connection& connection_;
    const Options& options_;
    Draft& draft_;
    Frames frames_;
    Farewell farewell_;
    bool is_pinged_ = false;
    const bool needs_token_;
    std::size_t calls_as_stranger_ = 0;

    /// Events are held while a `watch` is unanswered, so that its reply comes before them.
    std::size_t unanswered_watches_ = 0;
    std::vector<std::string> held_events_;
    std::size_t held_bytes_ = 0;
};

}  // namespace numberhub::http
