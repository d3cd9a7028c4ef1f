#pragma once

#include <cstddef>
#include <string_view>

#include "storage/journal.hpp"
#include "zone/history.hpp"
#include "zone/state.hpp"

namespace numberhub::zone {

struct Replayed {
    ZoneState state;
    History history;
    /// The rows read that held changes, and the others.
    std::size_t change_bytes = 0;
    std::size_t snapshot_bytes = 0;
};

class NodeClock;

/// Rebuilds a zone from its rows. Its clock goes on from the last of them, plus what `clock` knows
/// to have passed since, if there is one. A lease that may have been renewed gets its whole time.
/// `wall` is the time since 1970. Throws storage::StorageError.
[[nodiscard]] Replayed replay(storage::Journal& journal, std::string_view zone, Milliseconds wall,
                              std::size_t history_bytes, NodeClock* clock = nullptr);

}  // namespace numberhub::zone
