#include "zone/snapshot.hpp"

namespace numberhub::zone {

Snapshot::Snapshot(const ZoneState& state, RecordWriter& writer) {
    writer.file_digest(state.file_digest);
    for (const auto& [name, next] : state.sequences) {
        writer.issued(name, next, 0);
    }
    if (state.restored_until > state.now) {
        writer.restored(state.restored_until);
    }
    if (!state.exists()) {
        return;
    }
    const auto& numbers = *state.numbers;
    writer.layout(state.layout, state.seed);
    writer.layout_revision(state.layout_revision);
    for (std::uint32_t index = 0; const auto& pool : state.layout.numbers.pools) {
        const numberpool::PoolId id{index++};
        if (numbers.is_suspended(id)) {
            writer.suspended(pool.name, true);
        }
        if (const auto place = numbers.place(id)) {
            writer.place(*place);
        }
    }
    for (const auto& [owner, lease] : state.leases.by_owner()) {
        writer.lease_set(lease->record());
        writer.lease_progress(lease->progress());
    }
}

bool Snapshot::write_piece(const ZoneState& state, std::size_t limit, RecordWriter& writer) {
    const auto& numbers = state.exists() ? state.numbers : state.remains;
    if (!numbers) {
        return true;
    }
    if (has_cooling_left_) {
        has_cooling_left_ = numbers->visit_cooling(
            cooling_, limit, [&](const numberpool::Cooling& cooling) { writer.cooling(cooling); });
        if (has_cooling_left_) {
            return false;
        }
    }
    bool is_complete = true;
    numbers->select({}, next_held_, [&](const numberpool::Holding& holding) {
        if (limit-- == 0) {
            next_held_ = holding.number;
            is_complete = false;
            return false;
        }
        writer.held(holding);
        if (const auto doubt = numbers->find_doubt(holding.number, state.now)) {
            writer.doubt(holding.number, *doubt);
        }
        return true;
    });
    return is_complete;
}

}  // namespace numberhub::zone
