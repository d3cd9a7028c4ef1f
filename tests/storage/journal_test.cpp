#include <future>

#include "storage/group_committer.hpp"
#include "tests/storage/faulty_disk.hpp"

namespace numberhub::storage::test {
namespace {

TEST_CASE("a new journal makes its folder and keeps its files private") {
    const TemporaryFolder parent;
    const auto folder = parent.path / "a b?" / "data" / "";
    const auto journal = open_journal(folder);
    CHECK(journal->zones().empty());
    CHECK(replay(*journal, "z").empty());
    commit(*journal, {{"z", "row"}});

    int entries = 0;
    for (const auto& entry : fs::recursive_directory_iterator(parent.path)) {
        CHECK((entry.status().permissions() & ~fs::perms::owner_all) == fs::perms::none);
        ++entries;
    }
    CHECK(entries == 5);
}

TEST_CASE("a path that cannot be a folder is refused by name") {
    const TemporaryFolder folder;
    write_files(folder.path, {{"file", ""}});
    CHECK_THROWS_WITH_AS((void)open_journal(folder.path / "file"),
                         doctest::Contains("file: Not a directory"), StorageError);
    CHECK_THROWS_AS((void)open_journal(""), StorageError);
}

TEST_CASE("a second journal on one folder is refused until the first is gone") {
    const TemporaryFolder folder;
    auto first = open_journal(folder.path);
    CHECK_THROWS_WITH_AS((void)open_journal(folder.path), doctest::Contains("another numberhub"),
                         StorageError);
    commit(*first, {{"z", "row"}});
    first.reset();
    CHECK(replay(*open_journal(folder.path), "z") == Rows{"row"});
}

TEST_CASE("the folder stops growing while snapshots replace rows") {
    const TemporaryFolder folder;
    const FaultyDisk disk;
    const auto journal = open_journal(folder.path);
    const auto size_after = [&](int snapshots) {
        for (int i = 0; i < snapshots; ++i) {
            commit(*journal, std::vector<Append>(600, {"z", "small"}));
            commit(*journal, std::vector<Append>(4, {"z", std::string(200'000, 'x')}));
            commit(*journal, {whole_snapshot("z", "state")});
        }
        return fs::file_size(folder.path / "journal.db") +
               fs::file_size(folder.path / "journal.db-wal");
    };
    const auto early = size_after(20);
    CHECK(size_after(100) < early + early / 4);
}

TEST_CASE("a commit deletes a bounded share of the obsolete rows, and a restart resumes the work") {
    const TemporaryFolder folder;
    FaultyDisk disk;
    const std::vector<Append> rows(20'000, {"z", std::string(200, 'x')});
    auto journal = open_journal(folder.path);
    commit(*journal, rows);
    commit(*journal, {{"z", "after the checkpoint"}});
    disk.bytes_written = 0;
    commit(*journal, {whole_snapshot("z", "state")});
    CHECK(disk.bytes_written < 200'000);

    journal.reset();
    const auto size = fs::file_size(folder.path / "journal.db");
    journal = open_journal(folder.path);
    CHECK(replay(*journal, "z") == Rows{"state"});
    for (int i = 0; i < 100; ++i) {
        commit(*journal, {{"other", "row"}});
    }
    commit(*journal, rows);
    journal.reset();
    CHECK(fs::file_size(folder.path / "journal.db") < size + size / 10);
}

TEST_CASE("five thousand zones cut down to a tiny snapshot leave under 100 bytes each") {
    const TemporaryFolder folder;
    const FaultyDisk disk;
    auto journal = open_journal(folder.path);
    for (int i = 0; i < 5000; ++i) {
        const auto zone = "dungeon-" + std::to_string(i);
        commit(*journal, {{zone, std::string(3000, 'x')}});
        commit(*journal, {whole_snapshot(zone, "deleted")});
    }
    CHECK(journal->zones().size() == 5000);
    journal.reset();
    CHECK(fs::file_size(folder.path / "journal.db") < 500'000);
}

TEST_CASE("a commit takes one sync, and writes one page for a small row or a few for many") {
    const TemporaryFolder folder;
    FaultyDisk disk;
    const auto journal = open_journal(folder.path);
    std::vector<Append> rows;
    rows.reserve(1000);
    for (int i = 0; i < 1000; ++i) {
        rows.push_back({"zone-" + std::to_string(i), "a change"});
    }
    commit(*journal, {rows[0]});

    disk.syncs = 0;
    disk.bytes_written = 0;
    commit(*journal, {rows[0]});
    CHECK(disk.syncs == 1);
    CHECK(disk.bytes_written < 8300);
    commit(*journal, rows);
    CHECK(disk.syncs == 2);
    CHECK(disk.bytes_written < 70'000);
}

TEST_CASE("commits overwrite a log that was made at its full size, if the disk had room") {
    const TemporaryFolder folder;
    FaultyDisk disk;
    const auto log = folder.path / "journal.db-wal";
    auto journal = open_sqlite_journal(folder.path);
    const auto size = fs::file_size(log);
    for (int i = 0; i < 100; ++i) {
        commit(*journal, {{"z", "row"}});
    }
    CHECK(fs::file_size(log) == size);

    const TemporaryFolder crashed;
    write_files(crashed.path, read_files(folder.path));
    journal.reset();
    disk.full = true;
    CHECK(replay(*open_sqlite_journal(crashed.path, 2 * size), "z").size() == 100);
}

TEST_CASE("what is submitted during a commit goes into one more, and closing waits for it") {
    const TemporaryFolder folder;
    const auto journal = open_journal(folder.path);
    int commits = 0;
    GroupCommitter committer(*journal, [&](std::chrono::nanoseconds) { ++commits; });
    std::promise<void> first_done;
    std::promise<void> all_submitted;
    committer.submit({{"first", "row"}}, [&](const auto&, const auto&) {
        first_done.set_value();
        all_submitted.get_future().wait();
    });
    first_done.get_future().wait();

    Rows returned;
    for (const std::string zone : {"a", "b", "c"}) {
        committer.submit({{zone, zone + "1"}, {zone, zone + "2"}},
                         [&](const std::vector<Append>& rows, const auto& failure) {
                             returned.push_back(failure.value_or(rows[0].bytes + rows[1].bytes));
                         });
    }
    all_submitted.set_value();
    committer.close();
    CHECK(commits == 2);
    CHECK(returned == Rows{"a1a2", "b1b2", "c1c2"});
    CHECK(replay(*journal, "b") == Rows{"b1", "b2"});
}

TEST_CASE("the committer reports a failure, goes on after it, and refuses work once closed") {
    const TemporaryFolder folder;
    FaultyDisk disk;
    const auto journal = open_journal(folder.path);
    GroupCommitter committer(*journal);
    const auto outcome = [&](const std::string& bytes) {
        const auto result = std::make_shared<std::promise<std::string>>();
        committer.submit({{"z", bytes}}, [result](const auto&, const auto& failure) {
            result->set_value(failure.value_or("ok"));
        });
        return result->get_future().get();
    };
    disk.full = true;
    CHECK(outcome(std::string(1'000'000, 'x')).ends_with("disk is full"));
    disk.full = false;
    CHECK(outcome("kept") == "ok");
    committer.close();
    CHECK(outcome("late") == "the journal is closed");
    CHECK(replay(*journal, "z") == Rows{"kept"});
}

}  // namespace
}  // namespace numberhub::storage::test
