#include <CLI/CLI.hpp>
#include <exception>
#include <iostream>
#include <string>

#include "server/configuration.hpp"
#include "server/layout_report.hpp"
#include "server/pool_import.hpp"
#include "server/serve.hpp"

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
        "Loopback address; port 0 takes a free one (default: 127.0.0.1:7400)");
    add("--data", arguments.data, "DIR", "NUMBERHUB_DATA",
        "Folder of the journal, made if missing (default: ./numberhub-data)");
    add("--threads", arguments.threads, "N", "NUMBERHUB_THREADS",
        "Threads that share the connections and zones (default: 1)");
    add("--log-level", arguments.log_level, "LEVEL", "NUMBERHUB_LOG_LEVEL",
        "debug, info, warning or error (default: info)");
    // Whoever asks for shared storage must not get a server that numbers on its own.
    command
        ->add_option_function<std::string>(
            "--postgres,--node,--advertise",
            [](const std::string& /*value*/) {
                throw std::runtime_error(
                    "this version does not support PostgreSQL or clusters (--postgres, --node, "
                    "--advertise, NUMBERHUB_POSTGRES)");
            })
        ->envname("NUMBERHUB_POSTGRES")
        ->take_last()
        ->group("");
    command->footer(
        "Flags outrank variables, which outrank the file.\n"
        "SIGHUP reloads the file's zones and templates. SIGTERM and SIGINT answer what was\n"
        "accepted, then exit; a second one exits at once.");
    return command;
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
