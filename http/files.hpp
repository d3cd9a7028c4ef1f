#pragma once

#include <span>
#include <string>
#include <string_view>

namespace numberhub::http {

/// A file that is built into the program. It holds nothing of the zones, so it needs no token.
struct File {
    std::string path;
    std::string_view content_type;
    std::string text;
};

/// The status page and /openapi.json.
[[nodiscard]] std::span<const File> files();

/// The page may run only its own scripts, call only this server, and turn no string into markup.
inline constexpr std::string_view file_headers =
    "Content-Security-Policy: default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'; require-trusted-types-for 'script'\r\n"
    "X-Content-Type-Options: nosniff\r\n"
    "Referrer-Policy: no-referrer\r\n"
    "Cache-Control: no-cache\r\n";

}  // namespace numberhub::http
