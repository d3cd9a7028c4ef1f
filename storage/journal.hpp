#pragma once

#include <functional>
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
};

/// Durable, checksummed rows of bytes, in order for each zone. Any thread may call any method.
class Journal {
public:
    virtual ~Journal() = default;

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
