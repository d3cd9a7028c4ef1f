#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string_view>

#include "storage/journal.hpp"

namespace numberhub::storage {

using Sink = std::function<void(std::string_view)>;

/// Gives `write` a backup of every zone, a piece at a time. Zones may go on committing: each is
/// taken as it stands when its turn comes. The format is the same for every kind of journal.
void write_backup(Journal& journal, const Sink& write);

/// Checks a whole backup file, and opens it as a journal that takes no commits. Throws DamageError
/// if it is altered or cut short, and StorageError if it is unreadable or in a newer format.
[[nodiscard]] std::unique_ptr<Journal> open_backup(const std::filesystem::path& file);

}  // namespace numberhub::storage
