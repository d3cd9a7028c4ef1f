#include "benchmarks/load/websocket.hpp"

#include <fmt/format.h>

#include <stdexcept>

namespace numberhub::load {
namespace {

constexpr unsigned final_bit = 0x80;
constexpr unsigned masked_bit = 0x80;
constexpr unsigned control_bit = 0x08;
constexpr unsigned text_opcode = 0x01;
constexpr unsigned close_opcode = 0x08;
constexpr std::size_t short_size = 126;
constexpr std::size_t long_size = 127;

}  // namespace

void upgrade(const Socket& socket, const std::string& address) {
    socket.send_all(fmt::format(
        "GET /v1/ws HTTP/1.1\r\nHost: {}\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
        "Sec-WebSocket-Key: bnVtYmVyaHViLWJlbmNoIQ==\r\nSec-WebSocket-Version: 13\r\n\r\n",
        address));
    std::string head;
    while (head.find(end_of_head) == std::string::npos) {
        head += socket.receive();
    }
    if (!head.starts_with("HTTP/1.1 101")) {
        throw std::runtime_error(fmt::format("the server refused a WebSocket: {:.400}", head));
    }
}

void write_message(std::string_view message, std::string& output) {
    const auto size = message.size();
    const std::size_t size_bytes = size < short_size ? 0 : size <= 0xffff ? 2 : 8;
    const auto size_code = size_bytes == 0 ? size : size_bytes == 2 ? short_size : long_size;
    // The mask is left zero. The server applies it all the same.
    std::array<char, 14> head{static_cast<char>(final_bit | text_opcode),
                              static_cast<char>(masked_bit | size_code)};
    for (std::size_t i = 0; i < size_bytes; ++i) {
        head[1 + size_bytes - i] = static_cast<char>(size >> (8 * i));
    }
    output.append(head.data(), 2 + size_bytes + 4);
    output += message;
}

std::size_t read_message(std::string_view input, std::string& message) {
    message.clear();
    for (auto rest = input; rest.size() >= 2;) {
        const auto first = static_cast<unsigned char>(rest[0]);
        std::size_t size = static_cast<unsigned char>(rest[1]);
        const std::size_t head = size == short_size ? 4 : size == long_size ? 10 : 2;
        if (head > 2) {
            size = 0;
            for (const char byte : rest.substr(2, head - 2)) {
                size = size << 8 | static_cast<unsigned char>(byte);
            }
        }
        if (rest.size() < head || rest.size() - head < size) {
            break;
        }
        const auto payload = rest.substr(head, size);
        rest.remove_prefix(head + size);
        if (first == (final_bit | close_opcode)) {
            throw std::runtime_error("the server closed the WebSocket");
        }
        if ((first & control_bit) != 0) {
            continue;
        }
        message += payload;
        if ((first & final_bit) != 0) {
            return input.size() - rest.size();
        }
    }
    return 0;
}

}  // namespace numberhub::load
