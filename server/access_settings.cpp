#include "server/access_settings.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <set>

#include "server/setting_files.hpp"
#include "zone/layout_reader.hpp"
#include "zone/request.hpp"

namespace numberhub::server {
namespace {

using zone::Setting;
using zone::SettingReader;

constexpr std::ptrdiff_t least_secret_characters = 16;
constexpr std::array<std::string_view, 3> role_names{"read", "write", "admin"};

/// The reader's own message would show the value.
template <typename Type>
void expect(const SettingReader& field, std::string_view shape) {
    if (!std::holds_alternative<Type>(field.setting().value)) {
        field.fail(fmt::format("must be {}", shape));
    }
}

std::string checked_secret(const SettingReader& field, std::string secret) {
    const auto starts_character = [](unsigned char byte) { return (byte & 0xC0U) != 0x80U; };
    const auto is_control = [](unsigned char byte) { return byte < ' ' || byte == 0x7F; };
    if (std::ranges::count_if(secret, starts_character) < least_secret_characters ||
        secret.size() > zone::max_key_bytes) {
        field.fail(fmt::format("a secret must have at least {} characters, and at most {} bytes",
                               least_secret_characters, zone::max_key_bytes));
    }
    if (std::ranges::any_of(secret, is_control) || secret.front() == ' ' || secret.back() == ' ') {
        field.fail("a secret must be one line of text, with no space at either end");
    }
    return secret;
}

std::string read_secret_file(const SettingReader& field, const std::filesystem::path& folder) {
    constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
    constexpr std::string_view blanks = " \t\r\n";
    expect<std::string>(field, "a string");
    std::string text;
    try {
        text = read_text_file(folder / field.text());
    } catch (const zone::SettingError& error) {
        field.fail(error.what());
    }
    text.erase(0, text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
    text.erase(0, text.find_first_not_of(blanks));
    text.erase(text.find_last_not_of(blanks) + 1);
    return checked_secret(field, std::move(text));
}

zone::Scope read_scope(const SettingReader& field) {
    zone::Scope scope{{}};
    for (const auto& item : field.items()) {
        std::string example = item.text();
        std::ranges::replace(example, '*', 'x');
        if (!zone::is_name(example)) {
            item.fail(fmt::format("{} must be {}, where * stands for any run of them",
                                  zone::in_quotes(item.text()), zone::name_rule));
        }
        scope.patterns.push_back(item.text());
    }
    if (scope.patterns.empty()) {
        field.fail("must name a zone; leave it out to mean all zones");
    }
    return scope;
}

http::Token read_token(const SettingReader& table, const std::filesystem::path& folder) {
    expect<Setting::Table>(table, "tables, each headed [[tokens]]");
    http::Token token;
    for (const auto& field : table.entries({"secret", "secret_file", "role", "zones"})) {
        if (field.key() == "role") {
            token.role = field.choice<http::Role>(role_names);
        } else if (field.key() == "zones") {
            token.scope = read_scope(field);
        } else if (!token.secret.empty()) {
            field.fail("a token takes secret or secret_file, not both");
        } else {
            token.secret =
                field.key() == "secret" ? read_secret(field) : read_secret_file(field, folder);
        }
    }
    if (token.secret.empty()) {
        table.fail("a token needs a secret or a secret_file");
    }
    return token;
}

}  // namespace

std::string read_secret(const SettingReader& field) {
    expect<std::string>(field, "a string");
    return checked_secret(field, field.text());
}

std::vector<http::Token> read_tokens(const SettingReader& list,
                                     const std::filesystem::path& folder) {
    expect<Setting::List>(list, "tables, each headed [[tokens]]");
    std::vector<http::Token> tokens;
    std::set<std::string> secrets;
    for (const auto& table : list.items()) {
        if (!secrets.insert(tokens.emplace_back(read_token(table, folder)).secret).second) {
            table.fail("an earlier token has the same secret");
        }
    }
    return tokens;
}

http::Certificate read_certificate(const SettingReader& table,
                                   const std::filesystem::path& folder) {
    std::optional<SettingReader> chain;
    std::optional<SettingReader> key;
    for (const auto& field : table.entries()) {
        if (field.key() == "tls_cert" || field.key() == "tls_key") {
            (field.key() == "tls_cert" ? chain : key) = field;
        }
    }
    if (!chain && !key) {
        return nullptr;
    }
    if (!chain || !key) {
        (chain ? chain : key)->fail("TLS needs both tls_cert and tls_key");
    }
    const auto chain_file = folder / chain->text();
    const auto key_file = folder / key->text();
    try {
        return http::load_certificate(chain_file, key_file);
    } catch (const std::runtime_error& error) {
        throw zone::SettingError(chain->line(), error.what());
    }
}

}  // namespace numberhub::server
