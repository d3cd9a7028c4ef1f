// An input is what a WebSocket client sends after its handshake. The server echoes each message.

#include "http/frames.hpp"

#include <algorithm>
#include <boost/asio/io_context.hpp>
#include <optional>

#include "tests/fuzz/targets.hpp"

namespace numberhub::fuzz {
namespace {

using Found = http::Frames::Found;
/// A message that is too large has no text.
using Messages = std::vector<std::optional<std::string>>;

constexpr std::size_t message_bytes = 2500;
constexpr unsigned is_final = 0x80;
constexpr unsigned is_masked = 0x80;
constexpr unsigned is_control = 0x08;

/// The whole messages in a stream, by a reading of RFC 6455 that checks nothing.
Messages messages_in(std::string_view stream) {
    const auto take = [&](std::uint64_t count) {
        const std::string_view taken = stream.substr(0, count);
        stream.remove_prefix(taken.size());
        return taken;
    };
    const auto integer = [&](std::size_t bytes) {
        std::uint64_t value = 0;
        for (const char byte : take(bytes)) {
            value = value << 8U | static_cast<unsigned char>(byte);
        }
        return value;
    };
    Messages messages;
    std::string message;
    while (stream.size() >= 2) {
        const auto kind = integer(1);
        const auto second = integer(1);
        const auto short_size = second & ~is_masked;
        const std::size_t size_bytes = short_size < 126 ? 0 : short_size == 126 ? 2 : 8;
        const std::size_t mask_bytes = (second & is_masked) != 0 ? 4 : 0;
        if (stream.size() < size_bytes + mask_bytes) {
            break;
        }
        const auto size = size_bytes == 0 ? short_size : integer(size_bytes);
        const std::string_view mask = take(mask_bytes);
        const std::string_view payload = take(size);
        if (payload.size() < size) {
            break;
        }
        if ((kind & is_control) != 0) {
            continue;
        }
        for (std::size_t index = 0; index < size; ++index) {
            message += static_cast<char>(payload[index] ^ (mask.empty() ? 0 : mask[index % 4]));
        }
        if ((kind & is_final) != 0) {
            messages.push_back(message.size() > message_bytes ? std::nullopt
                                                              : std::optional(message));
            message.clear();
        }
    }
    return messages;
}

struct Heard {
    Messages messages;
    bool has_ended = false;
    std::string output;
};

Heard echo(std::string_view stream, std::size_t piece) {
    static boost::asio::io_context context;
    http::Buffer input;
    http::Buffer output;
    http::Frames server{context, input, output, message_bytes};
    require(server.accept({.host = "localhost",
                           .upgrade_fields = {{"Connection", "Upgrade"},
                                              {"Upgrade", "websocket"},
                                              {"Sec-WebSocket-Key", "AAAAAAAAAAAAAAAAAAAAAA=="},
                                              {"Sec-WebSocket-Version", "13"}}}),
            "a handshake is accepted");
    output.clear();
    Heard heard;
    for (std::size_t at = 0; at < stream.size() && !heard.has_ended; at += piece) {
        input.append(stream.substr(at, piece));
        for (Found found{}; !heard.has_ended && (found = server.read()) != Found::nothing;) {
            if (found == Found::message) {
                heard.messages.emplace_back(server.message());
                server.write(server.message());
            } else if (found == Found::too_large) {
                heard.messages.emplace_back();
            }
            heard.has_ended = found == Found::end;
        }
        server.trim();
        input.trim();
    }
    server.ping();
    server.close(1000, {});
    heard.output = output.view();
    return heard;
}

void check(Heard heard, const Messages& sent) {
    // A message is refused as soon as its size is known, so it may never have become whole.
    if (heard.messages.size() == sent.size() + 1 && !heard.messages.back()) {
        heard.messages.pop_back();
    }
    require(heard.messages.size() <= sent.size() &&
                std::equal(heard.messages.begin(), heard.messages.end(), sent.begin()),
            "the messages read are those sent, in order");
    require(heard.has_ended || heard.messages.size() == sent.size(),
            "no whole message is left unread on an open connection");
    std::erase(heard.messages, std::nullopt);
    require(messages_in(heard.output) == heard.messages, "the output is the messages written");
}

bool run(std::string_view input) {
    const Messages sent = messages_in(input);
    const Heard at_once = echo(input, input.size());
    check(at_once, sent);
    check(echo(input, piece_size(input)), sent);
    return !sent.empty() && at_once.messages == sent;
}

std::string frame(unsigned kind, std::string payload, std::string_view mask = {"\0\0\0\0", 4}) {
    const std::size_t size = payload.size();
    std::string head{static_cast<char>(kind),
                     static_cast<char>(is_masked | std::min<std::size_t>(size, 126))};
    if (size >= 126) {
        head += {static_cast<char>(size >> 8U), static_cast<char>(size)};
    }
    for (std::size_t index = 0; index < size; ++index) {
        payload[index] = static_cast<char>(payload[index] ^ mask[index % 4]);
    }
    return head.append(mask).append(payload);
}

std::vector<std::string> seeds() {
    enum Opcode : unsigned { more, text, binary, close = 8, ping, pong };
    const std::string last = frame(is_final | text, "last");
    const std::string half(message_bytes / 2, 'x');
    return {
        frame(is_final | text, "{}", "mask") + frame(is_final | binary, "") + last,
        frame(text, "\xC3") + frame(is_final | ping, "?") + frame(more, "") +
            frame(is_final | pong, "") + frame(is_final | more, "\xA9", "mask"),
        last + frame(is_final | close, "\x03\xE8going"),
        frame(is_final | text, half + half) + last,
        frame(text, half) + frame(more, half + "x") + frame(is_final | ping, "") +
            frame(is_final | more, "x") + last,
    };
}

}  // namespace

const Target frames{"frames", run, seeds};

}  // namespace numberhub::fuzz
