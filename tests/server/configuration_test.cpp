#include "server/configuration.hpp"

#include <doctest/doctest.h>

#include "server/address.hpp"
#include "server/layout_report.hpp"
#include "server/pool_import.hpp"
#include "tests/scratch_folder.hpp"

namespace numberhub::server {
namespace {

using namespace std::chrono_literals;
using doctest::Contains;

Configuration load(std::string_view text, Arguments arguments = {}) {
    ScratchFolder folder;
    arguments.config = folder.write("c.toml", text);
    return load_configuration(arguments);
}

doctest::String error_in(std::string_view text) {
    ScratchFolder folder;
    const auto file = folder.write("c.toml", text);
    return folder.error_of([&] { return load_configuration({.config = file}); }).c_str();
}

doctest::String error_for(const Arguments& arguments) {
    return ScratchFolder().error_of([&] { return load_configuration(arguments); }).c_str();
}

TEST_CASE("the defaults are loopback, one thread and a folder here") {
    const auto configuration = load_configuration({});
    CHECK(configuration.http.host == "127.0.0.1");
    CHECK(configuration.http.port == 7400);
    CHECK(configuration.threads == 1);
    CHECK(configuration.data == "numberhub-data");
    CHECK(changed_settings(configuration, load("")).empty());
}

TEST_CASE("arguments outrank the file") {
    const auto configuration =
        load("[server]\nlisten = '0.0.0.0:1'\ndata = '/a'\nthreads = 2\nlog_level = 'error'",
             {.listen = "[::1]:010", .data = "b", .threads = "010"});
    CHECK(configuration.http.host == "::1");
    CHECK(configuration.http.port == 10);
    CHECK(configuration.data == "b");
    CHECK(configuration.threads == 10);
    CHECK(configuration.log_level == "error");
}

TEST_CASE("an address is shown as it is typed") {
    for (const std::string listen : {"127.0.0.1:7400", "[::1]:7400", "localhost:0"}) {
        const auto options = load_configuration({.listen = listen}).http;
        CHECK(host_and_port(options.host, options.port) == listen);
    }
}

TEST_CASE("a relative data folder in the file does not depend on where the server starts") {
    ScratchFolder folder;
    const auto file = folder.write("c.toml", "server.data = 'state'");
    CHECK(load_configuration({.config = file}).data == folder.path() + "/state");
    CHECK(load("server.data = '/state'").data == "/state");
}

TEST_CASE("limits reach the transport and the zones, and their changes are noticed") {
    const auto configuration = load("[limits]\nitems = 5\nidle_timeout_ms = 2e3\nwatchers = 7");
    CHECK(configuration.http.limits.items == 5);
    CHECK(configuration.zones.limits.items == 5);
    CHECK(configuration.http.limits.idle_timeout == 2s);
    CHECK(configuration.zones.limits.watchers == 7);
    CHECK(changed_settings({}, configuration) ==
          std::vector<std::string>{"limits.idle_timeout_ms", "limits.items", "limits.watchers"});
}

TEST_CASE("a byte order mark and CRLF change neither the layout nor the lines") {
    CHECK(load("\xEF\xBB\xBF[zones.a]\r\nmax = 12.0\r\n").catalogue.zones ==
          load("[zones.a]\nmax = 12").catalogue.zones);
    CHECK(error_in("\xEF\xBB\xBF[zones.a]\r\n\r\nmax = -1\r\n") == Contains("c.toml:3: "));
}

TEST_CASE("an error names the file, the line and the cause") {
    CHECK(error_in("\n[zones.a\n") == Contains("c.toml:2: not valid TOML"));
    CHECK(error_in("\n[zone.a]\n") == Contains("c.toml:2: zone: unknown key"));
    CHECK(error_in("[zones.a]\nmax = '9'") ==
          "c.toml:2: [zones.a] max: must be an integer, not the string \"9\"");
    CHECK(error_in("[zones.a]\nmax = 2024-01-01") == Contains("c.toml:2: no setting takes a date"));
    CHECK(error_in("[[zones]]") == "c.toml:1: zones: must be a table, not a list");
    CHECK(error_in("[zones.'a b']") == Contains("c.toml:1: zones.a b: a name must be"));
    CHECK(error_in("[limits]\nitems = 0") ==
          Contains("c.toml:2: limits.items: must be an integer"));
    CHECK(error_in("[server]\nport = 1") == Contains("c.toml:2: server.port: unknown key"));
    CHECK(error_in("server.allowed_origins = ['https://a.example/']") == Contains("not an origin"));
    CHECK(error_in("limits.zones = 1\n[zones.a]\n[zones.b]") == Contains("c.toml:3: zones.b: "));
    CHECK(error_in("limits.pools = 1\n[zones.a.pools]\nx.ranges = [[1, 1]]\ny.ranges = [[2, 2]]") ==
          Contains("limits.pools"));
    CHECK(error_for({.config = "/no/such.toml"}) ==
          "/no/such.toml: cannot be read: No such file or directory");
    CHECK(error_for({.config = "/"}) == "/: cannot be read: Is a directory");
    CHECK(error_for({.config = "/dev/zero"}) == "/dev/zero: larger than 16 MiB");
}

TEST_CASE("an overlap is blamed on the pool that was written last") {
    CHECK(error_in("[templates.t.pools]\na.ranges = [[1, 5]]\nb.ranges = [[6, 9]]\n"
                   "[zones.z]\ntemplate = 't'\npools.a.ranges = [[1, 7]]") ==
          "c.toml:6: [zones.z] pools.a.ranges: pools a and b overlap in 6..7");
}

TEST_CASE("a template must be whole unless a zone completes it") {
    const std::string partial = "[templates.t]\ngroups.g.pools = ['a']\n";
    CHECK(error_in(partial) == "c.toml:2: [templates.t] groups.g.pools: there is no pool a");
    CHECK(load(partial + "[zones.z]\ntemplate = 't'\npools.a.ranges = [[1, 2]]")
              .catalogue.zones.at("z")
              .groups.size() == 1);
}

TEST_CASE("bad arguments are refused by name") {
    for (const char* listen : {"7400", ":7400", "localhost", "localhost:65536", "localhost:-1"}) {
        CHECK(error_for({.listen = listen}) == Contains("--listen or NUMBERHUB_LISTEN: must be"));
    }
    for (const char* threads : {"0", "-1", "two", "257", ""}) {
        CHECK(error_for({.threads = threads}) == Contains("--threads or NUMBERHUB_THREADS: must"));
    }
    CHECK(error_for({.data = ""}) == Contains("--data"));
}

TEST_CASE("what would let strangers in is refused") {
    for (const char* listen : {"0.0.0.0:1", "[::]:1", "192.0.2.1:1", "example.com:1"}) {
        CHECK(error_for({.listen = listen}) == Contains("is not a loopback address"));
    }
    CHECK(error_in("[server]\nlisten = '0.0.0.0:1'") == Contains("c.toml:2: server.listen"));
    CHECK(error_in("[server]\ntls_key = 'x'") == Contains("needs both tls_cert and tls_key"));
    CHECK(error_in("[server]\ntls_key = 'x'\ntls_cert = 'y'") == Contains("No such file"));
}

TEST_CASE("plain text beyond loopback must be asked for, and still needs tokens") {
    const std::string token = "[[tokens]]\nsecret = '0123456789abcdef'\n";
    const std::string outside = token + "[server]\nlisten = '0.0.0.0:1'\n";
    for (const std::string& text : {outside, outside + "plaintext = false"}) {
        CHECK(error_in(text) == Contains("c.toml:4: server.listen"));
        CHECK(error_in(text) == Contains("tls_cert and tls_key"));
        CHECK(error_in(text) == Contains("plaintext = true"));
    }
    CHECK_THROWS_WITH((void)load(token, {.listen = "[::]:1"}), Contains("plaintext = true"));
    CHECK(load(outside + "plaintext = true").http.host == "0.0.0.0");
    CHECK(load(token + "[server]\nplaintext = true", {.listen = "[::]:1"}).http.host == "::");
    CHECK(load(outside, {.is_caller = true}).http.host == "0.0.0.0");
    CHECK(error_in(outside + "plaintext = 'true'") == Contains("must be true or false"));
    CHECK(error_in("[server]\nlisten = '0.0.0.0:1'\nplaintext = true") == Contains("[[tokens]]"));
}

TEST_CASE("a command that only calls a server may name any address") {
    CHECK(load_configuration({.listen = "192.0.2.1:1", .is_caller = true}).http.host ==
          "192.0.2.1");
}

TEST_CASE("every spelling of the wildcard address is known for one") {
    for (const char* host : {"0.0.0.0", "::", "::0", "0:0:0:0:0:0:0:0"}) {
        CHECK(is_wildcard(host));
    }
    for (const char* host : {"127.0.0.1", "::1", "example.com"}) {
        CHECK(!is_wildcard(host));
    }
}

TEST_CASE("a token may only read unless it says more, and its file may come from any editor") {
    ScratchFolder folder;
    folder.write("secret", "\xEF\xBB\xBF at least 16 characters\r\n");
    const auto file = folder.write("c.toml", "[[tokens]]\nsecret_file = 'secret'");
    const auto tokens = load_configuration({.config = file}).http.credentials.tokens;
    REQUIRE(tokens.size() == 1);
    CHECK(tokens[0].secret == "at least 16 characters");
    CHECK(tokens[0].role == http::Role::read);
    CHECK(tokens[0].scope.has("any"));
}

TEST_CASE("a bad token is refused with its line, and without its secret") {
    const std::string good = "[[tokens]]\nsecret = '1234567890123456'\n";
    const std::vector<std::pair<std::string, const char*>> faults{
        {"[[tokens]]\nsecret = '123456789012345'", "c.toml:2: tokens.secret: a secret must have"},
        {"[[tokens]]\nsecret = '1234567890" + std::string(247, 'x') + "'", "at most 256 bytes"},
        {"[[tokens]]\nsecret = '1234567890123456 '", "no space at either end"},
        {"[[tokens]]\nsecret = \"1234567890\\n123456\"", "one line"},
        {"[[tokens]]\nsecret = 1234567890123456", "must be a string"},
        {"[[tokens]]\nsecret_file = '1234567890123456'", "cannot be read"},
        {"[[tokens]]\nrole = 'read'", "needs a secret"},
        {"tokens = ['1234567890123456']", "[[tokens]]"},
        {"tokens = '1234567890123456'", "[[tokens]]"},
        {good + good, "c.toml:3: tokens: an earlier token has the same secret"},
        {good + "secret_file = 'f'", "not both"},
        {good + "role = 'root'", "not one of read, write, admin"},
        {good + "zones = []", "must name a zone"},
        {good + "zones = ['z?']", "where * stands for"},
        {good + "zone = ['z']", "unknown key"}};
    for (const auto& [text, cause] : faults) {
        CHECK(error_in(text) == Contains(cause));
        CHECK_FALSE(error_in(text) == Contains("1234567890"));
    }
}

TEST_CASE("nesting cannot be set too shallow for a layout") {
    CHECK(error_in("[limits]\nnesting = 5") == Contains("from 6 to"));
}

TEST_CASE("the report gives each pool's usable numbers after merging") {
    const auto configuration = load(R"(
        [templates.t]
        max = 100
        restricted = [[5, 6]]
        pools.a = { ranges = [[1, 10]], fallback = "generic" }
        [zones.z]
        template = "t"
        pools.b = { ranges = [[11, 30]], selector = "lowest", max_per_owner = 3 }
        groups.g = { pools = ["a", "b"] }
        sequences.s = { start = 5, max = 9 })");
    CHECK(doctest::String(report_layouts(configuration.catalogue).c_str()) ==
          Contains("zone z: 1..100, cooldown 5000 ms\n"
                   "  restricted 5..6\n"
                   "  pool a                8  next-free  1..4 7..10, fallback generic\n"
                   "  pool b               20  lowest     11..30, at most 3 per owner\n"
                   "  pool generic         70  next-free  31..100\n"
                   "  named pools: 2, with 28 numbers; generic: 70\n"
                   "  group g: round-robin over a, b\n"
                   "  sequence s: 5..9\n"));
}

constexpr std::string_view base_pools = R"([
    {"Name": "walls", "Start": 0, "Max": 9, "Selector": "specific"},
    {"Name": "crew", "Start": 10, "Max": 19, "Selector": "random"}])";

doctest::String import_error(std::string_view zone_file) {
    ScratchFolder folder;
    folder.write("default.json", base_pools);
    folder.write("z.json", zone_file);
    return folder.error_of([&] { return import_pools(folder.path()); }).c_str();
}

TEST_CASE("imported pools replace the base's by name, and overlap counts only after that") {
    ScratchFolder folder;
    folder.write("default.json", base_pools);
    folder.write("notes.txt", "");
    folder.write("isle.2.json",
                 "\xEF\xBB\xBF[\r\n"
                 R"({"Name": "walls", "Start": 0, "Max": 4.0, "Selector": "specific"},
                    {"Name": "a.i", "Start": 5, "Max": 9, "Selector": "random"},])");
    const auto imported = import_pools(folder.path());

    CHECK(imported.skipped == std::vector<std::filesystem::path>{folder.path() + "/notes.txt"});
    CHECK(load(imported.configuration).catalogue.zones == load(R"(
        [zones."isle.2"]
        min = 0
        pools.walls = { ranges = [[0, 4]], selector = "specific" }
        pools."a.i" = { ranges = [[5, 9]], selector = "random", fallback = "generic" }
        pools.crew = { ranges = [[10, 19]], selector = "random", fallback = "generic" }
        )")
                                                              .catalogue.zones);
}

TEST_CASE("a malformed pool file is an error with its line, never a default") {
    const auto pool_error = [](const std::string& fields) {
        return import_error("[\n{\"Name\": \"x\", " + fields + "}]");
    };
    CHECK(pool_error(R"("Start": 20, "Max": 29, "Selector": "next")") ==
          "z.json:2: Selector: \"next\" is not one of random, specific");
    CHECK(pool_error(R"("Start": 20, "Max": 29, "Selector": null)") ==
          "z.json:2: this pool has no Selector");
    CHECK(pool_error(R"("Start": 20, "Max": 65536, "Selector": "random")") ==
          Contains("z.json:2: Max: must be an integer from 0 to 65535"));
    CHECK(pool_error(R"("Start": 1e-400)") == "z.json:2: a number is out of range");
    CHECK(pool_error(R"("Start": -1, "Max": 0.5)") == Contains("Start: must be an integer"));
    CHECK(pool_error(R"("Start": 0e50, "Max": 0, "Selector": "random")") == Contains("in 0..0"));
    CHECK(pool_error(R"("Start": 29, "Max": 20, "Selector": "random")") ==
          Contains("ends before it starts"));
    CHECK(pool_error(R"("Start": 9, "Max": 9, "Selector": "random")") ==
          "z.json:2: pools.x.ranges: pools walls and x overlap in 9..9");
    CHECK(pool_error(R"("Start": 20, "Start": 21)") == "z.json:2: \"Start\" is given twice");
    CHECK(pool_error(R"("End": 20)") == Contains("z.json:2: End: unknown key"));
    CHECK(import_error("[\n\n{") == Contains("z.json:3: not valid JSON"));
    CHECK(import_error("") == Contains("z.json:1: not valid JSON"));
    CHECK(import_error({"[]\0x", 4}) == Contains("NUL"));
    CHECK(import_error("{}") == "z.json:1: must be a list, not a table");
    CHECK(import_error(std::string(100'000, '[')) == Contains("nested more than 16 deep"));
}

TEST_CASE("importing needs the base file") {
    const ScratchFolder folder;
    CHECK(folder.error_of([&] { return import_pools(folder.path()); }) ==
          "default.json: cannot be read: No such file or directory");
}

}  // namespace
}  // namespace numberhub::server
