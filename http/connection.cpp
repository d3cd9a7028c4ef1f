#include "http/connection.hpp"

#include <utility>
#include <variant>

namespace numberhub::http {
namespace {

using Clock = std::chrono::steady_clock;

// Past any of these, a connection is not read.
constexpr std::size_t most_exchanges = 64;
constexpr std::size_t most_weight = 4 * Exchange::full_weight;
constexpr std::size_t most_request_bytes = 8 * Exchange::full_bytes;
constexpr std::size_t most_output_bytes = std::size_t{1} << 20U;

constexpr std::size_t most_read_bytes = std::size_t{64} << 10U;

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
    guard([this] {
        if (is_open() && is_stranger_) {
            act_for(nullptr);
        }
        proceed();
    });
}

void Connection::advance() {
    guard([this] { proceed(); });
}

void Connection::proceed() {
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
        submit(std::move(exchange));
    }
    if (progress == Protocol::Progress::starved) {
        read();
    } else if (is_open() && output.size() >= most_output_bytes && !is_write_blocked_) {
        // The coming flush may make room, and nothing else would wake the connection.
        advance_soon();
    }
}

// An exception here ends the process. It would leave the zones' shared state half changed, and
// closing one connection does not mend that.
void Connection::submit(std::shared_ptr<Exchange> exchange) noexcept {
    station.commons.gateway.submit(std::move(exchange));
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
    guard([&] {
        if (!has_bytes) {
            has_input_ended_ = true;
            end_waits_and_watches();
            finish();
        }
        proceed();
    });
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
    guard([&] {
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
    });
}

void Connection::on_event(const zone::Event& event) {
    guard([&] {
        protocol_->write_event(event);
        advance_soon();
    });
}

bool Connection::on_events(std::string_view zone, const zone::SharedRow& row) {
    bool is_taken = true;
    guard([&] {
        advance_soon();
        is_taken = protocol_->write_events(zone, row);
    });
    return is_taken;
}

void Connection::on_watch_lost(std::string_view zone) {
    guard([&] {
        protocol_->on_watch_lost(zone);
        advance_soon();
    });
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
        guard([this] { act_for(station.keyring.renew(*grant_)); });
        if (!grant_) {
            dismiss("the token has been removed or reduced");
        }
    }
}

}  // namespace numberhub::http
