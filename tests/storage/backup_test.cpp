#include "storage/backup.hpp"

#include "tests/storage/fixture.hpp"

namespace numberhub::storage::test {
namespace {

std::string backup_of(Journal& journal) {
    std::string bytes;
    write_backup(journal, [&](std::string_view piece) { bytes += piece; });
    return bytes;
}

Contents read_backup(const TemporaryFolder& folder, const std::string& bytes) {
    write_files(folder.path, {{"backup", bytes}});
    return contents(*open_backup(folder.path / "backup"));
}

TEST_CASE("a backup replays as its journal does") {
    const TemporaryFolder data;
    const TemporaryFolder elsewhere;
    const auto journal = open_journal(data.path);
    CHECK(read_backup(elsewhere, backup_of(*journal)).empty());
    History history(5, 1'000'000);
    history.write(*journal, 50);
    CHECK((read_backup(elsewhere, backup_of(*journal)) == history.expected));
}

TEST_CASE("a backup has a zone as it stood, though a snapshot replaces its rows meanwhile") {
    const TemporaryFolder data;
    const TemporaryFolder elsewhere;
    const auto journal = open_journal(data.path);
    commit(*journal, std::vector<Append>(30, {"z", std::string(100'000, 'x')}));
    const auto before = contents(*journal);
    std::string bytes;
    int pieces = 0;
    write_backup(*journal, [&](std::string_view piece) {
        bytes += piece;
        ++pieces;
        for (int i = 0; i < 10; ++i) {
            commit(*journal, {{"z", "state", true, true}});
        }
    });
    CHECK(pieces > 3);
    CHECK((read_backup(elsewhere, bytes) == before));
    CHECK(replay(*journal, "z") == Rows{"state"});
}

TEST_CASE("a backup with any bit flipped, or of any other length, is refused") {
    const TemporaryFolder data;
    const TemporaryFolder elsewhere;
    const auto journal = open_journal(data.path);
    commit(*journal, {{"a", "one"}, {"a", ""}, {"b", "two"}});
    const auto bytes = backup_of(*journal);
    CHECK_THROWS_AS(read_backup(elsewhere, bytes + "x"), DamageError);
    for (std::size_t offset = 0; offset < bytes.size(); ++offset) {
        CHECK_THROWS_AS(read_backup(elsewhere, bytes.substr(0, offset)), StorageError);
        for (int bit = 0; bit < 8; ++bit) {
            auto damaged = bytes;
            damaged[offset] = static_cast<char>(damaged[offset] ^ (1 << bit));
            CHECK_THROWS_AS(read_backup(elsewhere, damaged), StorageError);
        }
    }
    CHECK_THROWS_WITH(read_backup(elsewhere, "numberhub backup 3\n"), doctest::Contains("newer"));
}

TEST_CASE("a restore that is cut short can only be run again, and a whole one is never replaced") {
    const TemporaryFolder folder;
    const auto restore = [&](const std::string& row) {
        restore_sqlite_journal(folder.path, [&](Journal& journal) {
            commit(journal, {{"z", row}});
            if (row == "cut short") {
                throw StorageError(row);
            }
        });
    };
    CHECK_THROWS_WITH(restore("cut short"), "cut short");
    CHECK_THROWS_WITH((void)open_journal(folder.path), doctest::Contains("did not finish"));
    restore("whole");
    CHECK_THROWS_WITH(restore("another"), doctest::Contains("already holds a journal"));
    CHECK(replay(*open_journal(folder.path), "z") == Rows{"whole"});
}

TEST_CASE("looking for an existing journal makes nothing") {
    const TemporaryFolder folder;
    CHECK_THROWS_WITH((void)open_existing_sqlite_journal(folder.path),
                      doctest::Contains("no journal"));
    CHECK_THROWS_AS((void)open_existing_sqlite_journal(folder.path / "absent"), StorageError);
    CHECK(fs::is_empty(folder.path));
}

}  // namespace
}  // namespace numberhub::storage::test
