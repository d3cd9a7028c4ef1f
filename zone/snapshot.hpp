#pragma once

#include <cstddef>
#include <cstdint>

#include "zone/records.hpp"
#include "zone/state.hpp"

namespace numberhub::zone {

/// Writes a zone's state in pieces, while the zone goes on changing between them.
///
/// That is sound because every change in the journal names each number that it touches. A number is
/// either changed after the snapshot began, and then replay sees the change, or it is not, and then
/// a piece finds it. A new layout ends the walk, so the snapshot must begin again.
class Snapshot {
public:
    /// How many numbers to put in each row of a snapshot that is written all at once.
    static constexpr std::size_t large_piece = 65'536;

    /// Writes all but the held and cooling numbers.
    Snapshot(const ZoneState& state, RecordWriter& writer);

    /// Writes about `limit` numbers, and returns whether that completes the snapshot.
    bool write_piece(const ZoneState& state, std::size_t limit, RecordWriter& writer);

private:
    numberpool::CoolingCursor cooling_;
    bool has_cooling_left_ = true;
    Number next_held_ = 0;
};

}  // namespace numberhub::zone
