#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>

#include "http/buffer.hpp"
#include "http/request_parser.hpp"

namespace boost::asio {
class io_context;
}

namespace numberhub::http {

/// The server's side of WebSocket framing, between two buffers. It never waits and makes no system
/// call, so that one read and one write of the socket serve many messages.
class Frames {
public:
    enum class Found : std::uint8_t {
        message,
        /// A message has passed the limit. The rest of it will be dropped as it comes.
        too_large,
        /// The input holds no more whole messages.
        nothing,
        /// The client's close frame is next, for close() to answer. Or the client has broken the
        /// protocol, and the answer is in the output.
        end,
    };

    Frames(boost::asio::io_context& context, Buffer& input, Buffer& output,
           std::size_t message_bytes);
    ~Frames();

    /// Writes the response to an upgrade, and tells whether it was accepted.
    [[nodiscard]] bool accept(const RequestHead& head);

    void set_limit(std::size_t message_bytes) { message_bytes_ = message_bytes; }

    /// Also answers pings.
    [[nodiscard]] Found read();
    /// Valid until the next read().
    [[nodiscard]] std::string_view message() const { return message_.view(); }

    // These do nothing once the stream has ended.
    void write(std::string_view text);
    void ping();
    void close(std::uint16_t code, std::string_view reason);

    /// Gives back memory that is not in use.
    void trim();

private:
    struct Stream;

    void forget_message();

    std::unique_ptr<Stream> stream_;
    std::size_t message_bytes_;
    Buffer message_;
    bool is_message_whole_ = false;
    bool is_dropping_ = false;
};

}  // namespace numberhub::http
