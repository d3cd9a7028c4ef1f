#pragma once

#include <optional>
#include <string>

namespace CLI {
class App;
}

namespace numberhub::server::remote {

/// Adds the commands that call a running server. Each runs as its arguments are parsed.
void add_commands(CLI::App& app);

/// NUMBERHUB_TOKEN. It has no flag, since other users can see a command line.
[[nodiscard]] std::optional<std::string> token_from_environment();

/// For the flag that names a server: --server, or --listen as the server itself has it.
inline constexpr const char* address_flags = "-s,--server,--listen";

}  // namespace numberhub::server::remote
