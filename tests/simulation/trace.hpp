#pragma once

#include "tests/simulation/world.hpp"
#include "zone/reply.hpp"
#include "zone/request.hpp"

namespace numberhub::simulation {

[[nodiscard]] std::string_view name_of(zone::Op op);
[[nodiscard]] std::string_view name_of(zone::Error error);

/// Counts something that happened, and prints it if the run is traced. `what` is a literal.
void note(World& world, std::string_view what);

/// Prints a request and its reply, if the run is traced.
void trace(const World& world, std::string_view sender, const zone::Request& request,
           const zone::Reply& reply);

}  // namespace numberhub::simulation
