#pragma once

#include <cstdint>
#include <string>

#include "zone/bytes.hpp"
#include "zone/layout.hpp"

// A layout as journals store it.

namespace numberhub::zone {

void put_layout(std::string& bytes, const ZoneLayout& layout);
[[nodiscard]] ZoneLayout read_layout(ByteReader& reader);

/// The same for equal layouts, and never 0.
[[nodiscard]] std::uint64_t digest_of(const ZoneLayout& layout);

}  // namespace numberhub::zone
