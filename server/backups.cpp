#include "server/backups.hpp"

#include <fmt/core.h>

#include "server/progress.hpp"
#include "storage/backup.hpp"
#include "storage/file.hpp"
#include "storage/sqlite_journal.hpp"
#include "zone/environment.hpp"
#include "zone/replay.hpp"

namespace numberhub::server {
namespace {

namespace fs = std::filesystem;

/// A journal that shows how much of it has been read.
class ShownJournal final : public storage::Journal {
public:
    ShownJournal(storage::Journal& journal, std::string_view work)
        : journal_(journal), work_(work), zones_(journal.zones()) {}

    void start_over(std::string_view work) {
        work_ = work;
        current_.clear();
        begun_ = 0;
    }

    std::vector<std::string> zones() override { return zones_; }

    void replay(std::string_view zone,
                const std::function<void(std::string_view)>& visit) override {
        if (zone != current_ && storage::is_zone(zone)) {
            current_ = zone;
            progress_.begin(fmt::format("{} zone {} of {}", work_, ++begun_, zones_.size()));
        }
        journal_.replay(zone, [&](std::string_view row) {
            progress_.add_bytes(row.size());
            visit(row);
        });
    }

    void commit(std::span<const storage::Append> rows) override { journal_.commit(rows); }

private:
    storage::Journal& journal_;
    std::string_view work_;
    std::vector<std::string> zones_;
    std::string current_;
    std::size_t begun_ = 0;
    Progress progress_;
};

/// `file` is replaced only by a backup that has been read back whole.
std::string save(const fs::path& file, const std::function<void(const storage::Sink&)>& produce) {
    if (fs::exists(file) && !fs::is_regular_file(file)) {
        throw std::runtime_error(fmt::format("{} is not a regular file", file.string()));
    }
    std::uint64_t size = 0;
    Progress progress;
    progress.begin("backing up");
    storage::replace_file(file, [&](const storage::File& draft, const fs::path& draft_path) {
        produce([&](std::string_view piece) {
            draft.write(size, piece);
            size += piece.size();
            progress.add_bytes(piece.size());
        });
        (void)storage::open_backup(draft_path);
    });
    return fmt::format("wrote {} bytes to {}\n", size, file.string());
}

std::string verify(storage::Journal& stored, const fs::path& path) {
    ShownJournal journal(stored, "verifying");
    std::string report;
    for (const auto& name : journal.zones()) {
        const auto state = zone::replay(journal, name, zone::time_since_1970(), 0).state;
        if (state.exists()) {
            report +=
                fmt::format("zone {}: seq {}, {} held\n", name, state.seq, state.numbers->held());
        }
    }
    return report + fmt::format("{} is whole\n", path.string());
}

}  // namespace

std::string back_up_server(const Configuration& configuration, const Trust& trust,
                           const fs::path& file) {
    return save(file, [&](const auto& sink) { download_backup(configuration.http, trust, sink); });
}

std::string back_up_folder(const fs::path& folder, const fs::path& file) {
    const auto journal = storage::open_existing_sqlite_journal(folder);
    return save(file, [&](const auto& sink) { storage::write_backup(*journal, sink); });
}

std::string verify_backup(const fs::path& file) {
    return verify(*storage::open_backup(file), file);
}

std::string verify_folder(const fs::path& folder) {
    return verify(*storage::open_existing_sqlite_journal(folder), folder);
}

std::string init_store(const Configuration& configuration) {
    const std::string& url = configuration.cluster.url;
    const auto identity = url.empty() ? storage::create_sqlite_journal(configuration.data)
                                      : storage::create_postgres_journal(url);
    return fmt::format("made the empty store {} in {}\n", identity,
                       url.empty() ? configuration.data.string() : "the database");
}

std::string restore(const fs::path& file, const Arguments& target, zone::Gaps gaps) {
    const auto stored = storage::open_backup(file);
    ShownJournal backup(*stored, "restoring: checking");
    const bool has_own_gaps = !gaps.sequences.empty();
    const zone::Restoration restoration{backup, std::move(gaps), zone::time_since_1970()};
    backup.start_over("restoring");
    const auto fill = [&](storage::Journal& journal) { restoration.write_to(journal); };
    if (target.postgres) {
        storage::restore_postgres_journal(*target.postgres, fill);
    } else {
        storage::restore_sqlite_journal(target.data.value_or(""), fill);
    }
    return fmt::format(
        "restored {} into {}\n"
        "Every lease has ended, and every seq and {}sequence has moved forward by {}.\n"
        "Every pool is suspended: resume it once its owners have claimed their numbers again.\n"
        "A process may trust the old store for as long as its lease after that has stopped, and\n"
        "then a cooldown must pass. The longest lease that the backup knows of is {} ms.\n",
        file.string(), target.data.value_or("the database"), has_own_gaps ? "other " : "",
        restoration.gap(), restoration.longest_ttl().count());
}

}  // namespace numberhub::server
