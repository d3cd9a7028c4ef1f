#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "server/remote/session.hpp"

// The commands that only read.

namespace numberhub::server::remote {

/// The pools of every zone or, with a name, all about that zone.
void show_status(const Session& session, const std::string& zone);

/// The zone `*` looks for the object in every zone.
void show_entry(const Session& session, const client::Lookup& request);

/// Prints page after page, up to the request's `limit` in all.
void show_entries(const Session& session, client::List request);

void show_events(Session& session, const client::Watch& request,
                 std::optional<std::uint64_t> count);

}  // namespace numberhub::server::remote
