#pragma once

#include <doctest/doctest.h>

#include <filesystem>
#include <fstream>
#include <map>
#include <random>
#include <span>
#include <string>
#include <vector>

#include "storage/sqlite_journal.hpp"
#include "tests/scratch_folder.hpp"

namespace numberhub::storage::test {

namespace fs = std::filesystem;

using Rows = std::vector<std::string>;
/// What each zone replays.
using Contents = std::map<std::string, Rows>;
/// The bytes of each file in a folder, by name.
using Files = std::map<std::string, std::string>;

/// A scratch folder under its canonical path.
struct TemporaryFolder {
    ScratchFolder scratch;
    fs::path path = fs::canonical(scratch.path());
};

inline Files read_files(const fs::path& folder) {
    Files files;
    for (const auto& entry : fs::directory_iterator(folder)) {
        std::string bytes(entry.file_size(), '\0');
        std::ifstream(entry.path(), std::ios::binary).read(bytes.data(), std::ssize(bytes));
        files[entry.path().filename()] = std::move(bytes);
    }
    return files;
}

/// Leaves nothing else in the folder.
inline void write_files(const fs::path& folder, const Files& files) {
    for (const auto& entry : fs::directory_iterator(folder)) {
        fs::remove(entry);
    }
    for (const auto& [name, bytes] : files) {
        std::ofstream(folder / name, std::ios::binary) << bytes;
    }
}

/// With a short log, so that opening is cheap and checkpoints are frequent.
inline std::unique_ptr<Journal> open_journal(const fs::path& folder) {
    return open_sqlite_journal(folder, std::size_t{128} * 1024);
}

inline Append whole_snapshot(std::string zone, std::string bytes) {
    return {std::move(zone), std::move(bytes), true, true};
}

inline void commit(Journal& journal, const std::vector<Append>& rows) {
    journal.commit(rows);
}

inline Rows replay(Journal& journal, std::string_view zone) {
    Rows rows;
    journal.replay(zone, [&](std::string_view row) { rows.emplace_back(row); });
    return rows;
}

inline Contents contents(Journal& journal) {
    Contents all;
    for (const auto& zone : journal.zones()) {
        all[zone] = replay(journal, zone);
    }
    return all;
}

/// Makes random commits, and works out what a journal that stored them must replay.
class History {
public:
    History(unsigned seed, std::size_t largest_row) : random_(seed), largest_row_(largest_row) {}

    std::vector<Append> next_commit() {
        std::vector<Append> rows(1 + random_() % 3);
        for (auto& row : rows) {
            row.zone = "zone-" + std::to_string(random_() % 3);
            row.bytes = std::to_string(random_());
            row.bytes.resize(random_() % (random_() % 4 == 0 ? largest_row_ : 60),
                             static_cast<char>(random_()));
            row.begins_snapshot = random_() % 6 == 0;
            row.ends_snapshot = random_() % 6 == 0;
        }
        return rows;
    }

    void stored(std::span<const Append> rows) {
        for (const auto& row : rows) {
            expected[row.zone].push_back(row.bytes);
            if (row.begins_snapshot) {
                snapshots_[row.zone].clear();
            }
            if (const auto open = snapshots_.find(row.zone); open != snapshots_.end()) {
                open->second.push_back(row.bytes);
                if (row.ends_snapshot) {
                    expected[row.zone] = open->second;
                    snapshots_.erase(open);
                }
            }
        }
    }

    void write(Journal& journal, int commits) {
        for (int i = 0; i < commits; ++i) {
            const auto rows = next_commit();
            journal.commit(rows);
            stored(rows);
        }
    }

    Contents expected;

private:
    std::mt19937 random_;
    std::size_t largest_row_;
    Contents snapshots_;
};

}  // namespace numberhub::storage::test
