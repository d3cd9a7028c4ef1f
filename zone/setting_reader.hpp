#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "zone/setting.hpp"

namespace numberhub::zone {

/// A user's text, fit for a one-line message: in quotes, escaped and cut short.
[[nodiscard]] inline std::string in_quotes(const std::string& text) {
    constexpr std::size_t shown = 80;
    return fmt::format("{:?}{}", text.substr(0, shown), text.size() > shown ? "..." : "");
}

/// Reads a setting as the type that the caller expects, or throws a SettingError that names its
/// key. The setting must outlive the reader.
class SettingReader {
public:
    explicit SettingReader(const Setting& setting, std::string path = {}, std::string_view key = {})
        : setting_(&setting), path_(std::move(path)), key_(key) {}

    [[nodiscard]] const Setting& setting() const { return *setting_; }
    /// The keys that lead here, joined by dots.
    [[nodiscard]] const std::string& path() const { return path_; }
    [[nodiscard]] std::string_view key() const { return key_; }
    [[nodiscard]] std::uint32_t line() const { return setting_->line; }
    [[nodiscard]] bool is_list() const {
        return std::holds_alternative<Setting::List>(setting_->value);
    }

    [[noreturn]] void fail(std::string_view cause) const {
        throw SettingError(line(), fmt::format("{}{}{}", path_, path_.empty() ? "" : ": ", cause));
    }

    [[nodiscard]] const std::string& text() const { return as<std::string>("a string"); }

    /// Takes 12.0 as 12, since some languages write every number so.
    [[nodiscard]] std::uint64_t integer(std::uint64_t min, std::uint64_t max) const {
        const auto* exact = std::get_if<std::int64_t>(&setting_->value);
        // Every bound is below 2^53, so all values in range are exact as doubles.
        const double value =
            exact != nullptr ? static_cast<double>(*exact) : as<double>("an integer");
        if (value != std::trunc(value) || value < static_cast<double>(min) ||
            value > static_cast<double>(max)) {
            fail(fmt::format("must be an integer from {} to {}, not {}", min, max, describe()));
        }
        return static_cast<std::uint64_t>(value);
    }

    /// `names` are in the order of the enum's values.
    template <typename Enum>
    [[nodiscard]] Enum choice(std::span<const std::string_view> names) const {
        const auto found = std::ranges::find(names, text());
        if (found == names.end()) {
            fail(fmt::format("{} is not one of {}", in_quotes(text()), fmt::join(names, ", ")));
        }
        return static_cast<Enum>(found - names.begin());
    }

    [[nodiscard]] std::vector<SettingReader> items() const {
        std::vector<SettingReader> items;
        for (const auto& item : as<Setting::List>("a list")) {
            items.emplace_back(item, path_, key_);
        }
        return items;
    }

    /// The entries of a table whose keys the user chooses.
    [[nodiscard]] std::vector<SettingReader> entries() const {
        std::vector<SettingReader> entries;
        for (const auto& [key, value] : as<Setting::Table>("a table")) {
            const auto shown = in_quotes(key);
            const bool is_plain = !key.empty() && shown.size() == key.size() + 2;
            entries.emplace_back(
                value, path_ + (path_.empty() ? "" : ".") + (is_plain ? key : shown), key);
        }
        return entries;
    }

    /// The entries of a table that may have only the `known` keys.
    [[nodiscard]] std::vector<SettingReader> entries(
        const std::vector<std::string_view>& known) const {
        auto all = entries();
        for (const auto& entry : all) {
            if (std::ranges::find(known, entry.key()) == known.end()) {
                entry.fail(
                    fmt::format("unknown key; the keys here are {}", fmt::join(known, ", ")));
            }
        }
        return all;
    }

private:
    template <typename Type>
    [[nodiscard]] const Type& as(std::string_view expected) const {
        const auto* value = std::get_if<Type>(&setting_->value);
        if (value == nullptr) {
            fail(fmt::format("must be {}, not {}", expected, describe()));
        }
        return *value;
    }

    [[nodiscard]] std::string describe() const {
        return std::visit(
            []<typename Type>(const Type& value) -> std::string {
                if constexpr (std::is_same_v<Type, Setting::Table>) {
                    return "a table";
                } else if constexpr (std::is_same_v<Type, Setting::List>) {
                    return "a list";
                } else if constexpr (std::is_same_v<Type, std::string>) {
                    return "the string " + in_quotes(value);
                } else {
                    return fmt::to_string(value);
                }
            },
            setting_->value);
    }

    const Setting* setting_;
    std::string path_;
    std::string_view key_;
};

}  // namespace numberhub::zone
