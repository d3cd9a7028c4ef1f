#pragma once

#include <fnmatch.h>

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

namespace numberhub::zone {

/// The zones that a caller may reach.
struct Scope {
    /// Names, in which `*` stands for any run of characters.
    std::vector<std::string> patterns{"*"};

    [[nodiscard]] bool has(std::string_view zone) const {
        return std::any_of(patterns.begin(), patterns.end(), [zone](const std::string& pattern) {
            if (pattern == "*" || pattern.find('*') == std::string::npos) {
                return pattern == "*" || pattern == zone;
            }
            return fnmatch(pattern.c_str(), std::string{zone}.c_str(), 0) == 0;
        });
    }

    friend bool operator==(const Scope&, const Scope&) = default;
};

}  // namespace numberhub::zone
