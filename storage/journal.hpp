#pragma once

#include <cstdint>
#include <functional>
#include <set>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace numberhub::storage {

/// The store could not be read or written. After a commit, the outcome is unknown.
class StorageError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// The store is not what was written. Trying again does not help.
class DamageError : public StorageError {
public:
    using StorageError::StorageError;
};

/// These zones are no longer this node's, so their rows were left out of a commit that worked.
class FencedError : public StorageError {
public:
    explicit FencedError(std::set<std::string> fenced)
        : StorageError("this node has lost the right to write"), zones(std::move(fenced)) {}

    std::set<std::string> zones;
};

/// The name of a journal that the server keeps for itself. It is in no list of zones.
[[nodiscard]] inline std::string own_journal(std::string_view purpose) {
    return "." + std::string{purpose};
}

/// The only one of those that goes into a backup.
[[nodiscard]] inline std::string journal_of_restores() {
    return own_journal("restores");
}

[[nodiscard]] inline bool is_zone(std::string_view journal) {
    return !journal.starts_with('.');
}

/// What to do when there is no store yet. A lost volume looks the same as a first start.
enum class IfEmpty : std::uint8_t { create, refuse };

/// One row for the end of a zone's journal.
///
/// A snapshot is a run of ordinary rows, so that a zone can write it piece by piece between its
/// changes. Once the row that ends it is stored, the rows before its first are no longer needed.
struct Append {
    std::string zone;
    std::string bytes;
    bool begins_snapshot = false;
    /// Ends the snapshot last begun, which may be in this same row.
    bool ends_snapshot = false;
    /// False if the zone is deleted, or yet to be created, after this row.
    bool zone_exists = true;
    /// Set by a committer: the row was not stored, as its zone is no longer this node's.
    bool is_fenced = false;
};

/// Durable, checksummed rows of bytes, in order for each zone. Any thread may call any method.
class Journal {
public:
    virtual ~Journal() = default;

    /// Tells this store from any other, also from one restored from its backup. A backup has none.
    [[nodiscard]] virtual std::string identity() { return {}; }

    /// Every zone that has rows.
    [[nodiscard]] virtual std::vector<std::string> zones() = 0;

    /// Visits the rows that a zone has now, in order, from the start of its last whole snapshot.
    /// Commits go on meanwhile, for this zone too.
    virtual void replay(std::string_view zone,
                        const std::function<void(std::string_view)>& visit) = 0;

    /// Stores all rows or none, and returns once they are on disk.
    virtual void commit(std::span<const Append> rows) = 0;
};

}  // namespace numberhub::storage
