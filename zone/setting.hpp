#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <variant>
#include <vector>

namespace numberhub::zone {

/// A value from a TOML file or a JSON request, so that one reader of layouts serves both.
struct Setting {
    struct Member;
    using List = std::vector<Setting>;
    /// Keys are unique.
    using Table = std::vector<Member>;

    std::variant<Table, List, std::string, std::int64_t, double, bool> value;
    /// 0 if it is not from a file.
    std::uint32_t line = 0;
};

struct Setting::Member {
    std::string key;
    Setting setting;
};

/// Its message names the key and the cause.
class SettingError : public std::runtime_error {
public:
    SettingError(std::uint32_t line, const std::string& message)
        : std::runtime_error(message), line_(line) {}

    [[nodiscard]] std::uint32_t line() const { return line_; }

private:
    std::uint32_t line_;
};

}  // namespace numberhub::zone
