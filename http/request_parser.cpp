#include "http/request_parser.hpp"

#include <algorithm>
#include <boost/beast/core/string.hpp>
#include <boost/beast/http/basic_parser.hpp>
#include <optional>

namespace numberhub::http {

namespace beast = boost::beast;
using beast::error_code;
using beast::string_view;
using beast::http::field;

/// Keeps only the fields that matter, in strings that the next request uses again.
class RequestParser::Parser final : public beast::http::basic_parser<true> {
public:
    Parser(RequestHead& head, Buffer& body) : head_(head), body_(body) {}

private:
    void on_request_impl(beast::http::verb /*verb*/, string_view method, string_view target,
                         int version, error_code& /*error*/) override {
        head_.method.assign(method.data(), method.size());
        head_.target.assign(target.data(), target.size());
        head_.is_http_1_0 = version == 10;
    }

    void on_field_impl(field name, string_view spelling, string_view value,
                       error_code& /*error*/) override {
        if (is_head_read_) {
            return;  // A trailer.
        }
        if (name == field::host || name == field::origin) {
            std::string& kept = name == field::host ? head_.host : head_.origin;
            kept.append(kept.empty() ? "" : ",").append(value.data(), value.size());
        } else if (name == field::authorization) {
            keep_bearer(value);
        } else if (name == field::expect) {
            head_.expects_continue = beast::iequals(value, "100-continue") && !head_.is_http_1_0;
        } else if (name == field::connection || name == field::upgrade ||
                   name == field::sec_websocket_key || name == field::sec_websocket_version) {
            head_.upgrade_fields.emplace_back(spelling, value);
        }
    }

    void keep_bearer(string_view value) {
        const string_view scheme = "Bearer ";
        if (beast::iequals(value.substr(0, scheme.size()), scheme)) {
            value.remove_prefix(
                std::min(value.find_first_not_of(' ', scheme.size()), value.size()));
            head_.bearer.append(head_.bearer.empty() ? "" : ",").append(value.data(), value.size());
        }
    }

    void on_header_impl(error_code& /*error*/) override {
        is_head_read_ = true;
        head_.keep_alive = keep_alive();
        head_.is_upgrade = upgrade();
    }

    std::size_t on_body_impl(string_view bytes, error_code& /*error*/) override {
        body_.append(bytes);
        return bytes.size();
    }

    std::size_t on_chunk_body_impl(std::uint64_t /*left*/, string_view bytes,
                                   error_code& error) override {
        return on_body_impl(bytes, error);
    }

    void on_response_impl(int /*status*/, string_view /*reason*/, int /*version*/,
                          error_code& /*error*/) override {}
    void on_body_init_impl(const boost::optional<std::uint64_t>& /*length*/,
                           error_code& /*error*/) override {}
    void on_chunk_header_impl(std::uint64_t /*size*/, string_view /*extensions*/,
                              error_code& /*error*/) override {}
    void on_finish_impl(error_code& /*error*/) override {}
    // Newer versions of Beast require this, and Boost 1.81 has nothing for it to override.
    void on_trailer_field_impl(field /*name*/, string_view /*spelling*/, string_view /*value*/,
                               error_code& /*error*/) {}

    RequestHead& head_;
    Buffer& body_;
    bool is_head_read_ = false;
};

/// A parser of Beast's serves one request only.
struct RequestParser::Slot {
    std::optional<Parser> parser;
};

RequestParser::RequestParser(std::size_t body_bytes)
    : body_bytes_(body_bytes), slot_(std::make_unique<Slot>()) {
    next();
}

RequestParser::~RequestParser() = default;

void RequestParser::next() {
    head_.method.clear();
    head_.host.clear();
    head_.origin.clear();
    head_.bearer.clear();
    head_.upgrade_fields.clear();
    head_.expects_continue = false;
    body_.clear();
    Parser& parser = slot_->parser.emplace(head_, body_);
    parser.header_limit(max_head_bytes);
    parser.body_limit(body_bytes_);
    parser.eager(true);
}

RequestParser::Found RequestParser::read(Buffer& input) {
    Parser& parser = *slot_->parser;
    // Some clients end a body with a line break that they do not count.
    while (!parser.got_some() &&
           (input.view().starts_with('\r') || input.view().starts_with('\n'))) {
        input.consume(1);
    }
    while (!parser.is_done() && !input.empty()) {
        // Beast 1.81 fails an assertion if it is shown a part of the last chunk twice.
        if (parser.is_header_done() && parser.chunked() && input.view().starts_with('0') &&
            input.size() < std::string_view("0\r\n\r\n").size()) {
            return Found::nothing;
        }
        error_code error;
        input.consume(parser.put(boost::asio::buffer(input.view().data(), input.size()), error));
        if (error == beast::http::error::need_more) {
            // Beast sets no limit to a chunk's header or to the trailer.
            return input.size() > max_head_bytes ? Found::head_too_large : Found::nothing;
        }
        if (error == beast::http::error::header_limit) {
            return Found::head_too_large;
        }
        if (error == beast::http::error::body_limit) {
            return Found::body_too_large;
        }
        if (error) {
            fault_ = error.message();
            return Found::malformed;
        }
    }
    return parser.is_done() ? Found::request : Found::nothing;
}

bool RequestParser::has_begun() const {
    return slot_->parser->got_some();
}

bool RequestParser::has_head() const {
    return slot_->parser->is_header_done();
}

}  // namespace numberhub::http
