#pragma once

#include <charconv>
#include <optional>
#include <string_view>
#include <system_error>

namespace numberhub::server {

/// Gives nothing unless the whole text is a decimal integer that fits.
template <typename Integer>
[[nodiscard]] std::optional<Integer> parse_decimal(std::string_view text) {
    Integer value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc{} || end != text.data() + text.size()) {
        return std::nullopt;
    }
    return value;
}

}  // namespace numberhub::server
