#include "http/websocket.hpp"

#include <algorithm>
#include <utility>
#include <variant>

#include "http/encoder.hpp"

namespace numberhub::http {
namespace {

using zone::Op;

constexpr std::uint16_t normal_closure = 1000;
constexpr std::uint16_t going_away = 1001;
constexpr std::uint16_t policy_violation = 1008;

constexpr std::size_t most_stranger_calls = 64;
/// More than even the shortest records grow by.
constexpr std::size_t event_bytes_per_row_byte = 32;

}  // namespace

WebSocket::WebSocket(Connection& connection)
    : connection_(connection),
      options_(connection.station.commons.options),
      draft_(connection.station.draft),
      frames_(connection.station.context, connection.input, connection.output, message_limit()),
      farewell_{going_away, "going away"},
      needs_token_(!connection.station.keyring.empty()) {}

std::size_t WebSocket::message_limit() const {
    const std::size_t limit = options_.limits.message_bytes;
    return connection_.is_stranger() ? std::min(limit, most_stranger_bytes) : limit;
}

std::string WebSocket::why_too_large() const {
    return too_many_bytes({.message_bytes = message_limit()}) +
           (connection_.is_stranger() ? " until hello has given a token" : "");
}

Protocol::Progress WebSocket::read(const std::shared_ptr<Exchange>& exchange) {
    while (connection_.is_open() && !exchange->is_full()) {
        switch (frames_.read()) {
            case Frames::Found::message: {
                const std::size_t first = exchange->calls.size();
                connection_.station.decoder.read_message(frames_.message(), *exchange);
                if (needs_token_) {
                    screen(*exchange, first);
                }
                prepare(exchange, first);
                break;
            }
            case Frames::Found::too_large:
                exchange->add_refusal(zone::Error::too_large, why_too_large());
                break;
            case Frames::Found::nothing:
                if (connection_.is_stranger() &&
                    connection_.output.size() > 4 * most_stranger_bytes) {
                    leave({policy_violation, "too much is unread, and there is no token"});
                }
                return Progress::starved;
            case Frames::Found::end:
                leave({normal_closure, {}});
                break;
        }
    }
    return Progress::full;
}

void WebSocket::screen(Exchange& exchange, std::size_t first) {
    for (std::size_t index = first; index < exchange.calls.size(); ++index) {
        const std::string_view secret = exchange.envelopes[index].token;
        if (zone::Call& call = exchange.calls[index]; !secret.empty() && !call.answered) {
            take_token(secret, call);
        }
        authorize(connection_.grant(), exchange, index);
    }
    if (!connection_.is_stranger()) {
        return;
    }
    calls_as_stranger_ += exchange.calls.size() - first;
    if (calls_as_stranger_ > most_stranger_calls) {
        exchange.calls.resize(first);
        exchange.envelopes.resize(first);
        leave({policy_violation, "too many requests without a valid token"});
    }
}

void WebSocket::take_token(std::string_view secret, zone::Call& call) {
    auto grant = connection_.station.keyring.find(secret);
    if (grant && connection_.is_stranger()) {
        connection_.act_for(std::move(grant));
        frames_.set_limit(message_limit());
    } else if (grant != connection_.grant()) {
        call.reply.outcome = grant ? zone::Refusal{zone::Error::bad_request,
                                                   "this connection already has another 'token'"}
                                   : no_valid_token();
        call.answered = true;
    }
}

void WebSocket::prepare(const std::shared_ptr<Exchange>& exchange, std::size_t first) {
    for (std::size_t index = first; index < exchange->calls.size(); ++index) {
        const zone::Call& call = exchange->calls[index];
        const Operation* const operation = exchange->envelopes[index].operation;
        if (operation != nullptr && operation->op == Op::watch) {
            ++unanswered_watches_;
        }
        if (call.answered || operation == nullptr) {
            continue;
        }
        if (!operation->op) {
            greet(exchange, index);
        } else if (operation->op == Op::cancel) {
            connection_.waits.aim_cancel(*exchange, index);
        } else if (call.request.wait_ms) {
            connection_.waits.add(*exchange, index);
        }
    }
}

void WebSocket::greet(const std::shared_ptr<Exchange>& exchange, std::size_t index) {
    zone::Call& call = exchange->calls[index];
    const std::string_view name = exchange->envelopes[index].subject.text;
    // Each token has its own sessions, so that none can close another's connection.
    std::string session = (needs_token_ ? connection_.grant()->digest : "") + std::string(name);
    call.answered = true;
    if (name.empty() || session == connection_.session()) {
        return;
    }
    if (connection_.session().empty()) {
        connection_.join(std::move(session), exchange);
    } else {
        call.reply.outcome = zone::Refusal{zone::Error::bad_request,
                                           "this connection already has another 'session'"};
    }
}

void WebSocket::write(const Envelope& envelope, const zone::Reply& reply) {
    const Place place = envelope.place;
    const Operation* const operation = envelope.operation;
    Buffer& draft = place.is_first ? draft_.start() : draft_.resume();
    if (place.in_array) {
        draft.append(place.is_first ? "[" : ",");
    }
    if (place.is_empty_array) {
        draft.append("[]");
    } else if (operation != nullptr && !operation->op &&
               std::holds_alternative<zone::Done>(reply.outcome)) {
        write_greeting(draft, envelope.id, options_.version, options_.store);
    } else {
        write_reply(draft, envelope.id, reply);
    }
    if (operation != nullptr && operation->op == Op::watch) {
        --unanswered_watches_;
    }
    if (!place.is_last) {
        return;
    }
    if (place.in_array) {
        draft.append("]");
    }
    frames_.write(draft.view());
    if (held_bytes_ != 0 && unanswered_watches_ == 0) {
        held_bytes_ = 0;
        for (const std::string& event : std::exchange(held_events_, {})) {
            frames_.write(event);
        }
    }
}

void WebSocket::send_or_hold(std::string_view event) {
    if (unanswered_watches_ == 0) {
        return frames_.write(event);
    }
    held_events_.emplace_back(event);
    held_bytes_ += event.size();
}

void WebSocket::write_event(const zone::Event& event) {
    const auto is_too_far_behind = [this] {
        return connection_.output.size() + held_bytes_ > options_.limits.watcher_backlog_bytes;
    };
    if (is_too_far_behind()) {
        connection_.flush();
    }
    if (is_too_far_behind()) {
        return on_watch_lost(event.zone);
    }
    Buffer& draft = draft_.start();
    http::write_event(draft, event);
    send_or_hold(draft.view());
}

bool WebSocket::write_events(std::string_view zone, const zone::SharedRow& row) {
    Buffer& output = connection_.output;
    const std::size_t before = output.size();
    if (unanswered_watches_ != 0 || !connection_.is_open() ||
        before + row->bytes.size() * event_bytes_per_row_byte >
            options_.limits.watcher_backlog_bytes) {
        return false;
    }
    FramedEvents& framed = connection_.station.framed_events;
    if (const std::string* frames = framed.find(row)) {
        output.append(*frames);
        return true;
    }
    zone::for_each_event(zone, *row, [this](const zone::Event& event) {
        Buffer& draft = draft_.start();
        http::write_event(draft, event);
        frames_.write(draft.view());
    });
    framed.keep(row, output.view().substr(before));
    return true;
}

void WebSocket::on_watch_lost(std::string_view zone) {
    ++connection_.station.watchers_dropped;
    Buffer& draft = draft_.start();
    write_watch_lost(draft, zone);
    send_or_hold(draft.view());
    leave({policy_violation, "fell too far behind, or its zone has moved"});
}

void WebSocket::on_dismissed(std::string_view reason) {
    leave({policy_violation, reason});
    // At once, because its replies may be waiting for the disk.
    say_goodbye();
}

void WebSocket::leave(Farewell farewell) {
    farewell_ = farewell;
    connection_.end_waits_and_watches();
    connection_.finish();
}

void WebSocket::say_goodbye() {
    frames_.close(farewell_.code, farewell_.reason);
}

void WebSocket::on_waiting(std::chrono::milliseconds silence, std::chrono::milliseconds /*tick*/) {
    const auto limit = options_.limits.idle_timeout;
    if (silence < limit / 2) {
        is_pinged_ = false;
    } else if (!std::exchange(is_pinged_, true)) {
        frames_.ping();
    } else if (silence >= limit) {
        farewell_ = {going_away, "silent for too long"};
        connection_.time_out();
    }
}

}  // namespace numberhub::http
