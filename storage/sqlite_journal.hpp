#pragma once

#include <filesystem>
#include <functional>
#include <memory>

#include "storage/journal.hpp"

namespace numberhub::storage {

/// How much SQLite's log grows between checkpoints. More makes them rarer, but each a longer pause.
inline constexpr std::size_t default_log_bytes = std::size_t{4} << 20U;

/// Opens the journal in `folder`, making both if need be, and checks every row of it. The folder
/// stays locked until the journal is destroyed.
///
/// Throws DamageError if anything once committed is missing or altered, and StorageError if the
/// folder is in use, unusable or in a newer format. After a later failure the journal opens its
/// files afresh when next used.
[[nodiscard]] std::unique_ptr<Journal> open_sqlite_journal(
    const std::filesystem::path& folder, std::size_t log_bytes = default_log_bytes);

/// The same, but the caller says whether a journal may be made.
[[nodiscard]] std::unique_ptr<Journal> open_sqlite_journal(const std::filesystem::path& folder,
                                                           IfEmpty if_empty);

/// Makes a journal in `folder`, which must hold none, and returns its identity.
std::string create_sqlite_journal(const std::filesystem::path& folder);

/// For reading: there must be a journal, and one in an older format stays so.
[[nodiscard]] std::unique_ptr<Journal> open_existing_sqlite_journal(
    const std::filesystem::path& folder);

/// Has `fill` write a new journal in `folder`, which must hold none. If that is cut short, the
/// folder cannot be opened, only restored again.
void restore_sqlite_journal(const std::filesystem::path& folder,
                            const std::function<void(Journal&)>& fill);

}  // namespace numberhub::storage
