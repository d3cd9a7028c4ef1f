#include <CLI/CLI.hpp>
#include <charconv>
#include <cstdlib>
#include <exception>
#include <iostream>
#include <string>

#include "server/backups.hpp"
#include "server/configuration.hpp"
#include "server/layout_report.hpp"
#include "server/pool_import.hpp"
#include "server/serve.hpp"
#include "zone/restoring.hpp"

namespace numberhub::server {
namespace {

constexpr int failure_status = 1;
constexpr int usage_status = 2;

void print(const std::string& text) {
    if (!(std::cout << text << std::flush)) {
        throw std::runtime_error("cannot write to standard output");
    }
}

CLI::App* add_serve(CLI::App& app, Arguments& arguments) {
    auto* command = app.add_subcommand("serve", "Serve REST and WebSocket on one port");
    const auto add = [&](const char* flag, std::optional<std::string>& value, const char* kind,
                         const char* variable, const char* help) {
        command
            ->add_option_function<std::string>(
                flag, [&value](const std::string& text) { value = text; }, help)
            ->type_name(kind)
            ->envname(variable);
    };
    add("--config", arguments.config, "FILE", "NUMBERHUB_CONFIG",
        "TOML file of zones and settings (default: none, and one zone, world)");
    add("--listen", arguments.listen, "HOST:PORT", "NUMBERHUB_LISTEN",
        "Beyond loopback it needs tokens; port 0 takes a free one (default: 127.0.0.1:7400)");
    add("--data", arguments.data, "DIR", "NUMBERHUB_DATA",
        "Folder of the journal, made if missing (default: ./numberhub-data)");
    add("--threads", arguments.threads, "N", "NUMBERHUB_THREADS",
        "Threads that share the connections and zones (default: 1)");
    add("--log-level", arguments.log_level, "LEVEL", "NUMBERHUB_LOG_LEVEL",
        "debug, info, warning or error (default: info)");
    add("--postgres", arguments.postgres, "URL", "NUMBERHUB_POSTGRES",
        "Join the cluster that keeps its journal in this database");
    add("--node", arguments.node, "NAME", "NUMBERHUB_NODE", "This node's name in the cluster");
    add("--advertise", arguments.advertise, "HOST:PORT", "NUMBERHUB_ADVERTISE",
        "Where other nodes send clients to reach this one (default: as --listen)");
    command->footer(
        "Flags outrank variables, which outrank the file.\n"
        "SIGHUP reloads the file's zones, templates, tokens and certificate. SIGTERM and\n"
        "SIGINT answer what was accepted, then exit; a second one exits at once.");
    return command;
}

/// CLI11 would read 010 as octal, and wrap -1 round.
std::uint64_t read_gap(const std::string& text) {
    std::uint64_t gap = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), gap);
    if (error != std::errc{} || end != text.data() + text.size()) {
        throw CLI::ValidationError("--gap", "must be a whole number, not " + text);
    }
    return gap;
}

/// These three run as their arguments are parsed.
void add_backup_commands(CLI::App& app, Arguments& arguments, std::string& file) {
    auto* backup = app.add_subcommand("backup", "Write a backup of a running server");
    backup->add_option("FILE", file, "File to write")->required()->type_name("");
    backup->add_option("--config", arguments.config, "The server's configuration")
        ->type_name("FILE")
        ->envname("NUMBERHUB_CONFIG");
    backup->add_option("--listen", arguments.listen, "The server's address")
        ->type_name("HOST:PORT")
        ->envname("NUMBERHUB_LISTEN");
    backup->add_option("--data", arguments.data, "Instead, read the folder of a stopped server")
        ->type_name("DIR");
    const auto* tls =
        backup->add_flag("--tls")->description("Use TLS, and trust the system's authorities");
    const auto* ca = backup->add_option("--ca", "Use TLS, and trust the authorities in this file")
                         ->type_name("FILE")
                         ->check(CLI::ExistingFile.description(""));
    backup->footer(
        "The token is NUMBERHUB_TOKEN, or the configuration's admin token for all zones.");
    backup->callback([&, tls, ca] {
        // NOLINTNEXTLINE(concurrency-mt-unsafe): there is one thread.
        if (const char* token = std::getenv("NUMBERHUB_TOKEN"); token != nullptr && *token != 0) {
            arguments.token = token;
        }
        const Trust trust{tls->count() > 0, *ca ? ca->as<std::string>() : ""};
        print(arguments.data ? back_up_folder(*arguments.data, file)
                             : back_up_server(load_configuration(arguments), trust, file));
    });

    auto* verify = app.add_subcommand("verify", "Check a backup, or a stopped server's folder");
    auto* subject = verify->add_option_group("What to check")->require_option(1);
    subject->add_option("FILE", file, "A backup")->type_name("");
    subject->add_option("--data", arguments.data, "A data folder")->type_name("DIR");
    verify->callback(
        [&] { print(arguments.data ? verify_folder(*arguments.data) : verify_backup(file)); });

    auto* restoring =
        app.add_subcommand("restore", "Fill a data folder or a database from a backup");
    restoring->add_option("FILE", file, "A backup")->required()->type_name("");
    auto* target = restoring->add_option_group("Where to")->require_option(1);
    target->add_option("--data", arguments.data, "A folder with no journal, made if missing")
        ->type_name("DIR");
    target->add_option("--postgres", arguments.postgres, "A database with no zones or nodes")
        ->type_name("URL");
    const auto* gap =
        restoring
            ->add_option("--gap", "How far each seq and sequence moves forward (default: 2^32)")
            ->type_name("N");
    restoring->callback([&, gap] {
        print(restore(file, arguments,
                      *gap ? read_gap(gap->as<std::string>()) : zone::default_restore_gap));
    });
}

int run(int argc, char** argv) {
    CLI::App app("Hands out unique numbers to game servers, and remembers who holds them.",
                 "numberhub");
    app.set_version_flag("--version", "numberhub " NUMBERHUB_VERSION);
    app.require_subcommand(0, 1);
    app.footer("Run `numberhub SUBCOMMAND --help` for its options.");

    Arguments arguments;
    std::string path;
    const auto* serving = add_serve(app, arguments);
    auto* checking =
        app.add_subcommand("check", "Validate a configuration, and print each zone's layout");
    checking->add_option("FILE", path, "TOML file")->required()->type_name("");
    auto* importing = app.add_subcommand(
        "import-pools", "Print the configuration that matches PSForever's pool files");
    importing->add_option("DIR", path, "Folder with default.json, and ZONE.json for each zone")
        ->required()
        ->type_name("");
    add_backup_commands(app, arguments, path);

    try {
        app.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
        return app.exit(error) == 0 ? 0 : usage_status;
    }

    if (serving->parsed()) {
        return serve(arguments);
    }
    if (checking->parsed()) {
        print(report_layouts(load_configuration({.config = path}).catalogue));
        return 0;
    }
    if (importing->parsed()) {
        const auto imported = import_pools(path);
        for (const auto& skipped : imported.skipped) {
            std::cerr << "numberhub: skipped " << skipped << ", which is not a ZONE.json\n";
        }
        print(imported.configuration);
        return 0;
    }
    if (!app.get_subcommands().empty()) {
        return 0;
    }
    std::cerr << app.help();
    return usage_status;
}

}  // namespace
}  // namespace numberhub::server

int main(int argc, char** argv) {
    try {
        return numberhub::server::run(argc, argv);
    } catch (const std::exception& error) {
        std::cerr << "numberhub: " << error.what() << '\n';
        return numberhub::server::failure_status;
    }
}
