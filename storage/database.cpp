#include "storage/database.hpp"

#include <fmt/format.h>
#include <sqlite3.h>

#include <algorithm>
#include <system_error>
#include <utility>
#include <vector>

#include "storage/data_folder.hpp"
#include "storage/journal.hpp"

namespace numberhub::storage {

Database::Database(std::filesystem::path file) : file_(std::move(file)) {
    sqlite3* connection = nullptr;
    const int status = sqlite3_open_v2(
        file_.c_str(), &connection, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, reads_.vfs_name());
    connection_.reset(connection);
    check(status);
    checkpoint_on_close(false);
    // This replaces SQLite's own checkpoints, which hide their failures.
    sqlite3_wal_hook(
        connection,
        [](void* logged_pages, sqlite3*, const char*, int pages) {
            *static_cast<std::size_t*>(logged_pages) = static_cast<std::size_t>(pages);
            return SQLITE_OK;
        },
        &logged_pages_);
}

void Database::execute(const char* sql) {
    check(sqlite3_exec(connection_.get(), sql, nullptr, nullptr, nullptr));
}

void Database::check_structure() {
    Statement query(*this, "PRAGMA quick_check(1)");
    query.step();
    // The last line is the finding; any before it only name the database.
    const auto report = query.bytes(0);
    const auto finding = report.substr(report.rfind('\n') + 1);
    // A lack of memory comes as a finding too: "unable to get the page" or "failed to get page".
    if (finding.find(" to get ") != std::string_view::npos) {
        throw StorageError(fmt::format("cannot read {}: {}", file_.string(), finding));
    }
    if (finding != "ok") {
        throw_damage(file_.parent_path(), fmt::format("SQLite's check says: {}", finding));
    }
}

void Database::rewrite_log(std::size_t least_bytes) {
    const auto require = [this](int status) {
        check_reads();
        if (status != SQLITE_OK) {
            throw StorageError(fmt::format("cannot rewrite the log of {}: {}", file_.string(),
                                           sqlite3_errstr(status)));
        }
    };
    sqlite3_file* log = nullptr;
    require(sqlite3_file_control(connection_.get(), "main", SQLITE_FCNTL_JOURNAL_POINTER, &log));
    if (log->pMethods == nullptr) {
        throw StorageError(fmt::format("SQLite cannot keep a log beside {}", file_.string()));
    }
    sqlite3_int64 size = 0;
    require(log->pMethods->xFileSize(log, &size));
    std::vector<char> buffer(std::size_t{64} * 1024);
    for (sqlite3_int64 offset = 0; offset < size; offset += std::ssize(buffer)) {
        const auto count =
            static_cast<int>(std::min<sqlite3_int64>(size - offset, std::ssize(buffer)));
        require(log->pMethods->xRead(log, buffer.data(), count, offset));
        require(log->pMethods->xWrite(log, buffer.data(), count, offset));
    }
    std::ranges::fill(buffer, 0);
    const auto count = static_cast<int>(buffer.size());
    while (static_cast<std::size_t>(size) < least_bytes &&
           log->pMethods->xWrite(log, buffer.data(), count, size) == SQLITE_OK) {
        size += count;
    }
    require(log->pMethods->xSync(log, SQLITE_SYNC_FULL));
}

void Database::checkpoint() {
    check(sqlite3_wal_checkpoint_v2(connection_.get(), "main", SQLITE_CHECKPOINT_RESTART, nullptr,
                                    nullptr));
    logged_pages_ = 0;
}

void Database::checkpoint_on_close(bool wanted) noexcept {
    sqlite3_db_config(connection_.get(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, wanted ? 0 : 1, nullptr);
}

void Database::Close::operator()(sqlite3* connection) const {
    sqlite3_close(connection);
}

void Database::check_reads() const {
    if (reads_.failure() != 0) {
        throw StorageError(fmt::format("cannot read {} or its log: {}", file_.string(),
                                       std::generic_category().message(reads_.failure())));
    }
}

void Database::check(int status) const {
    check_reads();
    if (status == SQLITE_OK) {
        return;
    }
    std::string cause = sqlite3_errmsg(connection_.get());
    // The statements are fixed, so one that makes no sense to SQLite means an altered schema.
    if (status == SQLITE_CORRUPT || status == SQLITE_NOTADB || status == SQLITE_ERROR ||
        status == SQLITE_CONSTRAINT) {
        throw_damage(file_.parent_path(),
                     fmt::format("SQLite says of {}: {}", file_.filename().string(), cause));
    }
    const int system_error = sqlite3_system_errno(connection_.get());
    if ((status == SQLITE_IOERR || status == SQLITE_CANTOPEN) && system_error != 0) {
        cause += fmt::format(" ({})", std::generic_category().message(system_error));
    }
    throw StorageError(fmt::format("cannot use {}: {}", file_.string(), cause));
}

Statement::Statement(Database& database, const char* sql) : database_(database) {
    sqlite3_stmt* statement = nullptr;
    database_.check(sqlite3_prepare_v2(database_.connection_.get(), sql, -1, &statement, nullptr));
    statement_.reset(statement);
}

void Statement::bind(int parameter, std::int64_t value) {
    database_.check(sqlite3_bind_int64(statement_.get(), parameter, value));
}

void Statement::bind(int parameter, std::string_view bytes) {
    database_.check(sqlite3_bind_blob64(statement_.get(), parameter, bytes.data(), bytes.size(),
                                        SQLITE_STATIC));
}

bool Statement::step() {
    if (sqlite3_step(statement_.get()) == SQLITE_ROW) {
        database_.check_reads();
        return true;
    }
    // Resetting reports the step's failure, if there was one.
    reset();
    return false;
}

void Statement::reset() {
    database_.check(sqlite3_reset(statement_.get()));
}

std::int64_t Statement::integer(int column) const {
    return sqlite3_column_int64(statement_.get(), column);
}

std::string_view Statement::bytes(int column) const {
    const auto* data = static_cast<const char*>(sqlite3_column_blob(statement_.get(), column));
    // An empty value is null too. Taken for one, this would fail its row's checksum.
    if (data == nullptr && sqlite3_errcode(database_.connection_.get()) == SQLITE_NOMEM) {
        database_.check(SQLITE_NOMEM);
    }
    return {data, static_cast<std::size_t>(sqlite3_column_bytes(statement_.get(), column))};
}

void Statement::Finalize::operator()(sqlite3_stmt* statement) const {
    sqlite3_finalize(statement);
}

}  // namespace numberhub::storage
