#pragma once

#include <chrono>
#include <memory>
#include <string>

#include "http/connection.hpp"
#include "http/protocol.hpp"
#include "http/request_parser.hpp"
#include "http/routes.hpp"

namespace numberhub::http {

/// HTTP/1.1, with keep-alive and pipelining. Every connection begins with it.
class Rest final : public Protocol {
public:
    explicit Rest(Connection& connection);

    /// Tells the client that the server has too many connections, and ends this one.
    void turn_away();

    [[nodiscard]] bool is_websocket() const override { return false; }
    [[nodiscard]] Progress read(const std::shared_ptr<Exchange>& exchange) override;
    void write(const Envelope& envelope, const zone::Reply& reply) override;
    void on_waiting(std::chrono::milliseconds silence, std::chrono::milliseconds tick) override;
    void trim() override { parser_.trim(); }

private:
    /// Returns nothing if the exchange can take another request.
    std::optional<Progress> take_request(const std::shared_ptr<Exchange>& exchange);
    /// Finds the request's token. Returns false if the replies to another token must come first.
    bool identify(const Exchange& exchange);
    /// Refuses what was routed, unless the token allows it. Returns the page that is to be served.
    std::optional<Page> screen(std::optional<Page> page, Exchange& exchange);
    Progress await_rest(const Exchange& exchange);
    Progress upgrade(const Exchange& exchange);
    /// Adds a refusal if the Host or the Origin is foreign.
    bool admit(Exchange& exchange);
    void add_page(Page page, const std::shared_ptr<Exchange>& exchange);
    void refuse_unreadable(RequestParser::Found found, Exchange& exchange);

    Connection& connection_;
    const Options& options_;
    const bool needs_token_;
    const bool is_tls_;
    RequestParser parser_;
    /// Those of the current request.
    std::string bearer_;
    std::shared_ptr<const Grant> grant_;
    std::string admitted_host_;
    bool has_sent_continue_ = false;
    /// For how long the current request has been arriving.
    std::chrono::milliseconds request_age_{};
};

}  // namespace numberhub::http
