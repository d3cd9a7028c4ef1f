#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "http/options.hpp"
#include "http/probes.hpp"
#include "http/traffic.hpp"
#include "zone/gateway.hpp"

namespace boost::asio {
class io_context;
}

namespace numberhub::http {

/// How many clients past the limit are being told so at a time. Any more are just closed.
inline constexpr std::size_t most_turned_away = 64;

/// Serves REST and WebSocket on one port, and spreads its connections over the threads.
///
/// Any thread may call its methods, and their callbacks run on one of the threads. Destroy it once
/// those have stopped, and before their contexts. With TLS, the process must ignore SIGPIPE.
class Listener {
public:
    /// Binds the port, or throws std::runtime_error. Exactly one thread runs each context, and a
    /// context's place in `threads` is its callers' zone::Caller::thread().
    Listener(const std::vector<boost::asio::io_context*>& threads, zone::Gateway& gateway,
             Options options, Probes probes);
    ~Listener();

    Listener(const Listener&) = delete;
    Listener& operator=(const Listener&) = delete;

    [[nodiscard]] std::uint16_t port() const;

    /// Clients that connect before this wait in the socket's backlog.
    void start();

    /// A token that is gone or allows less loses its connections. The certificate is for new
    /// connections, and cannot turn TLS on or off.
    void reload(Credentials credentials, std::function<void()> done);

    /// Closes the port. Open connections go on.
    void stop_accepting(std::function<void()> done);

    /// Takes no more requests, answers those that were taken, and closes every connection,
    /// WebSockets with "going away". End the zones' waits first. A client that does not read its
    /// replies is cut off two seconds after the last is ready.
    void drain(std::function<void()> done);

    void count_traffic(std::function<void(Traffic)> done);

private:
    class Acceptor;

    std::unique_ptr<Acceptor> acceptor_;
};

}  // namespace numberhub::http
