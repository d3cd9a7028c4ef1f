#include "http/station.hpp"

#include <algorithm>
#include <utility>

#include "http/connection.hpp"
#include "http/rest.hpp"

namespace numberhub::http {

Station::Station(Commons& its_commons, boost::asio::io_context& its_context, std::size_t its_thread)
    : commons(its_commons),
      context(its_context),
      thread(its_thread),
      keyring(its_commons.options.credentials.tokens),
      certificate(its_commons.options.credentials.certificate),
      decoder(its_commons.options.limits) {}

Station::~Station() {
    for (const auto& connection : connections_) {
        connection->abandon();
    }
}

void Station::adopt(std::unique_ptr<Socket> socket, bool is_past_limit) {
    const auto connection = std::make_shared<Connection>(*this, std::move(socket));
    auto rest = std::make_unique<Rest>(*connection);
    connections_refused += is_past_limit ? 1 : 0;
    if (is_past_limit && strangers.empty()) {
        rest->turn_away();
    } else if (is_past_limit) {
        strangers.front()->shared_from_this()->make_room();
    }
    connection->start(std::move(rest), connections_.insert(connections_.end(), connection));
}

void Station::retire(Seat seat) {
    connections_.erase(seat);
    --commons.connections;
    report_if_drained();
}

template <typename Visit>
void Station::for_each_connection(const Visit& visit) {
    for (auto next = connections_.begin(); next != connections_.end();) {
        // A copy, because the visit may retire it.
        const std::shared_ptr<Connection> connection = *next++;
        visit(*connection);
    }
}

void Station::tick(std::chrono::milliseconds period) {
    for_each_connection([period](Connection& connection) { connection.tick(period); });
    spare_exchanges_.erase(
        spare_exchanges_.begin(),
        spare_exchanges_.begin() + static_cast<std::ptrdiff_t>(unused_exchanges_));
    unused_exchanges_ = spare_exchanges_.size();
    draft.release();
    framed_events.clear();
}

void Station::reload(const Credentials& credentials) {
    if (certificate && credentials.certificate) {
        certificate = credentials.certificate;
    }
    const bool had_tokens = !keyring.empty();
    keyring = Keyring(credentials.tokens);
    for_each_connection([is_new_rule = had_tokens == keyring.empty()](Connection& connection) {
        is_new_rule ? connection.dismiss("the server has begun or ceased to need tokens")
                    : connection.renew_grant();
    });
}

void Station::drain(std::function<void()> done) {
    is_draining_ = true;
    when_drained_.push_back(std::move(done));
    for_each_connection([](Connection& connection) { connection.drain(); });
    report_if_drained();
}

void Station::report_if_drained() {
    if (connections_.empty()) {
        for (const auto& done : std::exchange(when_drained_, {})) {
            done();
        }
    }
}

std::shared_ptr<Exchange> Station::take_exchange() {
    if (spare_exchanges_.empty()) {
        return std::make_shared<Exchange>();
    }
    auto exchange = std::move(spare_exchanges_.back());
    spare_exchanges_.pop_back();
    unused_exchanges_ = std::min(unused_exchanges_, spare_exchanges_.size());
    return exchange;
}

void Station::give_back(std::shared_ptr<Exchange> exchange) {
    exchange->clear();
    if (exchange->calls.capacity() <= 2 * Exchange::full_weight) {
        spare_exchanges_.push_back(std::move(exchange));
    }
}

void Station::add_connections_to(Traffic& traffic) const {
    for (const auto& connection : connections_) {
        ++(connection->is_websocket() ? traffic.websocket_connections : traffic.rest_connections);
    }
    traffic.connections_refused += connections_refused;
    traffic.connections_timed_out += connections_timed_out;
    traffic.watchers_dropped += watchers_dropped;
}

}  // namespace numberhub::http
