#include "server/configuration.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <array>
#include <set>

#include "server/access_settings.hpp"
#include "server/address.hpp"
#include "server/cluster_settings.hpp"
#include "server/decimal.hpp"
#include "server/setting_files.hpp"
#include "zone/setting_reader.hpp"

namespace numberhub::server {
namespace {

using zone::in_quotes;
using zone::Setting;
using zone::SettingError;
using zone::SettingReader;

constexpr std::uint64_t max_threads = 256;
constexpr std::uint64_t day_ms = 86'400'000;
constexpr std::array<std::string_view, 4> log_levels{"debug", "info", "warning", "error"};
constexpr std::array<std::string_view, 2> log_formats{"text", "json"};

/// Calls `visit(key, value, min, max)` for each key of [limits].
template <typename AnyConfiguration, typename Visit>
void for_each_limit(AnyConfiguration& configuration, const Visit& visit) {
    constexpr std::uint64_t million = 1'000'000;
    constexpr std::uint64_t gibibyte = 1U << 30U;
    auto& transport = configuration.http.limits;
    auto& zones = configuration.zones.limits;
    visit("message_bytes", transport.message_bytes, 256, gibibyte);
    visit("items", transport.items, 1, million);
    // A pool's range, in a create_zone that is in an array, is six levels deep.
    visit("nesting", transport.nesting, 6, 128);
    visit("connections", transport.connections, 1, million);
    visit("watcher_backlog_bytes", transport.watcher_backlog_bytes, 1024, gibibyte);
    visit("request_timeout_ms", transport.request_timeout, 100, day_ms);
    visit("idle_timeout_ms", transport.idle_timeout, 100, day_ms);
    visit("zones", zones.zones, 1, million);
    visit("pools", zones.pools, 1, 10'000);
    visit("leases", zones.leases, 1, million);
    visit("waiters", zones.waiters, 0, million);
    visit("watchers", zones.watchers, 0, million);
    visit("history_bytes", zones.history_bytes, 0, gibibyte);
}

void read_limits(Configuration& configuration, const SettingReader& table) {
    std::vector<std::string_view> keys;
    for_each_limit(configuration, [&](std::string_view key, auto&&...) { keys.push_back(key); });
    for (const auto& field : table.entries(keys)) {
        for_each_limit(configuration, [&]<typename Value>(std::string_view key, Value& value,
                                                          std::uint64_t min, std::uint64_t max) {
            if (key == field.key()) {
                value = static_cast<Value>(field.integer(min, max));
            }
        });
    }
    configuration.zones.limits.items = configuration.http.limits.items;
}

void read_listen(http::Options& options, const SettingReader& field) {
    const std::string& text = field.text();
    const auto colon = text.rfind(':');
    const auto port = parse_decimal<std::uint16_t>(text.substr(colon + 1));
    if (colon == std::string::npos || colon == 0 || !port) {
        field.fail(fmt::format("must be HOST:PORT, as in 127.0.0.1:7400 or [::1]:7400, not {}",
                               in_quotes(text)));
    }
    const bool has_brackets = text.front() == '[' && text[colon - 1] == ']';
    options.host = has_brackets ? text.substr(1, colon - 2) : text.substr(0, colon);
    options.port = *port;
}

void check_listen(const Configuration& configuration, const SettingReader& field) {
    const http::Options& options = configuration.http;
    if (is_loopback(options.host)) {
        return;
    }
    if (options.credentials.tokens.empty()) {
        field.fail(
            fmt::format("{} is not a loopback address, and there are no [[tokens]] to keep "
                        "strangers out; add one, or use 127.0.0.1, [::1] or localhost",
                        in_quotes(options.host)));
    }
    if (!options.credentials.certificate && !configuration.allows_plaintext) {
        field.fail(fmt::format(
            "{} is not a loopback address, and without TLS anyone on the way can read the tokens; "
            "give tls_cert and tls_key in [server], or plaintext = true if the network is private "
            "or a proxy ends TLS",
            in_quotes(options.host)));
    }
}

bool read_flag(const SettingReader& field) {
    const bool* const flag = std::get_if<bool>(&field.setting().value);
    if (flag == nullptr) {
        field.fail("must be true or false");
    }
    return *flag;
}

std::string read_origin(const SettingReader& item) {
    const std::string& origin = item.text();
    const auto scheme_end = origin.find("://");
    if (scheme_end == std::string::npos || origin.ends_with("://") ||
        origin.find_first_of("/* ", scheme_end + 3) != std::string::npos) {
        item.fail(fmt::format(
            "{} is not an origin such as \"https://example.com:8443\", with no path or wildcard",
            in_quotes(origin)));
    }
    return origin;
}

/// A relative `data` is taken from `folder`.
void read_server_field(Configuration& configuration, const SettingReader& field,
                       const Arguments& arguments, const std::filesystem::path& folder) {
    if (field.key() == "listen") {
        read_listen(configuration.http, field);
        if (!arguments.is_caller) {
            check_listen(configuration, field);
        }
    } else if (field.key() == "plaintext") {
        configuration.allows_plaintext = read_flag(field);
    } else if (field.key() == "data") {
        if (field.text().empty() || field.text().find('\0') != std::string::npos) {
            field.fail("must name a folder");
        }
        configuration.data = folder / field.text();
    } else if (field.key() == "threads") {
        configuration.threads = field.integer(1, max_threads);
    } else if (field.key() == "log_level") {
        configuration.log_level = log_levels.at(field.choice<std::size_t>(log_levels));
    } else if (field.key() == "log_format") {
        configuration.log_format = log_formats.at(field.choice<std::size_t>(log_formats));
    } else if (field.key() == "snapshot_bytes") {
        configuration.zones.snapshot_bytes = field.integer(1024, std::uint64_t{1} << 40U);
    } else if (field.key() == "spin_us") {
        configuration.spin = std::chrono::microseconds(field.integer(0, 10'000));
    } else if (field.key() == "shutdown_delay_ms") {
        configuration.shutdown_delay = std::chrono::milliseconds(field.integer(0, day_ms));
    } else if (field.key() == "shutdown_timeout_ms") {
        configuration.shutdown_timeout = std::chrono::milliseconds(field.integer(100, day_ms));
    } else if (field.key() == "allowed_origins") {
        for (const auto& item : field.items()) {
            configuration.http.allowed_origins.push_back(read_origin(item));
        }
    } else {
        read_cluster_field(configuration.cluster, field);
    }
}

void read_server(Configuration& configuration, const SettingReader& table,
                 const Arguments& arguments) {
    const auto folder = std::filesystem::path(*arguments.config).parent_path();
    std::optional<SettingReader> listen;
    for (const auto& field : table.entries(
             {"listen", "data", "threads", "log_level", "log_format", "snapshot_bytes", "spin_us",
              "shutdown_delay_ms", "shutdown_timeout_ms", "allowed_origins", "postgres", "node",
              "advertise", "node_timeout_ms", "tls_cert", "tls_key", "plaintext"})) {
        if (field.key() == "listen") {
            listen = field;
        } else if (!field.key().starts_with("tls_")) {
            read_server_field(configuration, field, arguments, folder);
        }
    }
    configuration.http.credentials.certificate = read_certificate(table, folder);
    // Last, because the rest decides where it may listen. An address that is not used may be any.
    if (listen && !arguments.listen) {
        read_server_field(configuration, *listen, arguments, folder);
    }
}

std::vector<SettingReader> named_tables(const SettingReader& table) {
    auto entries = table.entries();
    for (const auto& entry : entries) {
        if (!zone::is_name(entry.key())) {
            entry.fail(fmt::format("a name must be {}", zone::name_rule));
        }
    }
    return entries;
}

/// Runs `read`, and makes its error say which zone or template is meant.
template <typename Read>
zone::ZoneLayout read_layout(const SettingReader& table, const zone::Limits& limits,
                             const Read& read) {
    zone::ZoneLayout layout;
    try {
        layout = read();
    } catch (const SettingError& error) {
        throw SettingError(error.line() != 0 ? error.line() : table.line(),
                           fmt::format("[{}] {}", table.path(), error.what()));
    }
    if (layout.numbers.pools.size() - 1 + layout.groups.size() > limits.pools) {
        table.fail(fmt::format("has more than limits.pools = {} pools and groups", limits.pools));
    }
    return layout;
}

void read_catalogue(Configuration& configuration, const std::vector<SettingReader>& templates,
                    const std::vector<SettingReader>& zones) {
    zone::Catalogue& catalogue = configuration.catalogue;
    const zone::Limits& limits = configuration.zones.limits;
    for (const auto& table : templates) {
        catalogue.templates.emplace(table.key(), table.setting());
    }
    std::set<std::string_view> used;
    for (const auto& table : zones) {
        if (catalogue.zones.size() == limits.zones) {
            table.fail(fmt::format("there are more than limits.zones = {} zones", limits.zones));
        }
        catalogue.zones.emplace(table.key(), read_layout(table, limits, [&] {
                                    return zone::read_zone(table.setting(), catalogue.templates);
                                }));
        for (const auto& field : table.entries()) {
            if (field.key() == "template") {
                used.insert(field.text());
            }
        }
    }
    // A template that zones complete need not be whole by itself.
    for (const auto& table : templates) {
        if (!used.contains(table.key())) {
            read_layout(table, limits, [&] {
                return layout_of_template(std::string(table.key()), catalogue.templates);
            });
        }
    }
}

void read_file(Configuration& configuration, const Arguments& arguments) {
    const Setting document = read_toml_file(*arguments.config);
    const SettingReader root(document);
    const auto tables = root.entries({"server", "limits", "tokens", "templates", "zones"});
    // First, because they decide where the server may listen.
    if (const auto list = std::ranges::find(tables, "tokens", &SettingReader::key);
        list != tables.end()) {
        const auto folder = std::filesystem::path(*arguments.config).parent_path();
        std::ranges::move(read_tokens(*list, folder),
                          std::back_inserter(configuration.http.credentials.tokens));
    }
    std::vector<SettingReader> templates;
    std::vector<SettingReader> zones;
    for (const auto& table : tables) {
        if (table.key() == "server") {
            read_server(configuration, table, arguments);
        } else if (table.key() == "limits") {
            read_limits(configuration, table);
        } else if (table.key() != "tokens") {
            (table.key() == "zones" ? zones : templates) = named_tables(table);
        }
    }
    read_catalogue(configuration, templates, zones);
}

void apply_arguments(Configuration& configuration, const Arguments& arguments) {
    const auto apply = [&](std::string_view key, const char* source, const Setting& value) {
        read_server_field(configuration, SettingReader(value, source, key), arguments, {});
    };
    if (arguments.listen) {
        apply("listen", "--listen or NUMBERHUB_LISTEN", {*arguments.listen});
    }
    if (arguments.data) {
        apply("data", "--data or NUMBERHUB_DATA", {*arguments.data});
    }
    if (arguments.postgres) {
        apply("postgres", "--postgres or NUMBERHUB_POSTGRES", {*arguments.postgres});
    }
    if (arguments.node) {
        apply("node", "--node or NUMBERHUB_NODE", {*arguments.node});
    }
    if (arguments.advertise) {
        apply("advertise", "--advertise or NUMBERHUB_ADVERTISE", {*arguments.advertise});
    }
    if (arguments.threads) {
        const auto count = parse_decimal<std::int64_t>(*arguments.threads);
        apply("threads", "--threads or NUMBERHUB_THREADS",
              count ? Setting{*count} : Setting{*arguments.threads});
    }
    if (arguments.log_level) {
        apply("log_level", "--log-level or NUMBERHUB_LOG_LEVEL", {*arguments.log_level});
    }
    if (arguments.log_format) {
        apply("log_format", "--log-format or NUMBERHUB_LOG_FORMAT", {*arguments.log_format});
    }
}

std::map<std::string, std::string> settings_as_text(const Configuration& configuration) {
    const http::Options& http = configuration.http;
    std::map<std::string, std::string> texts{
        {"server.listen", host_and_port(http.host, http.port)},
        {"server.data", configuration.data.string()},
        {"server.postgres", configuration.cluster.url},
        {"server.node", configuration.cluster.node},
        {"server.advertise", configuration.cluster.address},
        {"server.node_timeout_ms", fmt::to_string(configuration.cluster.node_timeout)},
        {"server.tls_cert", http.credentials.certificate ? "given" : "absent"},
        {"server.plaintext", fmt::to_string(configuration.allows_plaintext)},
        {"server.threads", fmt::to_string(configuration.threads)},
        {"server.log_level", configuration.log_level},
        {"server.log_format", configuration.log_format},
        {"server.snapshot_bytes", fmt::to_string(configuration.zones.snapshot_bytes)},
        {"server.spin_us", fmt::to_string(configuration.spin)},
        {"server.shutdown_delay_ms", fmt::to_string(configuration.shutdown_delay)},
        {"server.shutdown_timeout_ms", fmt::to_string(configuration.shutdown_timeout)},
        {"server.allowed_origins", fmt::to_string(fmt::join(http.allowed_origins, " "))}};
    for_each_limit(configuration, [&]<typename Value>(const std::string& key, const Value& value,
                                                      auto... /*bounds*/) {
        texts["limits." + key] = fmt::to_string(value);
    });
    return texts;
}

}  // namespace

Configuration load_configuration(const Arguments& arguments) {
    Configuration configuration;
    if (arguments.token) {
        const Setting secret{*arguments.token};
        configuration.http.credentials.tokens.push_back(
            {read_secret(SettingReader(secret, "NUMBERHUB_TOKEN")), http::Role::admin});
    }
    if (arguments.config) {
        naming_file(*arguments.config, [&] { read_file(configuration, arguments); });
    }
    apply_arguments(configuration, arguments);
    return configuration;
}

zone::ZoneLayout layout_of_template(const std::string& name, const zone::Templates& templates) {
    return zone::read_zone({Setting::Table{{"template", {name}}}}, templates);
}

std::vector<std::string> changed_settings(const Configuration& before, const Configuration& after) {
    const auto earlier = settings_as_text(before);
    std::vector<std::string> changed;
    for (const auto& [key, text] : settings_as_text(after)) {
        if (text != earlier.at(key)) {
            changed.push_back(key);
        }
    }
    return changed;
}

}  // namespace numberhub::server
