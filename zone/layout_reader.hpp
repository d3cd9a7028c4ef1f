#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "zone/layout.hpp"
#include "zone/setting.hpp"

namespace numberhub::zone {

using Templates = std::map<std::string, Setting, std::less<>>;

/// Whether this may name a zone, pool, group, template or sequence.
[[nodiscard]] bool is_name(std::string_view text);

/// What is_name() accepts, in words for a message.
inline constexpr std::string_view name_rule =
    "1 to 64 of A-Z a-z 0-9 _ - . starting with a letter or digit";

// These return only layouts without fault. They throw SettingError.

/// Reads a zone's table, merged over the template that it names.
[[nodiscard]] ZoneLayout read_zone(const Setting& table, const Templates& templates);

/// Adds the pool that `table` describes, or replaces it whole.
[[nodiscard]] ZoneLayout with_pool(ZoneLayout layout, std::string_view name, const Setting& table);

/// Fails for `generic`, and for a pool that a group or a fallback still names.
[[nodiscard]] ZoneLayout without_pool(ZoneLayout layout, std::string_view name);

}  // namespace numberhub::zone
