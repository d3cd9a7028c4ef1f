#include "http/value.hpp"

#include <rapidjson/encodings.h>
#include <rapidjson/memorystream.h>

#include <charconv>
#include <cmath>

#include "zone/layout.hpp"
#include "zone/request.hpp"

namespace numberhub::http {
namespace {

template <typename Number>
std::optional<Number> parse(const Value& value) {
    if (value.type != Value::Type::number && value.type != Value::Type::untyped) {
        return std::nullopt;
    }
    Number number{};
    const char* const end = value.text.data() + value.text.size();
    const auto [stop, error] = std::from_chars(value.text.data(), end, number);
    return error == std::errc{} && stop == end ? std::optional(number) : std::nullopt;
}

}  // namespace

std::optional<double> real_of(const Value& value) {
    return parse<double>(value);
}

std::optional<std::int64_t> any_integer_of(const Value& value) {
    constexpr auto most = static_cast<std::int64_t>(zone::max_safe_integer);
    if (const auto integer = parse<std::int64_t>(value)) {
        return *integer >= -most && *integer <= most ? integer : std::nullopt;
    }
    const auto real = real_of(value);
    if (real && std::abs(*real) <= static_cast<double>(most) && std::trunc(*real) == *real) {
        return static_cast<std::int64_t>(*real);
    }
    return std::nullopt;
}

bool is_utf8(std::string_view text) {
    unsigned char bits = 0;
    for (const char byte : text) {
        bits |= static_cast<unsigned char>(byte);
    }
    if (bits < 0x80) {
        return true;
    }
    rapidjson::MemoryStream stream(text.data(), text.size());
    while (stream.Tell() < text.size()) {
        unsigned code_point = 0;
        if (!rapidjson::UTF8<>::Decode(stream, &code_point)) {
            return false;
        }
    }
    return true;
}

std::string quoted(std::string_view text) {
    if (text.size() > zone::max_key_bytes) {
        return "(" + std::to_string(text.size()) + " bytes long)";
    }
    return is_utf8(text) ? "'" + std::string(text) + "'" : "(not valid UTF-8)";
}

}  // namespace numberhub::http
