#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string_view>

#include "storage/read_monitor.hpp"

struct sqlite3;
struct sqlite3_stmt;

namespace numberhub::storage {

/// One SQLite connection, for one thread at a time. Failures are thrown as StorageError or
/// DamageError. Closing it writes nothing, so it is safe after either. Once a read has failed, all
/// use of it is a StorageError, because what SQLite says from then on proves nothing of the files.
class Database {
public:
    explicit Database(std::filesystem::path file);
    Database(const Database&) = delete;
    Database& operator=(const Database&) = delete;

    void execute(const char* sql);

    /// Finds damage that spares today's rows but would let a later write destroy them.
    void check_structure();

    /// Writes the log over itself, pads it to `least_bytes` as far as there is room, and syncs it.
    /// A commit that makes the file grow takes twice as long to sync as one that overwrites.
    void rewrite_log(std::size_t least_bytes);

    /// Pages written to the log since the last checkpoint.
    [[nodiscard]] std::size_t logged_pages() const { return logged_pages_; }

    /// Copies the log into the database. The next commit overwrites the log from its start.
    void checkpoint();

    /// Makes closing copy the log into the database and delete it.
    void checkpoint_on_close(bool wanted) noexcept;

private:
    friend class Statement;

    struct Close {
        void operator()(sqlite3* connection) const;
    };

    void check(int status) const;
    void check_reads() const;

    std::filesystem::path file_;
    ReadMonitor reads_;
    std::unique_ptr<sqlite3, Close> connection_;
    std::size_t logged_pages_ = 0;
};

/// A prepared statement. Parameters count from 1 and columns from 0, as in SQLite.
class Statement {
public:
    Statement(Database& database, const char* sql);

    void bind(int parameter, std::int64_t value);
    /// `bytes` must outlive the run of the statement.
    void bind(int parameter, std::string_view bytes);

    /// Moves to the next row. If there is none, returns false and is ready to run again.
    bool step();
    /// Gives up the remaining rows.
    void reset();

    [[nodiscard]] std::int64_t integer(int column) const;
    /// Valid until the next step or reset.
    [[nodiscard]] std::string_view bytes(int column) const;

private:
    struct Finalize {
        void operator()(sqlite3_stmt* statement) const;
    };

    Database& database_;
    std::unique_ptr<sqlite3_stmt, Finalize> statement_;
};

}  // namespace numberhub::storage
