#include "tests/http/client.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <rapidjson/document.h>
#include <rapidjson/pointer.h>
#include <rapidjson/writer.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <stdexcept>
#include <system_error>
#include <utility>

namespace numberhub::http::test {
namespace {

rapidjson::Document parsed(std::string_view json) {
    rapidjson::Document document;
    if (document.Parse<rapidjson::kParseValidateEncodingFlag>(json.data(), json.size())
            .HasParseError()) {
        throw std::runtime_error("not JSON: " + std::string(json));
    }
    return document;
}

[[noreturn]] void fail(const char* call) {
    throw std::system_error(errno, std::generic_category(), call);
}

std::size_t big_endian(std::string_view bytes) {
    std::size_t value = 0;
    for (const char byte : bytes) {
        value = value << 8U | static_cast<unsigned char>(byte);
    }
    return value;
}

}  // namespace

std::string at(std::string_view json, const std::string& pointer) {
    const auto document = parsed(json);
    const rapidjson::Value* const value = rapidjson::Pointer(pointer.c_str()).Get(document);
    if (value == nullptr) {
        return "absent";
    }
    rapidjson::StringBuffer text;
    rapidjson::Writer writer(text);
    value->Accept(writer);
    return text.GetString();
}

std::string text_at(std::string_view json, const std::string& pointer) {
    const auto document = parsed(json);
    const rapidjson::Value* const value = rapidjson::Pointer(pointer.c_str()).Get(document);
    return value != nullptr && value->IsString()
               ? std::string(value->GetString(), value->GetStringLength())
               : "no string in " + std::string(json);
}

std::string outcome(std::string_view json) {
    return at(json, "/ok") == "true" ? "ok" : text_at(json, "/error");
}

bool contains(std::string_view text, std::string_view part) {
    return text.find(part) != std::string_view::npos;
}

std::string repeated(const std::string& bytes, std::size_t times) {
    std::string all;
    for (std::size_t index = 0; index < times; ++index) {
        all += bytes;
    }
    return all;
}

std::string Frame::bytes() const {
    constexpr std::string_view mask = "\x11\x92\x33\xF4";
    const std::size_t size = payload.size();
    const std::size_t size_bytes = size < 126 ? 0 : size < 65536 ? 2 : 8;
    std::string bytes{static_cast<char>(opcode | (is_last ? 0x80U : 0)),
                      static_cast<char>(0x80U | (size < 126     ? size
                                                 : size < 65536 ? 126
                                                                : 127))};
    for (std::size_t left = size_bytes; left > 0; --left) {
        bytes += static_cast<char>(size >> (8 * (left - 1)));
    }
    bytes += mask;
    for (std::size_t index = 0; index < size; ++index) {
        bytes += static_cast<char>(payload[index] ^ mask[index % mask.size()]);
    }
    return bytes;
}

unsigned Frame::close_code() const {
    return opcode == close ? static_cast<unsigned>(big_endian(payload.substr(0, 2))) : 0;
}

std::string request(std::string_view method_and_target, std::string_view body,
                    std::string_view headers) {
    std::string bytes = std::string(method_and_target).append(" HTTP/1.1\r\n").append(headers);
    if (!body.empty()) {
        bytes += "Content-Length: " + std::to_string(body.size()) + "\r\n";
    }
    return bytes.append("\r\n").append(body);
}

std::string upgrade_request(std::string_view more_headers) {
    return request("GET /v1/ws", {},
                   std::string("Host: localhost\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n"
                               "Sec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==\r\n"
                               "Sec-WebSocket-Version: 13\r\n")
                       .append(more_headers));
}

Client::Client(std::uint16_t port) : socket_(socket(AF_INET, SOCK_STREAM, 0)) {
    const int on = 1;
    const int buffer_bytes = 128 << 10;
    const timeval patience{.tv_sec = 60};
    setsockopt(socket_, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    for (const int option : {SO_RCVBUF, SO_SNDBUF}) {
        setsockopt(socket_, SOL_SOCKET, option, &buffer_bytes, sizeof buffer_bytes);
    }
    for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO}) {
        setsockopt(socket_, SOL_SOCKET, option, &patience, sizeof patience);
    }
    const sockaddr_in address{
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    if (connect(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
        close();
        fail("connect");
    }
}

Client::Client(Client&& other) noexcept
    : socket_(std::exchange(other.socket_, -1)), input_(std::move(other.input_)) {}

Client::~Client() {
    close();
}

void Client::close() {
    if (socket_ >= 0) {
        ::close(std::exchange(socket_, -1));
    }
}

void Client::vanish() {
    const linger at_once{.l_onoff = 1, .l_linger = 0};
    setsockopt(socket_, SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once);
    close();
}

void Client::discard_all() {
    while (receive()) {
        input_.clear();
    }
}

void Client::end_output() const {
    shutdown(socket_, SHUT_WR);
}

void Client::send(std::string_view bytes) const {
    while (!bytes.empty()) {
        const auto sent = ::send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
        if (sent < 0) {
            fail("send");
        }
        bytes.remove_prefix(static_cast<std::size_t>(sent));
    }
}

std::size_t Client::send_until_stuck(std::string_view bytes) const {
    constexpr int a_while_ms = 300;
    std::size_t taken = 0;
    pollfd writable{.fd = socket_, .events = POLLOUT};
    while (taken < bytes.size() && poll(&writable, 1, a_while_ms) == 1) {
        const auto sent =
            ::send(socket_, &bytes[taken], bytes.size() - taken, MSG_NOSIGNAL | MSG_DONTWAIT);
        if (sent < 0) {
            break;
        }
        taken += static_cast<std::size_t>(sent);
    }
    return taken;
}

bool Client::receive() {
    std::array<char, 4096> bytes{};
    const auto size = recv(socket_, bytes.data(), bytes.size(), 0);
    if (size < 0 && errno != ECONNRESET) {
        fail("recv");
    }
    input_.append(bytes.data(), size > 0 ? static_cast<std::size_t>(size) : 0);
    return size > 0;
}

bool Client::is_ended() {
    return input_.empty() && !receive();
}

bool Client::take_arrived(std::string& bytes) {
    pollfd readable{.fd = socket_, .events = POLLIN};
    bool is_open = true;
    while (is_open && poll(&readable, 1, 0) == 1) {
        is_open = receive();
    }
    bytes += std::exchange(input_, {});
    return is_open;
}

std::string Client::take(std::size_t count) {
    while (input_.size() < count) {
        if (!receive()) {
            throw std::runtime_error("the server closed the connection");
        }
    }
    std::string taken = input_.substr(0, count);
    input_.erase(0, count);
    return taken;
}

Response Client::response(bool has_body) {
    constexpr std::string_view length = "Content-Length: ";
    Response response;
    while (!response.head.ends_with("\r\n\r\n")) {
        response.head += take(1);
    }
    response.status = std::stoi(response.head.substr(response.head.find(' ')));
    if (const auto found = response.head.find(length); has_body && found != std::string::npos) {
        response.body = take(std::stoul(response.head.substr(found + length.size())));
    }
    return response;
}

Response Client::call(std::string_view method_and_target, std::string_view body,
                      std::string_view headers) {
    send(request(method_and_target, body, headers));
    return response();
}

void Client::upgrade(std::string_view more_headers) {
    send(upgrade_request(more_headers));
    if (const Response answer = response(); answer.status != 101) {
        throw std::runtime_error("no upgrade: " + answer.head + answer.body);
    }
}

Frame Client::frame() {
    const std::size_t header = big_endian(take(2));
    std::size_t size = header & 0x7FU;
    if (size >= 126) {
        size = big_endian(take(size == 126 ? 2 : 8));
    }
    return {take(size), static_cast<unsigned>(header >> 8U) & 0x0FU, (header & 0x8000U) != 0};
}

std::string Client::hear() {
    Frame next = frame();
    if (next.opcode != Frame::text || !next.is_last) {
        throw std::runtime_error("not a whole text frame: opcode " + std::to_string(next.opcode));
    }
    return std::move(next.payload);
}

std::string Client::ask(std::string message) {
    say(std::move(message));
    return hear();
}

}  // namespace numberhub::http::test
