#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace numberhub::http::test {

/// The JSON text of the value at a pointer such as "/entries/0/number", or "absent".
[[nodiscard]] std::string at(std::string_view json, const std::string& pointer);
/// The same for a string, without its quotes and escapes.
[[nodiscard]] std::string text_at(std::string_view json, const std::string& pointer);
/// "ok", or the name of the error.
[[nodiscard]] std::string outcome(std::string_view json);
[[nodiscard]] bool contains(std::string_view text, std::string_view part);
[[nodiscard]] std::string repeated(const std::string& bytes, std::size_t times);

struct Response {
    int status = 0;
    std::string head;
    std::string body;
};

struct Frame {
    static constexpr unsigned continuation = 0x0;
    static constexpr unsigned text = 0x1;
    static constexpr unsigned binary = 0x2;
    static constexpr unsigned close = 0x8;
    static constexpr unsigned ping = 0x9;
    static constexpr unsigned pong = 0xA;

    std::string payload;
    unsigned opcode = text;
    bool is_last = true;

    /// As a client sends it.
    [[nodiscard]] std::string bytes() const;
    [[nodiscard]] unsigned close_code() const;
};

/// `headers` are whole lines.
[[nodiscard]] std::string request(std::string_view method_and_target, std::string_view body = {},
                                  std::string_view headers = "Host: localhost\r\n");
[[nodiscard]] std::string upgrade_request(std::string_view more_headers = {});

/// A blocking client on loopback that shares no code with the server, and can send any bytes. It
/// throws if the server leaves it waiting for a minute.
class Client {
public:
    explicit Client(std::uint16_t port);
    Client(Client&& other) noexcept;
    ~Client();

    void send(std::string_view bytes) const;
    /// Sends until the server has taken nothing for a while, and returns how much it took.
    [[nodiscard]] std::size_t send_until_stuck(std::string_view bytes) const;
    void end_output() const;
    void close();
    /// Resets the connection.
    void vanish();
    /// Reads until the server closes the connection.
    void discard_all();
    /// Whether the server closes the connection with nothing more to read.
    [[nodiscard]] bool is_ended();
    /// Appends what has arrived, without waiting. Returns false if the connection has ended.
    [[nodiscard]] bool take_arrived(std::string& bytes);

    [[nodiscard]] Response response(bool has_body = true);
    Response call(std::string_view method_and_target, std::string_view body = {},
                  std::string_view headers = "Host: localhost\r\n");

    void upgrade(std::string_view more_headers = {});
    void say(std::string message) const { send(Frame{std::move(message)}.bytes()); }
    [[nodiscard]] Frame frame();
    [[nodiscard]] std::string hear();
    std::string ask(std::string message);

private:
    bool receive();
    std::string take(std::size_t count);

    int socket_;
    std::string input_;
};

}  // namespace numberhub::http::test
