#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <functional>
#include <list>
#include <memory>
#include <vector>

#include "http/access.hpp"
#include "http/decoder.hpp"
#include "http/draft.hpp"
#include "http/framed_events.hpp"
#include "http/options.hpp"
#include "http/probes.hpp"
#include "http/sessions.hpp"
#include "http/socket.hpp"
#include "http/tally.hpp"
#include "zone/gateway.hpp"

namespace boost::asio {
class io_context;
}

namespace numberhub::http {

class Connection;

/// What all the threads of a listener share.
struct Commons {
    zone::Gateway& gateway;
    const Options options;
    const Probes probes;
    /// Runs a task later, on the thread of that index.
    const std::function<void(std::size_t, std::function<void()>)> post;
    Sessions sessions;
    /// With those that are being turned away.
    std::atomic<std::size_t> connections = 0;
    std::atomic<bool> is_backing_up = false;
};

/// One thread's connections, and what they share. Only that thread may call it.
class Station {
public:
    using Seat = std::list<std::shared_ptr<Connection>>::iterator;

    Station(Commons& its_commons, boost::asio::io_context& its_context, std::size_t its_thread);
    ~Station();

    /// Commons::connections must count the client. Past the limit it takes the place of the oldest
    /// stranger, or is told that the server is full. If this throws, it has not been taken on.
    void adopt(std::unique_ptr<Socket> socket, bool is_past_limit);
    void retire(Seat seat);

    /// Timeouts are counted in ticks, so that a stall of the server is not held against a client.
    void tick(std::chrono::milliseconds period);

    /// Dismisses the connections that would not be allowed all that they were.
    void reload(const Credentials& credentials);

    void drain(std::function<void()> done);
    [[nodiscard]] bool is_draining() const { return is_draining_; }

    [[nodiscard]] std::shared_ptr<Exchange> take_exchange();
    void give_back(std::shared_ptr<Exchange> exchange);

    /// Adds all but the operations, which are in the tally.
    void add_connections_to(Traffic& traffic) const;

    Commons& commons;
    boost::asio::io_context& context;
    const std::size_t thread;
    Keyring keyring;
    /// For the connections to come.
    Certificate certificate;
    /// The connections that have a place and no token yet, oldest first.
    std::list<Connection*> strangers;
    Decoder decoder;
    Draft draft;
    FramedEvents framed_events;
    Tally tally;
    std::uint64_t connections_refused = 0;
    std::uint64_t connections_timed_out = 0;
    std::uint64_t watchers_dropped = 0;

private:
    template <typename Visit>
    void for_each_connection(const Visit& visit);
    void report_if_drained();

    std::list<std::shared_ptr<Connection>> connections_;
    std::vector<std::shared_ptr<Exchange>> spare_exchanges_;
    /// How many of them have not been needed since the last tick.
    std::size_t unused_exchanges_ = 0;
    bool is_draining_ = false;
    std::vector<std::function<void()>> when_drained_;
};

}  // namespace numberhub::http
