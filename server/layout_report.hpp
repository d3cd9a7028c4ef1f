#pragma once

#include <string>

#include "zone/service.hpp"

namespace numberhub::server {

/// The merged layout of every template and zone, for people to read.
[[nodiscard]] std::string report_layouts(const zone::Catalogue& catalogue);

}  // namespace numberhub::server
