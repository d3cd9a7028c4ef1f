#include "server/remote/commands.hpp"

#include <CLI/CLI.hpp>
#include <cstdlib>
#include <memory>

#include "server/remote/reports.hpp"
#include "server/remote/session.hpp"
#include "server/remote/values.hpp"

namespace numberhub::server::remote {
namespace {

template <class Value>
constexpr bool is_list = false;
template <class Value>
constexpr bool is_list<std::vector<Value>> = true;

/// Declares one subcommand. What its options fill lives as long as the subcommand does.
class Command {
public:
    Command(CLI::App& parent, const char* name, const char* summary, const std::string& examples)
        : app_(*parent.add_subcommand(name, summary)) {
        app_.group("Commands for a running server");
        app_.footer("The token is NUMBERHUB_TOKEN, or else one from --config.\n\nExamples:\n" +
                    examples);
    }

    template <class Value>
    Value& make() {
        const auto value = std::make_shared<Value>();
        values_.push_back(value);
        return *value;
    }

    template <class Value>
    CLI::Option* option(const char* name, const char* kind, Value& value, const char* help) {
        return declare(name, kind, help, is_list<Value>,
                       [&value](const std::string& text) { read_value(text, value); });
    }

    CLI::Option* flag(const char* name, bool& value, const char* help) {
        return app_.add_flag_callback(name, [&value] { value = true; }, help);
    }

    void zone(std::string& name, const char* help = "The zone") {
        option("ZONE", "", name, help)->required();
    }

    /// Adds the options that all commands share, and what to do once all are read.
    void does(std::function<void(Session&)> action) {
        auto& target = make<Target>();
        flag("--json", target.json, "Print a JSON object a line, for scripts");
        const std::string group = "The server";
        option(address_flags, "HOST:PORT", target.address, "Its address (default: 127.0.0.1:7400)")
            ->envname("NUMBERHUB_LISTEN")
            ->group(group);
        option("--config", "FILE", target.config, "Its configuration, for address and token")
            ->envname("NUMBERHUB_CONFIG")
            ->group(group);
        flag("--tls", target.tls, "Use TLS, and trust the system's authorities")->group(group);
        option("--ca", "FILE", target.ca_file, "Use TLS, and trust the authorities in this file")
            ->group(group);
        option("--timeout", "TIME", target.timeout, "How long to try (default: 10s)")->group(group);
        app_.callback([&target, run = std::move(action), values = values_] {
            target.token = token_from_environment();
            Session session(target);
            run(session);
        });
    }

private:
    CLI::Option* declare(const char* name, const char* kind, const char* help, bool repeats,
                         const std::function<void(const std::string&)>& read) {
        const auto check = [read](const std::string& text) -> std::string {
            try {
                read(text);
                return "";
            } catch (const std::invalid_argument& error) {
                return error.what();
            }
        };
        return app_.add_option(name)
            ->description(help)
            ->type_name(kind)
            ->multi_option_policy(repeats ? CLI::MultiOptionPolicy::TakeAll
                                          : CLI::MultiOptionPolicy::Throw)
            ->check(check);
    }

    CLI::App& app_;
    std::vector<std::shared_ptr<void>> values_;
};

void require_one(bool has_object, bool has_number) {
    if (has_object == has_number) {
        throw CLI::ValidationError("give either OBJECT or --number");
    }
}

template <class Request>
void add_filters(Command& command, Request& request) {
    command.option("--pool", "NAME", request.pool, "Only those in this pool or group");
    command.option("--owner", "OWNER", request.owner, "Only those under this owner's lease");
    command.option("--tag", "TAG", request.tag, "Only those with this tag");
    command.option("--older-than", "TIME", request.older_than,
                   "Only those held this long: 90s, 2h");
}

template <class Request>
void add_guards(Command& command, Request& request) {
    command.option("--if-seq", "SEQ", request.if_seq,
                   "Release nothing that anyone was given after this");
    command.option("--lease", "LEASE", request.lease, "The lease that holds the numbers");
    command.flag("--force", request.force, "Release them whoever holds them");
}

void add_status(CLI::App& app) {
    Command command(app, "status", "Show how full the pools are, the fullest first",
                    "  numberhub status\n  numberhub status world --json");
    auto& zone = command.make<std::string>();
    command.option("ZONE", "", zone, "Only this zone, with its leases, groups and sequences");
    command.does([&](Session& session) { show_status(session, zone); });
}

void add_register(CLI::App& app) {
    Command command(app, "register", "Give an object a number",
                    "  numberhub register world tank-1 --tag match-7\n"
                    "  numberhub register world door-4 --number 2004");
    auto& request = command.make<client::Register>();
    command.zone(request.zone);
    command.option("OBJECT", "", request.object, "The object's key")->required();
    command.option("--pool", "NAME", request.pool, "Pool or group to draw from (default: generic)");
    command.option("--number", "N", request.number, "Claim exactly this number");
    command.option("--tag", "TAG", request.tag, "A label for list and sweep");
    command.option("--lease", "LEASE", request.lease, "Hold the number under this lease");
    command.option("--hash-key", "KEY", request.hash_key, "What a consistent-hash group routes on");
    command.option("--wait", "TIME", request.wait, "Wait at an empty pool, for up to 60s");
    command.does([&](Session& session) {
        const auto reply = session.ask(request);
        session.show({{"number", std::uint64_t{reply.number}},
                      {"pool", reply.pool},
                      {"existing", reply.existing},
                      {"seq", reply.seq}});
    });
}

void add_unregister(CLI::App& app) {
    Command command(app, "unregister", "Release an object's number",
                    "  numberhub unregister world tank-1\n"
                    "  numberhub unregister world --number 17 --number 18 --force");
    auto& request = command.make<client::Unregister>();
    auto& object = command.make<std::string>();
    command.zone(request.zone);
    command.option("OBJECT", "", object, "The object's key");
    command.option("--number", "N", request.numbers,
                   "In place of OBJECT; may be repeated; needs --if-seq or --force");
    command.option("--pool", "NAME", request.pool, "Refuse if the number is outside this pool");
    add_guards(command, request);
    command.does([&](Session& session) {
        require_one(!object.empty(), !request.numbers.empty());
        if (!object.empty()) {
            request.objects = {object};
        }
        const auto reply = session.ask(request);
        session.show({{"released", reply.released}, {"seq", reply.seq}});
    });
}

void add_lookup(CLI::App& app) {
    Command command(app, "lookup", "Show an object's number, or who holds a number",
                    "  numberhub lookup world --number 17\n  numberhub lookup '*' tank-1");
    auto& request = command.make<client::Lookup>();
    command.zone(request.zone, "The zone, or * to look for OBJECT in all");
    command.option("OBJECT", "", request.object, "The object's key");
    command.option("--number", "N", request.number, "In place of OBJECT");
    command.does([&](Session& session) {
        require_one(!request.object.empty(), request.number.has_value());
        show_entry(session, request);
    });
}

void add_list(CLI::App& app) {
    Command command(app, "list", "List the numbers held, with who holds them and since when",
                    "  numberhub list world --pool ammo --older-than 2h\n"
                    "  numberhub list world --owner server-3 --json");
    auto& request = command.make<client::List>();
    command.zone(request.zone);
    add_filters(command, request);
    command.option("--limit", "N", request.limit, "Stop after this many (default: all)");
    command.does([&](Session& session) { show_entries(session, request); });
}

void add_sweep(CLI::App& app) {
    Command command(app, "sweep", "Release all numbers that match",
                    "  numberhub sweep world --tag match-7\n"
                    "  numberhub sweep world --pool ammo --older-than 2h --dry-run");
    auto& request = command.make<client::Sweep>();
    command.zone(request.zone, "The zone, or * for all");
    add_filters(command, request);
    command.option("--keep", "OBJECT", request.keep, "Leave this object alone; may be repeated");
    add_guards(command, request);
    command.flag("--dry-run", request.dry_run, "Only count");
    command.does([&](Session& session) {
        const auto reply = session.ask(request);
        session.show({{"released", reply.released},
                      {"skipped", reply.skipped},
                      {"dry_run", request.dry_run},
                      {"seq", request.zone == "*" ? Value() : Value(reply.seq)}});
    });
}

void add_watch(CLI::App& app) {
    Command command(app, "watch", "Print a zone's changes as they happen",
                    "  numberhub watch world\n  numberhub watch world --after 4100 --json");
    auto& request = command.make<client::Watch>();
    auto& count = command.make<std::optional<std::uint64_t>>();
    command.zone(request.zone);
    command.option("--after", "SEQ", request.after, "Start after this change (default: now)");
    command.option("--count", "N", count, "Stop after this many (default: never)");
    command.does([&](Session& session) { show_events(session, request, count); });
}

/// For a request whose reply has only a `seq`.
template <class Request>
void does_change(Command& command, const Request& request, const char* result) {
    command.does([&request, result](Session& session) {
        const auto seq = session.ask(request).seq;
        session.show({{"zone", request.zone}, {"result", std::string(result)}, {"seq", seq}});
    });
}

CLI::App& add_family(CLI::App& app, const char* name, const char* summary) {
    return *app.add_subcommand(name, summary)
                ->group("Commands for a running server")
                ->require_subcommand(1);
}

void add_zone_commands(CLI::App& app) {
    CLI::App& zones = add_family(app, "zone", "Create or delete a zone");

    Command creating(zones, "create", "Create a zone",
                     "  numberhub zone create cave --max 999\n"
                     "  numberhub zone create dungeon-4 --template dungeon");
    auto& zone = creating.make<client::CreateZone>();
    creating.zone(zone.zone);
    creating.option("--template", "NAME", zone.template_name, "A template of the configuration");
    creating.option("--min", "N", zone.min, "Its first number (default: 1)");
    creating.option("--max", "N", zone.max, "Its last number (default: 65535)");
    creating.option("--restricted", "FIRST-LAST", zone.restricted,
                    "Numbers never to hand out; may be repeated");
    creating.option("--cooldown", "TIME", zone.cooldown,
                    "How long a released number is not drawn (default: 5s)");
    does_change(creating, zone, "created");

    Command deleting(zones, "delete", "Delete a zone", "  numberhub zone delete cave");
    auto& deletion = deleting.make<client::DeleteZone>();
    deleting.zone(deletion.zone);
    deleting.flag("--force", deletion.force, "Even if it holds numbers");
    does_change(deleting, deletion, "deleted");
}

template <class Request>
Request& pool_request(Command& command) {
    auto& request = command.make<Request>();
    command.zone(request.zone);
    command.option("POOL", "", request.pool, "The pool")->required();
    return request;
}

void add_pool_commands(CLI::App& app) {
    CLI::App& pools = add_family(app, "pool", "Set, remove, suspend or resume a pool");

    Command setting(
        pools, "set", "Add a pool, or replace it whole",
        "  numberhub pool set cave bats --range 1-99 --range 500-599 --selector random");
    auto& request = pool_request<client::SetPool>(setting);
    auto& layout = request.layout;
    setting.option("--range", "FIRST-LAST", layout.ranges, "Its numbers; may be repeated");
    setting.option("--selector", "NAME", layout.selector,
                   "next-free (default), lowest, random, shuffled, in-order or specific");
    setting.option("--cooldown", "TIME", layout.cooldown, "In place of the zone's");
    setting.option("--fallback", "POOL", layout.fallback, "Where to draw when this one is empty");
    setting.option("--when-cooling", "WHAT", layout.when_cooling,
                   "refuse (default) or reuse-oldest");
    setting.option("--max-per-owner", "N", layout.max_per_owner, "The most that one lease holds");
    does_change(setting, request, "set");

    Command removing(pools, "remove", "Remove a pool that holds no numbers",
                     "  numberhub pool remove cave bats");
    does_change(removing, pool_request<client::RemovePool>(removing), "removed");
    Command suspending(pools, "suspend", "Stop draws from a pool",
                       "  numberhub pool suspend world generic");
    does_change(suspending, pool_request<client::Suspend>(suspending), "suspended");
    Command resuming(pools, "resume", "Allow draws from a pool again, or from all of a zone's",
                     "  numberhub pool resume world generic\n  numberhub pool resume world");
    auto& resumption = resuming.make<client::Resume>();
    resuming.zone(resumption.zone);
    resuming.option("POOL", "", resumption.pool, "The pool (default: all)");
    resuming.flag("--force", resumption.force, "Resume all, although a restore is too recent");
    does_change(resuming, resumption, "resumed");
}

}  // namespace

void add_commands(CLI::App& app) {
    add_status(app);
    add_register(app);
    add_unregister(app);
    add_lookup(app);
    add_list(app);
    add_sweep(app);
    add_watch(app);
    add_zone_commands(app);
    add_pool_commands(app);
}

std::optional<std::string> token_from_environment() {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): there is one thread.
    const char* token = std::getenv("NUMBERHUB_TOKEN");
    return token != nullptr && *token != 0 ? std::optional<std::string>(token) : std::nullopt;
}

}  // namespace numberhub::server::remote
