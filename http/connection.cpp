#include "http/connection.hpp"

#include <algorithm>
#include <utility>
#include <variant>

namespace numberhub::http {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

// Past any of these, a connection is not read.
constexpr std::size_t most_exchanges = 64;
constexpr std::size_t most_weight = 4 * Exchange::full_weight;
constexpr std::size_t most_request_bytes = 8 * Exchange::full_bytes;
constexpr std::size_t most_output_bytes = std::size_t{1} << 20U;

constexpr std::size_t most_read_bytes = std::size_t{64} << 10U;

constexpr auto farewell_when_draining = 2s;

}  // namespace

void Exchange::on_answered() {
    if (--awaited == 0) {
        // A copy, because writing the replies clears the exchange.
        const auto connection = std::static_pointer_cast<Connection>(caller);
        connection->advance();
    }
}

Connection::Connection(Station& its_station, std::unique_ptr<Socket> socket)
    : Caller(its_station.thread), station(its_station), socket_(std::move(socket)) {}

void Connection::start(std::unique_ptr<Protocol> protocol, Station::Seat seat) {
    protocol_ = std::move(protocol);
    seat_ = seat;
    advance();
}

void Connection::advance() {
    write_replies();
    flush();
    take_requests();
    flush();
    if (!is_open()) {
        wind_down();
    }
}

void Connection::advance_soon() {
    if (!std::exchange(is_advance_posted_, true)) {
        station.commons.post(thread(), [self = shared_from_this()] {
            self->is_advance_posted_ = false;
            self->advance();
        });
    }
}

bool Connection::has_room() const {
    return exchanges_.size() < most_exchanges && weight_ < most_weight &&
           bytes_ < most_request_bytes && output.size() < most_output_bytes;
}

void Connection::take_requests() {
    auto progress = Protocol::Progress::full;
    while (progress == Protocol::Progress::full && is_open() && has_room()) {
        auto exchange = station.take_exchange();
        exchange->awaited = 1;
        if (!input.empty()) {
            exchange->read_at = Clock::now();
        }
        progress = protocol_->read(exchange);
        if (next_protocol_) {
            protocol_ = std::move(next_protocol_);
        }
        if (exchange->calls.empty()) {
            station.give_back(std::move(exchange));
            continue;
        }
        exchange->caller = shared_from_this();
        weight_ += exchange->load();
        bytes_ += exchange->bytes;
        exchanges_.push_back(exchange);
        station.commons.gateway.submit(std::move(exchange));
    }
    if (progress == Protocol::Progress::starved) {
        read();
    } else if (is_open() && output.size() >= most_output_bytes && !is_write_blocked_) {
        // The coming flush may make room, and nothing else would wake the connection.
        advance_soon();
    }
}

void Connection::read() {
    if (!is_reading_ && !has_input_ended_) {
        is_reading_ = true;
        socket_->read(input, is_stranger_ ? most_stranger_bytes : most_read_bytes,
                      shared_from_this());
    }
}

void Connection::on_read(bool has_bytes) {
    is_reading_ = false;
    was_busy_ = true;
    silence_ = {};
    if (!has_bytes) {
        has_input_ended_ = true;
        end_waits_and_watches();
        finish();
    }
    advance();
}

void Connection::write_replies() {
    auto next = exchanges_.begin();
    for (; next != exchanges_.end() && (*next)->awaited == 0 && write_replies_of(**next); ++next) {
        weight_ -= (*next)->load();
        bytes_ -= (*next)->bytes;
        station.give_back(std::move(*next));
    }
    exchanges_.erase(exchanges_.begin(), next);
}

bool Connection::write_replies_of(Exchange& exchange) {
    const Durations::Sample duration(Clock::now() - exchange.read_at);
    for (; exchange.written < exchange.calls.size(); ++exchange.written) {
        const Envelope& envelope = exchange.envelopes[exchange.written];
        zone::Reply& reply = exchange.calls[exchange.written].reply;
        if (envelope.ticket != 0) {
            Waits::Wait& wait = waits.at(envelope.ticket);
            if (wait.reply) {
                reply = std::move(*wait.reply);
            } else if (std::holds_alternative<zone::Waiting>(reply.outcome)) {
                // HTTP has no ids, so there no reply may overtake another.
                if (!is_websocket()) {
                    return false;
                }
                wait.is_passed = true;
                continue;
            }
            waits.remove(wait);
        }
        if (envelope.is_counted) {
            station.tally.count(envelope.operation, reply.outcome, duration);
        }
        protocol_->write(envelope, reply);
    }
    return true;
}

void Connection::on_late_reply(std::string id, zone::Reply reply) {
    Waits::Wait* const wait = waits.find(id);
    if (wait == nullptr) {
        return;
    }
    if (wait->is_passed) {
        station.tally.count(wait->operation, reply.outcome,
                            Durations::Sample(Clock::now() - wait->read_at));
        protocol_->write(wait->envelope(), reply);
        waits.remove(*wait);
    } else {
        wait->reply = std::move(reply);
    }
    advance_soon();
}

void Connection::on_event(const zone::Event& event) {
    protocol_->write_event(event);
    advance_soon();
}

bool Connection::on_events(std::string_view zone, const zone::SharedRow& row) {
    advance_soon();
    return protocol_->write_events(zone, row);
}

void Connection::on_watch_lost(std::string_view zone) {
    protocol_->on_watch_lost(zone);
    advance_soon();
}

void Connection::flush() {
    if (state_ >= State::lingering) {
        output.clear();
    }
    if (output.empty() || is_write_blocked_) {
        return;
    }
    const auto written = socket_->write(output.view());
    if (!written) {
        return close();
    }
    was_busy_ = true;
    blockage_ = {};
    output.consume(*written);
    if (!output.empty()) {
        is_write_blocked_ = true;
        socket_->await_writable(shared_from_this());
    }
}

void Connection::on_writable() {
    is_write_blocked_ = false;
    advance();
}

void Connection::join(std::string session, const std::shared_ptr<Exchange>& exchange) {
    session_ = std::move(session);
    Commons& commons = station.commons;
    const auto earlier =
        std::static_pointer_cast<Connection>(commons.sessions.take(session_, shared_from_this()));
    if (!earlier) {
        return;
    }
    ++exchange->awaited;
    commons.post(earlier->thread(), [&commons, earlier, exchange, home = thread()] {
        earlier->dismiss("a later connection has taken over the session");
        commons.post(home, [exchange] { exchange->on_answered(); });
    });
}

void Connection::act_for(std::shared_ptr<const Grant> grant) {
    grant_ = std::move(grant);
    is_stranger_ = !grant_;
    if (grant_) {
        stay_ = {};
        leave_strangers();
    } else if (!among_strangers_ && state_ < State::closed) {
        among_strangers_ = station.strangers.insert(station.strangers.end(), this);
    }
}

void Connection::leave_strangers() {
    if (const auto place = std::exchange(among_strangers_, std::nullopt)) {
        station.strangers.erase(*place);
    }
}

void Connection::renew_grant() {
    if (grant_) {
        act_for(station.keyring.renew(*grant_));
        if (!grant_) {
            dismiss("the token has been removed or reduced");
        }
    }
}

void Connection::dismiss(std::string_view reason) {
    supersede();
    if (is_websocket()) {
        protocol_->on_dismissed(reason);
    } else if (state_ < State::closed) {
        close();
    }
    advance();
}

void Connection::make_room() {
    turn_out_stranger("the server is full, and no token has come");
    advance();
}

void Connection::turn_out_stranger(std::string_view reason) {
    if (is_open()) {
        protocol_->on_dismissed(reason);
        flush();
    }
    close();
}

void Connection::finish() {
    state_ = std::max(state_, State::finishing);
}

void Connection::time_out() {
    ++station.connections_timed_out;
    end_waits_and_watches();
    finish();
}

void Connection::end_waits_and_watches() {
    if (!std::exchange(is_disconnected_, true)) {
        station.commons.gateway.disconnect(shared_from_this());
    }
}

void Connection::drain() {
    // A client keeps an idle HTTP connection without watching it, and would never close its end.
    if (is_open() && !is_websocket() && !owes_replies() && output.empty()) {
        close();
    }
    finish();
    advance();
}

void Connection::wind_down() {
    if (state_ == State::finishing && !owes_replies()) {
        end_waits_and_watches();
        protocol_->say_goodbye();
        state_ = State::leaving;
        flush();
    }
    if (state_ == State::leaving && output.empty()) {
        socket_->end_output();
        state_ = State::lingering;
    }
    if (state_ == State::lingering && has_input_ended_) {
        close();
    }
    if (state_ < State::closed) {
        // A client may be stuck in a write, and read only after it.
        input.clear();
        read();
    } else if (state_ == State::closed && exchanges_.empty()) {
        state_ = State::retired;
        if (!session_.empty()) {
            station.commons.sessions.leave(session_, *this);
        }
        station.retire(seat_);
    }
}

void Connection::close() {
    state_ = State::closed;
    leave_strangers();
    socket_->close();
    output = {};
    end_waits_and_watches();
}

void Connection::tick(std::chrono::milliseconds period) {
    if (state_ >= State::closed) {
        return;
    }
    if (!std::exchange(was_busy_, false)) {
        input.trim();
        output.trim();
        protocol_->trim();
    }
    // Each count is tested before it grows, because its first tick was only part of a period.
    const auto has_passed = [period](auto& time, std::chrono::milliseconds limit) {
        return std::exchange(time, time + period) >= limit;
    };
    const Limits& limits = station.commons.options.limits;
    if (is_stranger_ &&
        has_passed(stay_, std::min(limits.request_timeout, longest_stranger_stay))) {
        station.connections_timed_out += is_open() ? 1 : 0;
        turn_out_stranger("no token came in time");
    } else if (is_write_blocked_ && has_passed(blockage_, limits.idle_timeout)) {
        time_out();
        close();
    } else if (state_ == State::lingering || (state_ == State::leaving && station.is_draining())) {
        if (has_passed(farewell_,
                       station.is_draining() ? farewell_when_draining : limits.request_timeout)) {
            close();
        }
    } else if (is_open() && is_reading_ && exchanges_.empty()) {
        protocol_->on_waiting(std::exchange(silence_, silence_ + period), period);
    }
    if (!is_open() || !output.empty()) {
        advance();
    }
}

void Connection::abandon() {
    exchanges_.clear();
    protocol_.reset();
    socket_.reset();
}

}  // namespace numberhub::http
