#include "storage/sqlite_journal.hpp"

#include <fmt/format.h>
#include <xxhash.h>

#include <array>
#include <atomic>
#include <mutex>
#include <optional>

#include "storage/data_folder.hpp"
#include "storage/database.hpp"
#include "storage/new_store.hpp"
#include "storage/row_index.hpp"

namespace numberhub::storage {
namespace {

constexpr std::int64_t format_version = 2;

/// A commit writes whole pages, and pays for each with two system calls.
constexpr std::size_t page_bytes = 8192;

/// How much is replayed, or deleted beyond a commit's own share, while other commits wait.
constexpr std::size_t step_rows = 256;
constexpr std::size_t step_bytes = std::size_t{512} * 1024;

constexpr std::int64_t begins_snapshot_flag = 1;
constexpr std::int64_t ends_snapshot_flag = 2;

/// A stored row. All zones share one run of ids, so a commit writes only to the table's end.
struct Row {
    std::int64_t id;
    std::string_view zone;
    std::int64_t flags;
    /// In the last row of a commit, the RowIndex's tally after that commit. Otherwise 0.
    std::int64_t tally;
    std::string_view bytes;

    [[nodiscard]] std::int64_t checksum() const {
        // Spelled out in bytes, so that files can move between machines of either byte order.
        std::array<XXH64_canonical_t, 4> fields{};
        XXH64_canonicalFromHash(&fields[0], static_cast<std::uint64_t>(id));
        XXH64_canonicalFromHash(&fields[1], static_cast<std::uint64_t>(flags));
        XXH64_canonicalFromHash(&fields[2], static_cast<std::uint64_t>(tally));
        XXH64_canonicalFromHash(&fields[3], XXH3_64bits(bytes.data(), bytes.size()));
        const auto seed = XXH3_64bits(zone.data(), zone.size());
        return static_cast<std::int64_t>(XXH3_64bits_withSeed(fields.data(), sizeof fields, seed));
    }
};

std::int64_t stored_version(Database& database) {
    Statement query(database, "PRAGMA user_version");
    query.step();
    return query.integer(0);
}

/// Sets the connection up, and makes the table in a new database.
Database& set_up(Database& database, const DataFolder& folder) {
    database.execute(
        "PRAGMA locking_mode = EXCLUSIVE; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;"
        "PRAGMA secure_delete = OFF; PRAGMA temp_store = MEMORY; PRAGMA cell_size_check = ON;"
        "PRAGMA cache_size = -256; PRAGMA journal_size_limit = 16777216");
    database.execute(fmt::format("PRAGMA page_size = {}", page_bytes).c_str());
    const auto version = stored_version(database);
    if (version > format_version) {
        throw StorageError(fmt::format(
            "the data in {} has format version {}, and this numberhub reads up to version {}. Run "
            "a newer numberhub, or restore the folder from a backup made by this one",
            folder.path().string(), version, format_version));
    }
    if (version < 1 && folder.mark() > 0) {
        throw_damage(folder.path(), "the database has lost its contents or its format version");
    }
    database.execute("PRAGMA journal_mode = WAL");
    if (version < 1) {
        database.execute(
            "BEGIN; CREATE TABLE journal(id INTEGER PRIMARY KEY, zone BLOB, flags INTEGER,"
            " tally INTEGER, checksum INTEGER, bytes BLOB); PRAGMA user_version = 1; COMMIT");
    }
    return database;
}

/// Brings the database to the current format, and returns its identity.
std::string upgrade(Database& database, const DataFolder& folder) {
    if (stored_version(database) < 2) {
        const auto script = fmt::format(
            "BEGIN; CREATE TABLE store(identity TEXT); INSERT INTO store VALUES ('{}');"
            " PRAGMA user_version = 2; COMMIT",
            fresh_identity());
        database.execute(script.c_str());
        // The new table's page gets its room now, so that a later start needs none.
        database.checkpoint();
    }
    Statement query(database, "SELECT identity FROM store");
    if (!query.step() || query.bytes(0).empty()) {
        throw_damage(folder.path(), "the store has lost its identity");
    }
    return std::string{query.bytes(0)};
}

/// The rows in an open, checked database. Once a method has thrown, it must not be used again.
class Table {
public:
    Table(DataFolder& folder, std::size_t log_bytes)
        : folder_(folder),
          log_bytes_(log_bytes),
          database_(folder.prepare_database()),
          begin_(set_up(database_, folder), "BEGIN"),
          commit_(database_, "COMMIT"),
          insert_(database_, "INSERT INTO journal VALUES (?, ?, ?, ?, ?, ?)"),
          delete_(database_, "DELETE FROM journal WHERE id = ?"),
          select_(database_, "SELECT * FROM journal WHERE id = ?") {
        database_.check_structure();
        load_index();
        // After a crash or a failed sync, the log may end in a commit that can be read but is not
        // on disk. Syncing again would prove nothing: Linux takes such pages for clean.
        database_.rewrite_log(log_bytes);
        folder_.sync();
        database_.checkpoint();
        folder_.set_mark(index_.last_id());
    }

    [[nodiscard]] const RowIndex& index() const { return index_; }
    [[nodiscard]] std::string upgrade() { return storage::upgrade(database_, folder_); }

    /// Reads one step's worth from the start of `entries`.
    [[nodiscard]] std::vector<std::string> read(std::span<const RowIndex::Entry> entries) {
        std::vector<std::string> rows;
        std::size_t bytes = 0;
        begin_.step();
        for (const auto& entry : entries) {
            select_.bind(1, entry.id);
            if (!select_.step() || select_.integer(0) != entry.id) {
                throw_damage(folder_.path(), fmt::format("row {} is missing", entry.id));
            }
            rows.emplace_back(checked_row(select_).bytes);
            select_.reset();
            bytes += entry.size;
            if (rows.size() >= step_rows || bytes >= step_bytes) {
                break;
            }
        }
        commit_.step();
        return rows;
    }

    void append(std::span<const Append> rows, bool may_delete) {
        if (database_.logged_pages() * page_bytes >= log_bytes_) {
            database_.checkpoint();
        }
        auto id = index_.last_id();
        std::size_t bytes = 0;
        for (const auto& row : rows) {
            index_.add(row.zone, {index_.last_id() + 1, row.bytes.size()}, row.begins_snapshot,
                       row.ends_snapshot);
            bytes += row.bytes.size();
        }
        // Taking more than is added keeps the disk flat at any rate of writing.
        const auto obsolete = index_.take_obsolete(may_delete ? step_rows + 2 * rows.size() : 0,
                                                   step_bytes + 2 * bytes);

        begin_.step();
        for (const auto& row : rows) {
            const auto flags = (row.begins_snapshot ? begins_snapshot_flag : 0) |
                               (row.ends_snapshot ? ends_snapshot_flag : 0);
            ++id;
            insert({id, row.zone, flags, id == index_.last_id() ? index_.tally() : 0, row.bytes});
        }
        for (const auto old_id : obsolete) {
            delete_.bind(1, old_id);
            delete_.step();
        }
        commit_.step();
        folder_.set_mark(id);
    }

    void checkpoint_on_close() noexcept { database_.checkpoint_on_close(true); }

private:
    void insert(const Row& row) {
        insert_.bind(1, row.id);
        insert_.bind(2, row.zone);
        insert_.bind(3, row.flags);
        insert_.bind(4, row.tally);
        insert_.bind(5, row.checksum());
        insert_.bind(6, row.bytes);
        insert_.step();
    }

    [[nodiscard]] Row checked_row(const Statement& query) const {
        const Row row{query.integer(0), query.bytes(1), query.integer(2), query.integer(3),
                      query.bytes(5)};
        if (row.checksum() != query.integer(4)) {
            throw_damage(folder_.path(), fmt::format("row {} fails its checksum", row.id));
        }
        return row;
    }

    void load_index() {
        Statement scan(database_, "SELECT * FROM journal ORDER BY id");
        std::int64_t tally = 0;
        while (scan.step()) {
            const auto row = checked_row(scan);
            if (row.id <= index_.last_id()) {
                throw_damage(folder_.path(), fmt::format("row {} is out of order", row.id));
            }
            index_.add(row.zone, {row.id, row.bytes.size()},
                       (row.flags & begins_snapshot_flag) != 0,
                       (row.flags & ends_snapshot_flag) != 0);
            tally = row.tally;
        }
        if (index_.last_id() < folder_.mark()) {
            throw_damage(folder_.path(),
                         fmt::format("the journal ends at row {}, but row {} was committed",
                                     index_.last_id(), folder_.mark()));
        }
        if (tally != index_.tally()) {
            throw_damage(folder_.path(), "rows are missing from the journal");
        }
    }

    DataFolder& folder_;
    std::size_t log_bytes_;
    Database database_;
    Statement begin_;
    Statement commit_;
    Statement insert_;
    Statement delete_;
    Statement select_;
    RowIndex index_;
};

class SqliteJournal final : public Journal {
public:
    SqliteJournal(const std::filesystem::path& folder, Use use, std::size_t log_bytes)
        : log_bytes_(log_bytes),
          folder_(folder, use),
          table_(std::in_place, folder_, log_bytes),
          identity_(use == Use::inspect ? "" : table_->upgrade()) {}

    ~SqliteJournal() override {
        if (table_) {
            table_->checkpoint_on_close();
        }
    }

    std::string identity() override { return identity_; }

    std::vector<std::string> zones() override {
        return with_table([](Table& table) { return table.index().zones(); });
    }

    void replay(std::string_view zone,
                const std::function<void(std::string_view)>& visit) override {
        const Reading reading(readers_);
        const auto entries = with_table([&](Table& table) { return table.index().rows_of(zone); });
        for (std::span left(entries); !left.empty();) {
            const auto rows = with_table([&](Table& table) { return table.read(left); });
            left = left.subspan(rows.size());
            for (const auto& row : rows) {
                visit(row);
            }
        }
    }

    void commit(std::span<const Append> rows) override {
        if (!rows.empty()) {
            with_table([&](Table& table) { table.append(rows, readers_ == 0); });
        }
    }

    void end_restore() const { folder_.end_restore(); }

private:
    /// While one lives no row is deleted, as a snapshot may make obsolete those yet to be read.
    class Reading {
    public:
        explicit Reading(std::atomic<int>& readers) : readers_(readers) { ++readers_; }
        Reading(const Reading&) = delete;
        Reading& operator=(const Reading&) = delete;
        ~Reading() { --readers_; }

    private:
        std::atomic<int>& readers_;
    };

    /// Any failure closes the table, so that the next use starts from what the files hold.
    template <class Action>
    std::invoke_result_t<Action, Table&> with_table(Action action) {
        std::unique_lock next_in_line(turnstile_);
        const std::lock_guard lock(mutex_);
        next_in_line.unlock();
        try {
            return action(table_ ? *table_ : table_.emplace(folder_, log_bytes_));
        } catch (...) {
            table_.reset();
            throw;
        }
    }

    /// Held while waiting for `mutex_`, so that a busy writer cannot starve a replay.
    std::mutex turnstile_;
    std::mutex mutex_;
    std::atomic<int> readers_ = 0;
    std::size_t log_bytes_;
    DataFolder folder_;
    std::optional<Table> table_;
    std::string identity_;
};

}  // namespace

std::unique_ptr<Journal> open_sqlite_journal(const std::filesystem::path& folder,
                                             std::size_t log_bytes) {
    return std::make_unique<SqliteJournal>(folder, Use::serve, log_bytes);
}

std::unique_ptr<Journal> open_sqlite_journal(const std::filesystem::path& folder,
                                             IfEmpty if_empty) {
    return std::make_unique<SqliteJournal>(
        folder, if_empty == IfEmpty::create ? Use::serve : Use::serve_existing, default_log_bytes);
}

std::string create_sqlite_journal(const std::filesystem::path& folder) {
    return SqliteJournal(folder, Use::init, default_log_bytes).identity();
}

std::unique_ptr<Journal> open_existing_sqlite_journal(const std::filesystem::path& folder) {
    return std::make_unique<SqliteJournal>(folder, Use::inspect, default_log_bytes);
}

void restore_sqlite_journal(const std::filesystem::path& folder,
                            const std::function<void(Journal&)>& fill) {
    SqliteJournal journal(folder, Use::restore, default_log_bytes);
    fill(journal);
    journal.end_restore();
}

}  // namespace numberhub::storage
