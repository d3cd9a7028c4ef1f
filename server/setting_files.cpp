#include "server/setting_files.hpp"

#include <fmt/format.h>
#include <rapidjson/encodedstream.h>
#include <rapidjson/error/en.h>
#include <rapidjson/memorystream.h>
#include <rapidjson/reader.h>
#include <toml++/toml.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <fstream>
#include <set>
#include <system_error>

#include "http/value.hpp"
#include "zone/setting_reader.hpp"

namespace numberhub::server {
namespace {

using zone::Setting;
using zone::SettingError;

constexpr std::size_t max_file_mebibytes = 16;
constexpr std::size_t max_depth = 16;

void check_depth(std::size_t depth, std::uint32_t line) {
    if (depth > max_depth) {
        throw SettingError(line, fmt::format("values are nested more than {} deep", max_depth));
    }
}

Setting from_toml(const toml::node& node, std::size_t depth) {
    const std::uint32_t line = node.source().begin.line;
    check_depth(depth, line);
    if (const auto* table = node.as_table()) {
        Setting::Table entries;
        for (const auto& [key, value] : *table) {
            entries.push_back({std::string(key.str()), from_toml(value, depth + 1)});
        }
        // toml++ sorts by key, but the first fault in the file is the one to report.
        std::ranges::stable_sort(entries, {}, [](const auto& entry) { return entry.setting.line; });
        return {std::move(entries), line};
    }
    if (const auto* array = node.as_array()) {
        Setting::List items;
        for (const auto& item : *array) {
            items.push_back(from_toml(item, depth + 1));
        }
        return {std::move(items), line};
    }
    if (const auto* text = node.as_string()) {
        return {text->get(), line};
    }
    if (const auto* integer = node.as_integer()) {
        return {integer->get(), line};
    }
    if (const auto* real = node.as_floating_point()) {
        return {real->get(), line};
    }
    if (const auto* flag = node.as_boolean()) {
        return {flag->get(), line};
    }
    throw SettingError(line, "no setting takes a date or a time");
}

/// Builds a setting from RapidJSON's events, since its documents do not know their lines.
class JsonBuilder : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, JsonBuilder> {
public:
    explicit JsonBuilder(std::string_view text) : text_(text), bytes_(text.data(), text.size()) {}

    Setting build() {
        constexpr unsigned flags =
            rapidjson::kParseValidateEncodingFlag | rapidjson::kParseNumbersAsStringsFlag |
            rapidjson::kParseCommentsFlag | rapidjson::kParseTrailingCommasFlag;
        rapidjson::EncodedInputStream<rapidjson::UTF8<>, rapidjson::MemoryStream> stream(bytes_);
        const auto result = rapidjson::Reader().Parse<flags>(stream, *this);
        if (result.IsError()) {
            throw SettingError(line(), fmt::format("not valid JSON: {}",
                                                   rapidjson::GetParseError_En(result.Code())));
        }
        if (bytes_.Tell() != text_.size()) {
            throw SettingError(line(), "not valid JSON: it has a NUL byte");
        }
        return std::move(root_);
    }

    // NOLINTBEGIN(readability-identifier-naming): RapidJSON calls these by name.
    bool Null() {
        if (open_.empty() || !std::holds_alternative<Setting::Table>(open_.back().setting.value)) {
            throw SettingError(line(), "a value is null");
        }
        return true;
    }
    bool Bool(bool value) { return add({value, line()}); }
    // RapidJSON 1.1's own exact conversion misbehaves at numbers such as 0e50 and 1e-400.
    bool RawNumber(const char* text, rapidjson::SizeType size, bool /*copy*/) {
        const http::Value number{http::Value::Type::number, {text, size}};
        if (const auto integer = http::integer_of(number)) {
            return add({*integer, line()});
        }
        if (const auto real = http::real_of(number)) {
            return add({*real, line()});
        }
        throw SettingError(line(), "a number is out of range");
    }
    bool String(const char* text, rapidjson::SizeType size, bool /*copy*/) {
        return add({std::string(text, size), line()});
    }
    bool Key(const char* text, rapidjson::SizeType size, bool /*copy*/) {
        Open& table = open_.back();
        table.key.assign(text, size);
        if (!table.keys.insert(table.key).second) {
            throw SettingError(line(), zone::in_quotes(table.key) + " is given twice");
        }
        return true;
    }
    bool StartObject() { return open({Setting::Table{}, line()}); }
    bool EndObject(rapidjson::SizeType /*count*/) { return close(); }
    bool StartArray() { return open({Setting::List{}, line()}); }
    bool EndArray(rapidjson::SizeType /*count*/) { return close(); }
    // NOLINTEND(readability-identifier-naming)

private:
    struct Open {
        Setting setting;
        std::string key;
        std::set<std::string> keys;
    };

    std::uint32_t line() {
        const auto unseen = text_.substr(counted_, bytes_.Tell() - counted_);
        counted_ += unseen.size();
        line_ += static_cast<std::uint32_t>(std::ranges::count(unseen, '\n'));
        return line_;
    }

    bool add(Setting value) {
        if (open_.empty()) {
            root_ = std::move(value);
        } else if (auto* items = std::get_if<Setting::List>(&open_.back().setting.value)) {
            items->push_back(std::move(value));
        } else {
            std::get<Setting::Table>(open_.back().setting.value)
                .emplace_back(open_.back().key, std::move(value));
        }
        return true;
    }

    bool open(Setting empty) {
        check_depth(open_.size(), empty.line);
        open_.push_back({std::move(empty)});
        return true;
    }

    bool close() {
        Setting whole = std::move(open_.back().setting);
        open_.pop_back();
        return add(std::move(whole));
    }

    std::string_view text_;
    rapidjson::MemoryStream bytes_;
    std::size_t counted_ = 0;
    std::uint32_t line_ = 1;
    std::vector<Open> open_;
    Setting root_;
};

}  // namespace

std::string read_text_file(const std::filesystem::path& file) {
    std::ifstream stream(file, std::ios::binary);
    std::string text;
    std::array<char, 65536> block{};
    while (stream.read(block.data(), block.size()).gcount() > 0) {
        text.append(block.data(), static_cast<std::size_t>(stream.gcount()));
        if (text.size() > max_file_mebibytes << 20U) {
            throw SettingError(0, fmt::format("larger than {} MiB", max_file_mebibytes));
        }
    }
    if (!stream.eof()) {
        throw SettingError(0, "cannot be read: " + std::generic_category().message(errno));
    }
    return text;
}

Setting read_toml_file(const std::filesystem::path& file) {
    try {
        return from_toml(toml::parse(read_text_file(file)), 0);
    } catch (const toml::parse_error& error) {
        throw SettingError(error.source().begin.line,
                           fmt::format("not valid TOML in UTF-8: {}", error.description()));
    }
}

Setting read_json_file(const std::filesystem::path& file) {
    const std::string text = read_text_file(file);
    return JsonBuilder(text).build();
}

}  // namespace numberhub::server
