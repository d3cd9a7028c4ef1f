#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace numberhub::storage {

/// Throws the DamageError for the data in `folder`, with the remedy.
[[noreturn]] void throw_damage(const std::filesystem::path& folder, std::string_view cause);

/// An open file or folder. Failures are StorageErrors that name it.
class File {
public:
    /// `flags` are those of open(2). A new file is private to the user.
    File(std::filesystem::path path, int flags);
    File(const File&) = delete;
    File& operator=(const File&) = delete;
    ~File();

    /// Returns false if someone else holds the lock.
    [[nodiscard]] bool try_lock() const;
    [[nodiscard]] std::string read_start(std::size_t limit) const;
    void write_start(std::string_view bytes) const;
    void sync() const;

private:
    std::filesystem::path path_;
    int descriptor_;
};

/// The locked folder of a journal, and the high-water mark in it.
///
/// SQLite takes a damaged frame for the end of its log, and drops later commits without a word. The
/// mark, kept outside the database, says how far the rows must reach. It is not synced: after a
/// power cut it may be behind, but it is never ahead.
class DataFolder {
public:
    explicit DataFolder(const std::filesystem::path& path);

    [[nodiscard]] const std::filesystem::path& path() const { return path_; }

    /// Returns the database's file, made empty if nothing was ever committed.
    [[nodiscard]] std::filesystem::path prepare_database() const;

    /// Puts the folder's entries on disk.
    void sync() const { folder_.sync(); }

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
