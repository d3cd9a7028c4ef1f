#pragma once

#include <memory>

#include "clients/cpp/src/socket.hpp"
#include "numberhub/connection.hpp"

namespace numberhub::client::detail {

/// Opens a socket by tail-chopping: it tries the addresses in random order, each a little after
/// the one before, and the first to finish its handshake wins. Nothing else is sent to any of them.
/// `done` runs later, on `home`. Requires addresses that parse.
void dial(actors::IoDispatcher& home, const std::vector<std::string>& addresses,
          const ConnectionOptions& options,
          actors::Function<void(Result<std::unique_ptr<Socket>>)> done);

}  // namespace numberhub::client::detail
