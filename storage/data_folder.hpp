#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>

#include "storage/file.hpp"

namespace numberhub::storage {

/// Throws the DamageError for the data in `folder`, with the remedy.
[[noreturn]] void throw_damage(const std::filesystem::path& folder, std::string_view cause);

enum class Use : std::uint8_t {
    /// The folder and its journal are made if need be.
    serve,
    /// They must exist.
    serve_existing,
    /// They must exist, and keep their format.
    inspect,
    /// There must be no journal yet.
    init,
    /// There must be no journal yet, and no other use is allowed until end_restore().
    restore,
};

/// The locked folder of a journal, and the high-water mark in it.
///
/// SQLite takes a damaged frame for the end of its log, and drops later commits without a word. The
/// mark, kept outside the database, says how far the rows must reach. It is not synced: after a
/// power cut it may be behind, but it is never ahead.
class DataFolder {
public:
    DataFolder(const std::filesystem::path& path, Use use);

    [[nodiscard]] const std::filesystem::path& path() const { return path_; }

    /// Returns the database's file, made empty if nothing was ever committed.
    [[nodiscard]] std::filesystem::path prepare_database() const;

    /// Puts the folder's entries on disk.
    void sync() const { folder_.sync(); }

    void end_restore() const;

    /// The id of the last row known to be committed, or 0.
    [[nodiscard]] std::int64_t mark() const { return mark_; }
    void set_mark(std::int64_t row);

private:
    std::filesystem::path path_;
    File folder_;
    File mark_file_;
    std::int64_t mark_;
};

}  // namespace numberhub::storage
