#include <sqlite3.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <optional>
#include <utility>

#include "storage/backup.hpp"
#include "tests/storage/fixture.hpp"

namespace numberhub::storage::test {
namespace {

/// Makes one of this thread's calls fail.
class Fault {
public:
    void set(int call) { calls_before_ = call; }
    [[nodiscard]] bool strikes() { return calls_before_ >= 0 && calls_before_-- == 0; }
    /// Returns whether it has struck.
    bool end() { return std::exchange(calls_before_, -1) < 0; }

private:
    int calls_before_ = -1;
};

thread_local Fault failed_read;
thread_local Fault failed_allocation;

/// While it lives, SQLite's allocations are subject to `failed_allocation`.
class FaultyMemory {
public:
    FaultyMemory() {
        sqlite3_shutdown();
        sqlite3_config(SQLITE_CONFIG_GETMALLOC, &real);
        sqlite3_mem_methods faulty = real;
        faulty.xMalloc = [](int size) {
            return failed_allocation.strikes() ? nullptr : real.xMalloc(size);
        };
        faulty.xRealloc = [](void* block, int size) {
            return failed_allocation.strikes() ? nullptr : real.xRealloc(block, size);
        };
        sqlite3_config(SQLITE_CONFIG_MALLOC, &faulty);
    }
    FaultyMemory(const FaultyMemory&) = delete;
    FaultyMemory& operator=(const FaultyMemory&) = delete;
    ~FaultyMemory() {
        sqlite3_shutdown();
        sqlite3_config(SQLITE_CONFIG_MALLOC, &real);
    }

private:
    static inline sqlite3_mem_methods real{};
};

/// An intact folder. It is larger than SQLite's cache, so replaying reads the disk again.
struct Intact {
    explicit Intact(bool is_left_by_crash) {
        history.write(*open_journal(folder.path), 20);
        auto journal = open_journal(folder.path);
        const std::vector<Append> large(10, {"large", std::string(30'000, 'x')});
        commit(*journal, large);
        history.stored(large);
        history.write(*journal, 6);
        if (!is_left_by_crash) {
            journal.reset();
        }
        files = read_files(folder.path);
    }

    TemporaryFolder folder;
    History history{1, 10'000};
    Files files;
};

/// Opens and replays the folder once for each call that the fault can strike. Gives `check` the
/// message of each failure, or nothing if there was none.
template <typename Check>
void fail_each_call(Fault& fault, const Check& check) {
    for (const bool is_left_by_crash : {false, true}) {
        const Intact intact(is_left_by_crash);
        int call = 0;
        for (bool has_struck = true; has_struck; ++call) {
            INFO("left by a crash: ", is_left_by_crash, ", call ", call);
            write_files(intact.folder.path, intact.files);
            std::unique_ptr<Journal> journal;
            std::optional<std::string> failure;
            fault.set(call);
            try {
                journal = open_journal(intact.folder.path);
                CHECK((contents(*journal) == intact.history.expected));
            } catch (const DamageError& error) {
                FAIL_CHECK(std::string(error.what()));
            } catch (const StorageError& error) {
                failure = error.what();
            }
            has_struck = fault.end();
            if (has_struck) {
                check(failure);
            }
            if (!journal) {
                journal = open_journal(intact.folder.path);
            }
            REQUIRE((contents(*journal) == intact.history.expected));
        }
        CHECK(call > 100);
    }
}

TEST_CASE("each failed read of an intact folder is an I/O error, and loses nothing") {
    fail_each_call(failed_read, [](const std::optional<std::string>& failure) {
        CHECK(doctest::String(failure.value_or("no error").c_str()) ==
              doctest::Contains("Input/output error"));
    });
}

TEST_CASE("a read that fails for lack of memory is not damage, and loses nothing") {
    const FaultyMemory memory;
    int failures = 0;
    fail_each_call(failed_allocation, [&](const auto& failure) { failures += failure ? 1 : 0; });
    CHECK(failures > 100);
}

TEST_CASE("each failed read of a commit is an I/O error, and loses nothing") {
    const Intact intact(true);
    // The first makes a checkpoint due, and the second has old rows deleted.
    const std::vector<std::vector<Append>> commits{{{"filler", std::string(200'000, 'y')}},
                                                   {whole_snapshot("large", "small")}};
    int call = 0;
    for (bool has_struck = true; has_struck; ++call) {
        INFO("call ", call);
        write_files(intact.folder.path, intact.files);
        const auto journal = open_journal(intact.folder.path);
        History history = intact.history;
        failed_read.set(call);
        try {
            for (const auto& rows : commits) {
                commit(*journal, rows);
                history.stored(rows);
            }
        } catch (const StorageError& error) {
            CHECK(dynamic_cast<const DamageError*>(&error) == nullptr);
            CHECK(doctest::String(error.what()) == doctest::Contains("Input/output error"));
        }
        has_struck = failed_read.end();
        REQUIRE((contents(*journal) == history.expected));
    }
    CHECK(call > 20);
}

TEST_CASE("each failed read of an intact backup is an I/O error") {
    const TemporaryFolder folder;
    const auto journal = open_journal(folder.path);
    History history(1, 1000);
    history.write(*journal, 10);
    const auto file = folder.path / "backup";
    write_backup(*journal, [&](std::string_view piece) {
        std::ofstream(file, std::ios::binary | std::ios::app) << piece;
    });
    int call = 0;
    for (bool has_struck = true; has_struck; ++call) {
        std::string outcome;
        failed_read.set(call);
        try {
            outcome = contents(*open_backup(file)) == history.expected ? "whole" : "altered";
        } catch (const StorageError& error) {
            CHECK(dynamic_cast<const DamageError*>(&error) == nullptr);
            outcome = error.what();
        }
        has_struck = failed_read.end();
        CHECK(doctest::String(outcome.c_str()) ==
              doctest::Contains(has_struck ? "Input/output error" : "whole"));
    }
    CHECK(call > 20);
}

}  // namespace
}  // namespace numberhub::storage::test

// These stand in for the C library's, for SQLite too. FaultyDisk cannot give this fault, because it
// is SQLite's own file layer that takes EIO for corruption.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" ssize_t pread64(int descriptor, void* bytes, std::size_t count, off64_t offset) {
    if (numberhub::storage::test::failed_read.strikes()) {
        errno = EIO;
        return -1;
    }
    return syscall(SYS_pread64, descriptor, bytes, count, offset);
}

extern "C" ssize_t pread(int descriptor, void* bytes, std::size_t count, off_t offset) {
    return pread64(descriptor, bytes, count, offset);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
