#pragma once

#include <cstdint>
#include <string>

#include "storage/journal.hpp"

namespace numberhub::zone {

inline constexpr std::uint64_t default_restore_gap = std::uint64_t{1} << 32U;

/// Copies a zone from a backup to a journal that has no rows of it, made safe for a world that has
/// gone on since: its leases end, `seq` and its sequences move forward by `gap`, and its pools are
/// suspended. Throws StorageError, and std::invalid_argument if the gap is too large.
void restore_zone(storage::Journal& backup, storage::Journal& target, const std::string& zone,
                  std::uint64_t gap);

}  // namespace numberhub::zone
