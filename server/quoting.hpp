#pragma once

#include <string>
#include <string_view>

namespace numberhub::server {

/// The text as it is or, if it has anything that a terminal might act on, quoted with escapes.
[[nodiscard]] std::string printable(std::string_view text);

/// A JSON string in ASCII. Text that is not UTF-8 is given in its printable form.
[[nodiscard]] std::string json_string(std::string_view text);

}  // namespace numberhub::server
