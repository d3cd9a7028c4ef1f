#pragma once

#include <filesystem>
#include <memory>

#include "storage/journal.hpp"

namespace numberhub::storage {

/// Opens the journal in `folder`, making both if need be, and checks every row of it. The folder
/// stays locked until the journal is destroyed.
///
/// Throws DamageError if anything once committed is missing or altered, and StorageError if the
/// folder is in use, unusable or in a newer format. After a later failure the journal opens its
/// files afresh when next used.
[[nodiscard]] std::unique_ptr<Journal> open_sqlite_journal(const std::filesystem::path& folder);

}  // namespace numberhub::storage
