#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "http/buffer.hpp"
#include "http/exchange.hpp"
#include "zone/event.hpp"
#include "zone/reply.hpp"

namespace actors {
class System;
}

namespace numberhub::http {

// These write JSON objects.

void write_reply(Buffer& out, const Id& id, const zone::Reply& reply);
void write_greeting(Buffer& out, const Id& id, std::string_view version, std::string_view store);
void write_event(Buffer& out, const zone::Event& event);
/// The last event of a watcher that fell too far behind, or whose zone has moved.
void write_watch_lost(Buffer& out, std::string_view zone);

// These leave out the zones that are not in the scope.
[[nodiscard]] std::string actors_page(const actors::System& system, const zone::Scope& scope);
[[nodiscard]] std::string dead_letters_page(const actors::System& system, const zone::Scope& scope);
[[nodiscard]] std::string cluster_page(zone::ClusterStatus cluster, const zone::Scope& scope);

/// In decimal.
void write_integer(Buffer& out, std::uint64_t integer);

}  // namespace numberhub::http
