#include "http/rest.hpp"

#include <boost/beast/http/status.hpp>
#include <new>
#include <utility>
#include <variant>

#include "actors/dispatcher.hpp"
#include "http/download.hpp"
#include "http/encoder.hpp"
#include "http/websocket.hpp"

namespace numberhub::http {
namespace {

using zone::Error;
using zone::Refusal;
using Found = RequestParser::Found;

void write_status_line(Buffer& out, const Framing& framing, const zone::Outcome& outcome) {
    const auto* const refusal = std::get_if<Refusal>(&outcome);
    if (refusal == nullptr) {
        return out.append("HTTP/1.1 200 OK\r\n");
    }
    const unsigned status = framing.status != 0 ? framing.status : kind_of(refusal->error).status;
    out.append("HTTP/1.1 ");
    write_integer(out, status);
    out.append(" ");
    out.append(obsolete_reason(boost::beast::http::int_to_status(status)));
    out.append("\r\n");
}

std::optional<Refusal> check_page(Page page, const Grant* grant, const RequestHead& head) {
    switch (page) {
        case Page::health:
        case Page::readiness:
        case Page::file:
            return std::nullopt;
        case Page::websocket:
            // A browser cannot send the header, and gives its token in `hello`.
            return head.is_upgrade && head.bearer.empty() ? std::nullopt
                                                          : check_role(grant, Role::read, {});
        case Page::metrics:
        case Page::cluster:
            return check_role(grant, Role::read, {});
        case Page::backup:
            if (grant != nullptr && !grant->scope.has(zone::all_zones)) {
                return Refusal{Error::forbidden, "a backup needs an admin token for all zones"};
            }
            break;
        case Page::actors:
        case Page::dead_letters:
            break;
    }
    return check_role(grant, Role::admin, "this page");
}

/// For a page that is written on another thread, where an exception would end the process.
template <typename Write>
std::string page_or_refusal(Exchange& exchange, const Write& write) {
    try {
        return write();
    } catch (const std::bad_alloc&) {
        exchange.calls.back().reply = {Refusal{Error::overloaded, "out of memory"}};
        return {};
    }
}

}  // namespace

Rest::Rest(Connection& connection)
    : connection_(connection),
      options_(connection.station.commons.options),
      needs_token_(!connection.station.keyring.empty()),
      is_tls_(connection.station.certificate != nullptr),
      parser_(options_.limits.message_bytes) {}

void Rest::turn_away() {
    write({}, {Refusal{Error::overloaded, "the server is at its limit of " +
                                              std::to_string(options_.limits.connections) +
                                              " connections"}});
    connection_.finish();
}

Protocol::Progress Rest::read(const std::shared_ptr<Exchange>& exchange) {
    while (connection_.is_open() && !exchange->is_full()) {
        Found found = parser_.read(connection_.input);
        if (needs_token_ &&
            (found == Found::request || (found == Found::nothing && parser_.has_head()))) {
            if (!identify(*exchange)) {
                return Progress::paused;
            }
            // Without a token no body is waited for, and a stranger has only this one request.
            if (!grant_ && (found == Found::nothing || connection_.is_stranger())) {
                parser_.make_last();
                found = Found::request;
            }
        }
        if (found == Found::nothing) {
            return await_rest(*exchange);
        }
        if (found != Found::request) {
            refuse_unreadable(found, *exchange);
        } else if (const auto progress = take_request(exchange)) {
            return *progress;
        }
    }
    return Progress::full;
}

bool Rest::identify(const Exchange& exchange) {
    // Finding a token costs as much as the rest of a request, and most repeat the one before.
    if (grant_ && grant_ == connection_.grant() && is_same_secret(bearer_, parser_.head().bearer)) {
        return true;
    }
    bearer_ = parser_.head().bearer;
    grant_ = connection_.station.keyring.find(bearer_);
    if (grant_ && grant_ != connection_.grant()) {
        if (!exchange.calls.empty() || connection_.owes_replies()) {
            return false;
        }
        connection_.act_for(grant_);
    }
    return true;
}

std::optional<Page> Rest::screen(std::optional<Page> page, Exchange& exchange) {
    const RequestHead& head = parser_.head();
    if (!page) {
        // A browser sends no token with a preflight.
        if (head.method != "OPTIONS") {
            authorize(grant_, exchange, exchange.calls.size() - 1);
        }
    } else if (auto refusal = check_page(*page, grant_.get(), head)) {
        exchange.add_refusal(refusal->error, std::move(refusal->message));
        return std::nullopt;
    }
    return page;
}

Protocol::Progress Rest::await_rest(const Exchange& exchange) {
    if (parser_.head().expects_continue && parser_.has_head() && exchange.calls.empty() &&
        !connection_.owes_replies() && !std::exchange(has_sent_continue_, true)) {
        connection_.output.append("HTTP/1.1 100 Continue\r\n\r\n");
    }
    return Progress::starved;
}

std::optional<Protocol::Progress> Rest::take_request(const std::shared_ptr<Exchange>& exchange) {
    const RequestHead& head = parser_.head();
    const bool is_admitted = admit(*exchange);
    std::optional<Page> page;
    if (is_admitted) {
        const auto body = needs_token_ && !grant_ ? std::string_view() : parser_.body();
        page = route(head, body, connection_.station.decoder, *exchange);
        if (needs_token_) {
            page = screen(page, *exchange);
        }
    }
    if (page == Page::websocket && head.is_upgrade) {
        return upgrade(*exchange);
    }
    if (page == Page::backup) {
        if (!exchange->calls.empty() || connection_.owes_replies()) {
            return Progress::paused;
        }
        if (auto download = Download::start(connection_, head)) {
            connection_.switch_to(std::move(download));
            return Progress::full;
        }
    }
    if (page && page != Page::file) {
        add_page(*page, exchange);
    }
    if (const zone::Call& call = exchange->calls.back(); call.request.wait_ms && !call.answered) {
        connection_.waits.add(*exchange, exchange->calls.size() - 1);
    }
    Framing& framing = exchange->envelopes.back().framing;
    framing.keep_alive = head.keep_alive;
    framing.is_http_1_0 = head.is_http_1_0;
    framing.omits_body = head.method == std::string_view("HEAD");
    if (is_admitted && !head.origin.empty()) {
        framing.headers = exchange->keep_text(std::string(framing.headers) +
                                              "Access-Control-Allow-Origin: " + head.origin +
                                              "\r\nVary: Origin\r\n");
    }
    if (!head.keep_alive) {
        connection_.finish();
    }
    parser_.next();
    has_sent_continue_ = false;
    request_age_ = {};
    return page ? std::optional(Progress::full) : std::nullopt;
}

bool Rest::admit(Exchange& exchange) {
    const RequestHead& head = parser_.head();
    // A browser always sends a Host, so a request without one is no web page's.
    if (!needs_token_ && head.host != admitted_host_ && !head.host.empty()) {
        if (!is_loopback(head.host)) {
            exchange.add_refusal(Error::forbidden, "the Host " + quoted(head.host) +
                                                       " is not localhost or a loopback address");
            return false;
        }
        admitted_host_ = head.host;
    }
    if (!head.origin.empty() && !is_origin_allowed(head, is_tls_, options_.allowed_origins)) {
        exchange.add_refusal(Error::forbidden,
                             "the Origin " + quoted(head.origin) + " is not in allowed_origins");
        return false;
    }
    return true;
}

Protocol::Progress Rest::upgrade(const Exchange& exchange) {
    if (!exchange.calls.empty() || connection_.owes_replies()) {
        return Progress::paused;
    }
    if (needs_token_) {
        // A proxy may have used this connection for someone else's token.
        connection_.act_for(grant_);
    }
    auto websocket = std::make_unique<WebSocket>(connection_);
    if (websocket->accept(parser_.head())) {
        connection_.switch_to(std::move(websocket));
    } else {
        connection_.finish();
    }
    return Progress::full;
}

void Rest::add_page(Page page, const std::shared_ptr<Exchange>& exchange) {
    Commons& commons = connection_.station.commons;
    const Probes& probes = commons.probes;
    exchange->add();
    exchange->answer_last(zone::Done{});
    exchange->envelopes.back().is_counted = false;
    if (page == Page::websocket) {
        exchange->answer_last(Refusal{Error::bad_request, "this path needs a WebSocket upgrade"});
    } else if (page == Page::backup) {
        exchange->answer_last(Refusal{Error::overloaded, "another backup is under way"});
    } else if (page == Page::readiness && !probes.is_ready()) {
        exchange->answer_last(Refusal{Error::unavailable,
                                      "the server is stopping, or a zone cannot use its journal"});
    }
    if (page != Page::metrics && page != Page::actors && page != Page::dead_letters &&
        page != Page::cluster) {
        return;
    }
    ++exchange->awaited;
    exchange->weight += Exchange::full_weight;
    const auto fill = [&commons, exchange, home = connection_.thread()](std::string text) {
        exchange->page = std::move(text);
        commons.post(home, [exchange] {
            exchange->envelopes.back().framing.page = exchange->page;
            exchange->on_answered();
        });
    };
    const zone::Scope scope = grant_ ? grant_->scope : zone::Scope{};
    if (page == Page::metrics) {
        exchange->envelopes.back().framing.content_type =
            "text/plain; version=0.0.4; charset=utf-8";
        return probes.metrics(scope, fill);
    }
    if (page == Page::cluster) {
        return probes.cluster([fill, exchange, scope](const auto& status) {
            if (!status) {
                exchange->calls.back().reply = {
                    Refusal{Error::unavailable, "the database does not answer"}};
            }
            fill(status ? page_or_refusal(*exchange, [&] { return cluster_page(*status, scope); })
                        : "");
        });
    }
    probes.workers.post([fill, exchange, page, scope, &system = probes.system] {
        fill(page_or_refusal(*exchange, [&] {
            return page == Page::actors ? actors_page(system, scope)
                                        : dead_letters_page(system, scope);
        }));
    });
}

void Rest::refuse_unreadable(Found found, Exchange& exchange) {
    if (found == Found::body_too_large) {
        exchange.add_refusal(Error::too_large, too_many_bytes(options_.limits));
    } else if (found == Found::head_too_large) {
        exchange.add_refusal(Error::too_large, "a request's line and headers may have at most " +
                                                   std::to_string(RequestParser::max_head_bytes) +
                                                   " bytes");
    } else {
        exchange.add_refusal(Error::bad_request, "not a valid HTTP request: " + parser_.fault());
    }
    connection_.finish();
}

void Rest::write(const Envelope& envelope, const zone::Reply& reply) {
    const Framing& framing = envelope.framing;
    Buffer& draft = connection_.station.draft.start();
    if (framing.page.empty()) {
        write_reply(draft, envelope.id, reply);
        draft.append("\n");
    }
    const std::string_view body = framing.page.empty() ? draft.view() : framing.page;

    Buffer& out = connection_.output;
    write_status_line(out, framing, reply.outcome);
    out.append("Content-Type: ");
    out.append(framing.content_type);
    out.append("\r\nContent-Length: ");
    write_integer(out, body.size());
    out.append("\r\n");
    if (!framing.keep_alive) {
        out.append("Connection: close\r\n");
    } else if (framing.is_http_1_0) {
        out.append("Connection: keep-alive\r\n");
    }
    if (const auto* refusal = std::get_if<Refusal>(&reply.outcome)) {
        if (refusal->error == Error::moved) {
            out.append(is_tls_ ? "Location: https://" : "Location: http://");
            out.append(refusal->address + std::string(framing.target) + "\r\n");
        } else if (refusal->error == Error::unauthorized) {
            out.append("WWW-Authenticate: Bearer\r\n");
        }
    }
    out.append(framing.headers);
    out.append("\r\n");
    if (!framing.omits_body) {
        out.append(body);
    }
}

void Rest::on_waiting(std::chrono::milliseconds silence, std::chrono::milliseconds tick) {
    const Limits& limits = options_.limits;
    if (!parser_.has_begun()) {
        if (silence >= limits.idle_timeout) {
            connection_.time_out();
        }
    } else if (std::exchange(request_age_, request_age_ + tick) >= limits.request_timeout) {
        write({.framing = {.status = 408}},
              {Refusal{Error::bad_request, "the request did not arrive whole within " +
                                               std::to_string(limits.request_timeout.count()) +
                                               " ms"}});
        connection_.time_out();
    }
}

}  // namespace numberhub::http
