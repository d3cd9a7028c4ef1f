#include "server/pool_import.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "server/setting_files.hpp"
#include "zone/layout_reader.hpp"
#include "zone/setting_reader.hpp"

namespace numberhub::server {
namespace {

namespace fs = std::filesystem;
using zone::Setting;
using zone::SettingReader;

constexpr std::string_view base_name = "default";
/// The game's numbers are 0 to this.
constexpr std::int64_t last_number = 65535;
constexpr std::array<std::string_view, 2> selectors{"random", "specific"};

struct Pool {
    std::string name;
    std::int64_t first = 0;
    std::int64_t last = 0;
    std::string_view selector;
    std::uint32_t line = 0;
};

Pool read_pool(const SettingReader& entry) {
    const auto fields = entry.entries({"Name", "Start", "Max", "Selector"});
    const auto field = [&](std::string_view key) {
        const auto found = std::ranges::find(fields, key, &SettingReader::key);
        if (found == fields.end()) {
            entry.fail(fmt::format("this pool has no {}", key));
        }
        return *found;
    };
    return {.name = field("Name").text(),
            .first = static_cast<std::int64_t>(field("Start").integer(0, last_number)),
            .last = static_cast<std::int64_t>(field("Max").integer(0, last_number)),
            .selector = selectors.at(field("Selector").choice<std::size_t>(selectors)),
            .line = entry.line()};
}

std::vector<Pool> read_pools(const fs::path& file) {
    const Setting document = read_json_file(file);
    std::vector<Pool> pools;
    std::set<std::string> names;
    for (const auto& entry : SettingReader(document).items()) {
        pools.push_back(read_pool(entry));
        if (!names.insert(pools.back().name).second) {
            entry.fail(fmt::format("pool {} is given twice", zone::in_quotes(pools.back().name)));
        }
    }
    return pools;
}

/// Throws unless `own`, merged over `base`, is a layout. Only `own` has lines in the file at hand.
void check_merged(const std::vector<Pool>& base, const std::vector<Pool>& own) {
    const auto table_of = [](const std::vector<Pool>& pools, bool with_lines) {
        Setting::Table tables;
        for (const Pool& pool : pools) {
            const std::uint32_t line = with_lines ? pool.line : 0;
            const Setting range{Setting::List{{pool.first}, {pool.last}}};
            const Setting::Table fields{{"ranges", {Setting::List{range}, line}}};
            tables.emplace_back(pool.name, Setting{fields, line});
        }
        return Setting::Table{{"min", {std::int64_t{0}}}, {"pools", {std::move(tables)}}};
    };
    auto zone_table = table_of(own, true);
    zone_table.emplace_back("template", Setting{std::string(base_name)});
    (void)zone::read_zone({zone_table}, {{std::string(base_name), {table_of(base, false)}}});
}

/// In TOML, a bare dot would start a table.
std::string as_key(const std::string& name) {
    return name.find('.') == std::string::npos ? name : '"' + name + '"';
}

std::string write_pools(const std::vector<Pool>& pools) {
    std::string text;
    for (const Pool& pool : pools) {
        text += fmt::format("pools.{} = {{ ranges = [[{}, {}]], selector = \"{}\"{} }}\n",
                            as_key(pool.name), pool.first, pool.last, pool.selector,
                            pool.selector == "random" ? ", fallback = \"generic\"" : "");
    }
    return text;
}

/// The pool files by zone. Adds all else to `skipped`.
std::map<std::string, fs::path> find_files(const fs::path& folder, std::vector<fs::path>& skipped) {
    std::error_code error;
    const fs::directory_iterator entries(folder, error);
    if (error) {
        throw std::runtime_error(
            fmt::format("{}: cannot be read as a folder: {}", folder.string(), error.message()));
    }
    std::map<std::string, fs::path> files;
    for (const fs::path& path : entries) {
        const auto name = path.stem().string();
        if (path.extension() != ".json" || name.starts_with('.')) {
            skipped.push_back(path);
        } else if (zone::is_name(name)) {
            files.emplace(name, path);
        } else {
            throw std::runtime_error(fmt::format("{}: it names a zone, so its name must be {}",
                                                 path.string(), zone::name_rule));
        }
    }
    std::ranges::sort(skipped);
    return files;
}

std::vector<Pool> import_file(const fs::path& file, const std::vector<Pool>& base) {
    return naming_file(file, [&] {
        auto pools = read_pools(file);
        check_merged(base, pools);
        return pools;
    });
}

}  // namespace

ImportedPools import_pools(const fs::path& folder) {
    ImportedPools imported;
    const auto files = find_files(folder, imported.skipped);
    const auto base = import_file(folder / fmt::format("{}.json", base_name), {});
    imported.configuration = fmt::format("[templates.{}]\nmin = 0\nmax = {}\n{}", base_name,
                                         last_number, write_pools(base));
    for (const auto& [name, file] : files) {
        if (name != base_name) {
            imported.configuration +=
                fmt::format("\n[zones.{}]\ntemplate = \"{}\"\n{}", as_key(name), base_name,
                            write_pools(import_file(file, base)));
        }
    }
    return imported;
}

}  // namespace numberhub::server
