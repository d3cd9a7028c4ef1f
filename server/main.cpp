#include <CLI/CLI.hpp>
#include <exception>
#include <iostream>
#include <string>

#include "server/backups.hpp"
#include "server/configuration.hpp"
#include "server/layout_report.hpp"
#include "server/pool_import.hpp"
#include "server/remote/commands.hpp"
#include "server/remote/exit.hpp"
#include "server/remote/table.hpp"
#include "server/remote/values.hpp"
#include "server/serve.hpp"

namespace numberhub::server {
namespace {

using remote::Exit;
using remote::print;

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
        "Beyond loopback it needs tokens and TLS; port 0 takes any (default: 127.0.0.1:7400)");
    add("--data", arguments.data, "DIR", "NUMBERHUB_DATA",
        "Folder of the journal; on loopback, made if missing (default: ./numberhub-data)");
    add("--threads", arguments.threads, "N", "NUMBERHUB_THREADS",
        "Threads that share the connections and zones (default: 1)");
    add("--log-level", arguments.log_level, "LEVEL", "NUMBERHUB_LOG_LEVEL",
        "debug, info, warning or error (default: info)");
    add("--log-format", arguments.log_format, "FORMAT", "NUMBERHUB_LOG_FORMAT",
        "text or json (default: text)");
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

std::uint64_t read_gap(const CLI::Option& option, const std::string& text) {
    try {
        std::uint64_t gap = 0;
        remote::read_value(text, gap);
        return gap;
    } catch (const std::invalid_argument& error) {
        throw CLI::ValidationError(option.get_name(), error.what());
    }
}

zone::Gaps read_gaps(const CLI::Option& all, const CLI::Option& sequences) {
    zone::Gaps gaps;
    if (all) {
        gaps.all = read_gap(all, all.as<std::string>());
    }
    for (const std::string& text : sequences.results()) {
        const auto equals = text.find('=');
        if (equals == std::string::npos) {
            throw CLI::ValidationError(sequences.get_name(), "it must be [ZONE/]SEQUENCE=N");
        }
        gaps.sequences[text.substr(0, equals)] = read_gap(sequences, text.substr(equals + 1));
    }
    return gaps;
}

// The commands below run as their arguments are parsed.

void add_init(CLI::App& app, Arguments& arguments) {
    auto* init =
        app.add_subcommand("init", "Make an empty store, for a first start beyond loopback");
    init->add_option("--config", arguments.config, "The server's configuration, which says where")
        ->type_name("FILE")
        ->envname("NUMBERHUB_CONFIG");
    init->add_option("--data", arguments.data,
                     "A folder with no journal, made if missing (default: ./numberhub-data)")
        ->type_name("DIR")
        ->envname("NUMBERHUB_DATA");
    init->add_option("--postgres", arguments.postgres, "Instead, a database with no store")
        ->type_name("URL")
        ->envname("NUMBERHUB_POSTGRES");
    init->footer(
        "Run it once, by hand. If each start ran it, a lost volume would go unnoticed.\n\n"
        "Example:\n  numberhub init --config numberhub.toml");
    init->callback([&] {
        arguments.is_caller = true;
        print(init_store(load_configuration(arguments)));
    });
}

void add_backup_commands(CLI::App& app, Arguments& arguments, std::string& file) {
    auto* backup = app.add_subcommand("backup", "Write a backup of a running server");
    backup->add_option("FILE", file, "File to write")->required()->type_name("");
    backup->add_option("--config", arguments.config, "The server's configuration")
        ->type_name("FILE")
        ->envname("NUMBERHUB_CONFIG");
    backup->add_option(remote::address_flags, arguments.listen, "The server's address")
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
        "The token is NUMBERHUB_TOKEN, or the configuration's admin token for all zones.\n\n"
        "Example:\n  numberhub backup monday.backup --config numberhub.toml");
    backup->callback([&, tls, ca] {
        arguments.is_caller = true;
        arguments.token = remote::token_from_environment();
        const Trust trust{tls->count() > 0, *ca ? ca->as<std::string>() : ""};
        print(arguments.data ? back_up_folder(*arguments.data, file)
                             : back_up_server(load_configuration(arguments), trust, file));
    });

    auto* verify = app.add_subcommand("verify", "Check a backup, or a stopped server's folder");
    auto* subject = verify->add_option_group("What to check")->require_option(1);
    subject->add_option("FILE", file, "A backup")->type_name("");
    subject->add_option("--data", arguments.data, "A data folder")->type_name("DIR");
    verify->footer("Example:\n  numberhub verify monday.backup");
    verify->callback(
        [&] { print(arguments.data ? verify_folder(*arguments.data) : verify_backup(file)); });
}

void add_restore(CLI::App& app, Arguments& arguments, std::string& file) {
    auto* restoring =
        app.add_subcommand("restore", "Fill a data folder or a database from a backup");
    restoring->add_option("FILE", file, "A backup")->required()->type_name("");
    auto* target = restoring->add_option_group("Where to")->require_option(1);
    target->add_option("--data", arguments.data, "A folder with no journal, made if missing")
        ->type_name("DIR");
    target->add_option("--postgres", arguments.postgres, "A database with no zones or nodes")
        ->type_name("URL");
    const auto* gap = restoring
                          ->add_option("--gap",
                                       "How far each seq and sequence moves forward (default: "
                                       "2^32, and 2^25 for each second of the backup's age)")
                          ->type_name("N");
    const auto* sequence_gaps =
        restoring->add_option("--sequence-gap", "The gap of one sequence; may be repeated")
            ->type_name("[ZONE/]SEQUENCE=N")
            ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
    restoring->footer("Example:\n  numberhub restore monday.backup --data numberhub-data");
    restoring->callback([&, gap, sequence_gaps] {
        print(restore(file, arguments, read_gaps(*gap, *sequence_gaps)));
    });
}

int run(int argc, char** argv) {
    CLI::App app("Hands out unique numbers to game servers, and remembers who holds them.",
                 "numberhub");
    app.set_version_flag("--version", "numberhub " NUMBERHUB_VERSION);
    app.require_subcommand(0, 1);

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
    // CLI11 reads the variables of every subcommand, so shared values would lose to them.
    Arguments backup_arguments;
    Arguments init_arguments;
    add_init(app, init_arguments);
    add_backup_commands(app, backup_arguments, path);
    add_restore(app, backup_arguments, path);
    remote::add_commands(app);
    // Last, or the subcommands would inherit it.
    app.footer(
        "Run `numberhub SUBCOMMAND --help` for its options and examples.\n\n"
        "Exit status: 0 done, 1 failed or refused, 2 wrong command line, 3 not found,\n"
        "4 token refused, 5 server unreachable or overloaded, 6 outcome unknown.");

    try {
        app.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
        return app.exit(error) == 0 ? 0 : static_cast<int>(Exit::usage);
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
    return static_cast<int>(Exit::usage);
}

}  // namespace
}  // namespace numberhub::server

int main(int argc, char** argv) {
    try {
        return numberhub::server::run(argc, argv);
    } catch (const numberhub::server::remote::Exit status) {
        return static_cast<int>(status);
    } catch (const std::exception& error) {
        std::cerr << "numberhub: " << error.what() << '\n';
        return static_cast<int>(numberhub::server::remote::Exit::failure);
    }
}
