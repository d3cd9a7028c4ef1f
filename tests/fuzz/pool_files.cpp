// An input is default.json and then, after a separator, the pool file of one zone.

#include "server/configuration.hpp"
#include "server/pool_import.hpp"
#include "tests/fuzz/targets.hpp"
#include "tests/scratch_folder.hpp"

namespace numberhub::fuzz {
namespace {

bool run(std::string_view input) {
    static ScratchFolder folder;
    const auto files = parts_of(input);
    folder.write("default.json", files[0]);
    folder.write("z.1.json", files.size() > 1 ? files[1] : "[]");
    std::string imported;
    try {
        imported = server::import_pools(folder.path()).configuration;
    } catch (const std::runtime_error& error) {
        const std::string_view message = error.what();
        require(message.starts_with(folder.path() + "/"), "an error names its file");
        require(message.find_first_of("\r\n\x1B") == std::string_view::npos,
                "an error is one line of plain text");
        return false;
    }
    const auto loaded = server::load_configuration({.config = folder.write("out.toml", imported)});
    require(loaded.catalogue.zones.size() == 1 && loaded.catalogue.zones.contains("z.1"),
            "the configuration has the zones of the folder");
    return true;
}

std::vector<std::string> seeds() {
    const std::string base = R"([{"Name":"a","Start":0,"Max":99,"Selector":"specific"},
        {"Name":"b.c","Start":100,"Max":65535,"Selector":"random"}])";
    return {
        base,
        base + std::string{separator} + R"([{"Name":"a","Start":0,"Max":9,"Selector":"random"},
            {"Name":"d","Start":10,"Max":2e1,"Selector":"specific"}])",
        "\xEF\xBB\xBF// Pools\r\n"
        R"([{"Name":"\u0061","Start":1.0,"Max":2,"Selector":"random","Note":null,},/**/])",
    };
}

}  // namespace

const Target pool_files{"pool_files", run, seeds};

}  // namespace numberhub::fuzz
