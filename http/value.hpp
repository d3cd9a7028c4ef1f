#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace numberhub::http {

/// A JSON value, or the start of one, or a value from a URL.
struct Value {
    /// A value from a URL is `untyped`: its field decides what it is.
    enum class Type : std::uint8_t { null, boolean, number, string, untyped, array, object };

    Type type = Type::null;
    /// A number as it was written; "true" or "false"; a string without its escapes.
    std::string_view text;
};

/// The slow way of integer_of(), which also reads signs, fractions and exponents.
[[nodiscard]] std::optional<std::int64_t> any_integer_of(const Value& value);

/// The value, if it is a whole number of at most 53 bits, however it was written.
[[nodiscard]] inline std::optional<std::int64_t> integer_of(const Value& value) {
    constexpr std::size_t digits_that_fit = 15;
    if (value.type != Value::Type::number || value.text.size() > digits_that_fit) {
        return any_integer_of(value);
    }
    std::int64_t integer = 0;
    for (const char digit : value.text) {
        if (digit < '0' || digit > '9') {
            return any_integer_of(value);
        }
        integer = 10 * integer + (digit - '0');
    }
    return integer;
}

/// The value, if it is a number that a double can hold.
[[nodiscard]] std::optional<double> real_of(const Value& value);

[[nodiscard]] bool is_utf8(std::string_view text);

/// A client's text in quotes, or a description if it is not fit for a message.
[[nodiscard]] std::string quoted(std::string_view text);

}  // namespace numberhub::http
