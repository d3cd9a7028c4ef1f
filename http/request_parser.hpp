#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "http/buffer.hpp"

namespace numberhub::http {

/// The part of an HTTP request's head that the server reads. A repeated field is joined by commas.
struct RequestHead {
    std::string method;
    std::string target;
    std::string host;
    std::string origin;
    /// The token in Authorization.
    std::string bearer;
    /// The fields of a WebSocket handshake, by name.
    std::vector<std::pair<std::string, std::string>> upgrade_fields;
    bool is_http_1_0 = false;
    bool keep_alive = false;
    bool is_upgrade = false;
    bool expects_continue = false;
};

/// Reads one HTTP request after another out of a buffer, as far as each has come.
class RequestParser {
public:
    enum class Found : std::uint8_t { nothing, request, malformed, head_too_large, body_too_large };

    static constexpr std::size_t max_head_bytes = std::size_t{16} << 10U;

    explicit RequestParser(std::size_t body_bytes);
    ~RequestParser();

    /// Once it has found a request, it finds the same until next() is called.
    [[nodiscard]] Found read(Buffer& input);
    void next();
    /// Treats the request as if it had asked to close the connection.
    void make_last() { head_.keep_alive = false; }

    [[nodiscard]] bool has_begun() const;
    [[nodiscard]] bool has_head() const;
    [[nodiscard]] const RequestHead& head() const { return head_; }
    [[nodiscard]] std::string_view body() const { return body_.view(); }
    /// Why the request is malformed.
    [[nodiscard]] const std::string& fault() const { return fault_; }

    /// Gives back memory that is not in use.
    void trim() { body_.trim(); }

private:
    class Parser;
    struct Slot;

    std::size_t body_bytes_;
    RequestHead head_;
    Buffer body_;
    std::string fault_;
    std::unique_ptr<Slot> slot_;
};

}  // namespace numberhub::http
