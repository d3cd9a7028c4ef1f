#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "actors/io_dispatcher.hpp"
#include "numberhub/connection.hpp"

namespace numberhub::client::detail {

struct Address {
    /// Nothing, unless it is HOST:PORT or [IPV6]:PORT.
    [[nodiscard]] static std::optional<Address> parse(std::string_view text);

    std::string text;
    std::string host;
    std::string port;
};

[[nodiscard]] std::optional<std::string> find_fault(const Tls& tls);

/// One WebSocket connection to numberhub, for its dispatcher's thread. Destroying it cuts the
/// connection, after which no handler runs; a handler may do that.
class Socket {
public:
    struct Handlers {
        actors::Function<void(std::string& message)> on_message;
        /// A write has ended.
        actors::Task on_writable;
        actors::Function<void(const std::string& cause)> on_broken;
    };

    /// Connects and shakes hands, and tells `on_open` of a failure or of none.
    Socket(actors::IoDispatcher& home, const Address& address, const std::optional<Tls>& tls,
           std::chrono::milliseconds silence_timeout,
           actors::Function<void(std::optional<std::string> failure)> on_open);
    Socket(const Socket&) = delete;
    Socket& operator=(const Socket&) = delete;
    ~Socket();

    /// Starts reading, once it is open.
    void start(Handlers handlers);

    [[nodiscard]] bool is_writable() const;
    /// Requires is_writable().
    void write(std::string message);

private:
    class Stream;
    std::shared_ptr<Stream> stream_;
};

}  // namespace numberhub::client::detail
