#include "tests/storage/faulty_disk.hpp"

namespace numberhub::storage::test {
namespace {

/// What opening the files gives: their contents, or the message of the refusal.
struct Opened {
    std::optional<Contents> contents;
    std::string refusal;
};

Opened open_copy(const Files& files) {
    const TemporaryFolder folder;
    write_files(folder.path, files);
    try {
        return {contents(*open_journal(folder.path)), ""};
    } catch (const StorageError& error) {
        return {std::nullopt, error.what()};
    }
}

/// A journal with rows in both the database and the log.
struct Sample {
    Sample() {
        const TemporaryFolder folder;
        history.write(*open_journal(folder.path), 40);
        auto journal = open_journal(folder.path);
        history.write(*journal, 6);
        crashed = read_files(folder.path);
        journal.reset();
        closed = read_files(folder.path);
    }

    /// Returns whether the files were refused.
    [[nodiscard]] bool check_whole_or_refused(const Files& files) const {
        const auto opened = open_copy(files);
        INFO(opened.refusal);
        if (opened.contents) {
            REQUIRE((*opened.contents == history.expected));
        } else {
            REQUIRE(opened.refusal.find("from a backup") != std::string::npos);
        }
        return !opened.contents;
    }

    [[nodiscard]] Files after_sql(const char* sql) const {
        const TemporaryFolder folder;
        write_files(folder.path, closed);
        sqlite3* database = nullptr;
        sqlite3_open((folder.path / "journal.db").c_str(), &database);
        REQUIRE(sqlite3_exec(database, sql, nullptr, nullptr, nullptr) == SQLITE_OK);
        sqlite3_close(database);
        return read_files(folder.path);
    }

    History history{1, 10'000};
    Files crashed;
    Files closed;
};

/// Every byte of a file's header, then a sample of the rest that favours the heads of pages.
std::vector<std::size_t> offsets_to_damage(std::size_t size, std::mt19937& random) {
    std::vector<std::size_t> offsets;
    for (std::size_t offset = 0; offset < size; offset += offset < 112 ? 1 : 1 + random() % 1500) {
        offsets.push_back(offset);
    }
    for (std::size_t page = 8192; page + 16 < size; page += 8192) {
        offsets.push_back(page + random() % 16);
    }
    return offsets;
}

TEST_CASE("a flipped bit or a truncation in any file gives the whole data or a refusal") {
    const Sample sample;
    const FaultyDisk disk_without_syncs;
    std::mt19937 random(7);
    for (const auto& files : {sample.crashed, sample.closed}) {
        CHECK_FALSE(sample.check_whole_or_refused(files));
        for (const auto& file : files) {
            int refusals = 0;
            for (const auto offset : offsets_to_damage(file.second.size(), random)) {
                INFO(file.first, " at ", offset);
                auto damaged = files;
                auto& bytes = damaged[file.first];
                bytes[offset] = static_cast<char>(bytes[offset] ^ (1 << random() % 8));
                refusals += sample.check_whole_or_refused(damaged) ? 1 : 0;
                bytes.resize(offset);
                refusals += sample.check_whole_or_refused(damaged) ? 1 : 0;
            }
            CHECK(refusals > 0);
        }
    }
}

TEST_CASE("losing or emptying any of the files, short of losing all, is refused") {
    const Sample sample;
    REQUIRE(sample.crashed.size() == 3);
    for (unsigned chosen = 1; chosen < 8; ++chosen) {
        Files lost;
        Files emptied;
        unsigned bit = 1;
        for (const auto& [name, bytes] : sample.crashed) {
            emptied[name] = "";
            if ((chosen & bit) == 0) {
                lost[name] = emptied[name] = bytes;
            }
            bit *= 2;
        }
        CHECK(sample.check_whole_or_refused(emptied));
        CHECK((lost.empty() || sample.check_whole_or_refused(lost)));
    }
}

TEST_CASE("a refusal leaves the files as they were") {
    const Sample sample;
    auto files = sample.crashed;
    files["journal.db-wal"][1000] ^= 1;
    const TemporaryFolder folder;
    write_files(folder.path, files);
    CHECK_THROWS_WITH_AS((void)open_journal(folder.path), doctest::Contains("ends at row"),
                         DamageError);
    CHECK((read_files(folder.path) == files));
}

TEST_CASE("an operator can waive a lost mark") {
    const Sample sample;
    auto files = sample.crashed;
    files["journal.mark"] = "accept\r\n";
    CHECK_FALSE(sample.check_whole_or_refused(files));
}

TEST_CASE("rows that are lost, moved or changed inside a sound database are refused") {
    const Sample sample;
    for (const char* sql : {
             "DELETE FROM journal WHERE id = (SELECT min(id) FROM journal)",
             "DELETE FROM journal WHERE id = (SELECT max(id) - 4 FROM journal)",
             "DELETE FROM journal WHERE id = (SELECT max(id) FROM journal)",
             "DELETE FROM journal WHERE zone = CAST('zone-1' AS BLOB)",
             "DELETE FROM journal",
             "DROP TABLE journal",
             "UPDATE journal SET id = id + 1000 WHERE id = (SELECT min(id) FROM journal)",
             "UPDATE journal SET zone = 'zone-9' WHERE zone = CAST('zone-1' AS BLOB)",
             "UPDATE journal SET flags = 3 WHERE flags = 0",
             "UPDATE journal SET bytes = 'x' WHERE id = (SELECT min(id) FROM journal)",
             "PRAGMA user_version = 0",
         }) {
        INFO(std::string(sql));
        CHECK(open_copy(sample.after_sql(sql)).refusal.find("damaged") != std::string::npos);
    }
}

TEST_CASE("a newer format is refused") {
    const auto opened = open_copy(Sample().after_sql("PRAGMA user_version = 3"));
    CHECK(opened.refusal.find("format version 3") != std::string::npos);
}

TEST_CASE("damage done while the journal is open is found by replay") {
    const TemporaryFolder folder;
    std::vector<Append> rows(10'000, {"large", std::string(1000, 'x')});
    rows.push_back({"z", "needle"});
    std::swap(rows.front(), rows.back());
    commit(*open_journal(folder.path), rows);
    const auto offset = read_files(folder.path)["journal.db"].find("needle");
    const auto journal = open_journal(folder.path);
    std::fstream(folder.path / "journal.db").seekp(static_cast<std::streamoff>(offset)) << "noodle";
    // The large zone pushes the sound page out of SQLite's cache.
    CHECK(replay(*journal, "large").size() == 10'000);
    CHECK_THROWS_AS(replay(*journal, "z"), DamageError);
}

/// A journal's life from its making, through a restart, on a disk that fails.
class Life {
public:
    /// Stops at the first failure, and returns whether there was one.
    bool run() {
        try {
            for (int restart = 0; restart < 2; ++restart) {
                journal.reset();
                journal = open_journal(folder.path);
                for (int i = 0; i < 8; ++i) {
                    doubtful_ = history.next_commit();
                    journal->commit(doubtful_);
                    history.stored(std::exchange(doubtful_, {}));
                }
                REQUIRE((contents(*journal) == history.expected));
            }
            return false;
        } catch (const StorageError& error) {
            INFO(std::string(error.what()));
            REQUIRE(dynamic_cast<const DamageError*>(&error) == nullptr);
            return true;
        }
    }

    /// Requires all that was acknowledged, and the failed commit whole or not at all.
    [[nodiscard]] History settled(const Contents& found) const {
        auto outcome = history;
        if (found != outcome.expected) {
            outcome.stored(doubtful_);
        }
        REQUIRE((found == outcome.expected));
        return outcome;
    }

    [[nodiscard]] Files after_power_cut(double survival) const {
        auto files = disk.after_power_cut(survival, static_cast<unsigned>(disk.calls));
        files["journal.mark"] = read_files(folder.path)["journal.mark"];
        return files;
    }

    TemporaryFolder folder;
    FaultyDisk disk;
    History history{3, 10'000};
    std::unique_ptr<Journal> journal;

private:
    std::vector<Append> doubtful_;
};

int calls_in_a_life() {
    Life life;
    REQUIRE_FALSE(life.run());
    REQUIRE(life.disk.calls > 100);
    return life.disk.calls;
}

TEST_CASE("after each call fails in turn, the journal resumes and what it shows is on disk") {
    const int calls = calls_in_a_life();
    for (int call = 0; call < calls; ++call) {
        INFO("call ", call);
        std::vector<std::pair<Files, Contents>> cuts;
        {
            Life life;
            life.disk.fail(call, 1);
            life.run();
            life.disk.fail(0, 0);
            if (!life.journal) {
                life.journal = open_journal(life.folder.path);
            }
            auto history = life.settled(contents(*life.journal));
            cuts.emplace_back(life.after_power_cut(0), history.expected);
            history.write(*life.journal, 3);
            cuts.emplace_back(life.after_power_cut(0), history.expected);
        }
        for (const auto& [files, expected] : cuts) {
            const auto opened = open_copy(files);
            INFO(opened.refusal);
            REQUIRE((opened.contents == expected));
        }
    }
}

TEST_CASE("a power cut at each call in turn loses nothing that was acknowledged") {
    const int calls = calls_in_a_life();
    for (int call = 0; call < calls; ++call) {
        Life life;
        life.disk.fail(call, FaultyDisk::forever);
        life.run();
        life.journal.reset();
        const auto cuts = {life.after_power_cut(0), life.after_power_cut(0.5),
                           life.after_power_cut(1)};
        life.disk.fail(0, 0);
        for (const auto& files : cuts) {
            const auto opened = open_copy(files);
            INFO("call ", call, " ", opened.refusal);
            REQUIRE(opened.contents.has_value());
            (void)life.settled(*opened.contents);
        }
    }
}

TEST_CASE("a power cut during the recovery from a failed sync loses nothing") {
    for (int call = 0, recovery_calls = 1; call < recovery_calls; ++call) {
        Life life;
        REQUIRE_FALSE(life.run());
        life.disk.fail_next_sync = true;
        const std::vector<Append> rows(40, {"doubtful", std::string(1000, 'x')});
        CHECK_THROWS_AS(life.journal->commit(rows), StorageError);
        const int start = life.disk.calls;
        if (call == 0) {
            CHECK(replay(*life.journal, "doubtful").size() == rows.size());
            recovery_calls = life.disk.calls - start;
        } else {
            life.disk.fail(start + call, FaultyDisk::forever);
            CHECK_THROWS_AS((void)life.journal->zones(), StorageError);
        }
        const auto files = life.after_power_cut(0.5);
        life.disk.fail(0, 0);
        life.journal.reset();
        auto opened = open_copy(files);
        INFO("call ", call, " ", opened.refusal);
        REQUIRE(opened.contents.has_value());
        opened.contents->erase("doubtful");
        REQUIRE((opened.contents == life.history.expected));
    }
}

TEST_CASE("a failure at any step of a checkpoint between commits loses nothing") {
    const std::string large(5'000'000, 'x');
    // The last calls of the commit are the checkpoint's syncs and the new start of the log.
    int last_call = 0;
    for (const int calls_before_end : {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 500, 2000}) {
        INFO(calls_before_end);
        Life life;
        life.journal = open_journal(life.folder.path);
        commit(*life.journal, {{"large", large}});
        if (calls_before_end == 0) {
            commit(*life.journal, {{"z", "doubtful"}});
            last_call = life.disk.calls;
            continue;
        }
        life.disk.fail(last_call - calls_before_end, 1);
        try {
            commit(*life.journal, {{"z", "doubtful"}});
        } catch (const StorageError&) {
            CHECK(replay(*life.journal, "z").size() <= 1);
        }
        commit(*life.journal, {{"y", "later"}});
        const auto files = life.after_power_cut(0);
        life.journal.reset();
        auto found = open_copy(files).contents.value();
        CHECK((found["large"] == Rows{large}));
        CHECK(found["y"] == Rows{"later"});
    }
}

TEST_CASE("a full disk fails commits until there is room again") {
    Life life;
    REQUIRE_FALSE(life.run());
    life.disk.full = true;
    for (int attempt = 0; attempt < 3; ++attempt) {
        CHECK_THROWS_WITH_AS(commit(*life.journal, {{"z", std::string(1'000'000, 'x')}}),
                             doctest::Contains("disk is full"), StorageError);
    }
    life.disk.full = false;
    life.history.write(*life.journal, 3);
    CHECK((contents(*life.journal) == life.history.expected));
}

}  // namespace
}  // namespace numberhub::storage::test
