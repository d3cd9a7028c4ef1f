#include "zone/snapshot.hpp"

namespace numberhub::zone {

Snapshot::Snapshot(const ZoneState& state, RecordWriter& writer) {
    writer.file_digest(state.file_digest);
    for (const auto& [name, next] : state.sequences) {
        writer.issued(name, next, 0);
    }
    if (!state.exists()) {
        return;
    }
    const auto& numbers = *state.numbers;
    writer.layout(state.layout, state.seed);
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
    }
}

bool Snapshot::write_piece(const ZoneState& state, std::size_t limit, RecordWriter& writer) {
    if (!state.exists()) {
        return true;
    }
    if (has_cooling_left_) {
        has_cooling_left_ = state.numbers->visit_cooling(
            cooling_, limit, [&](const numberpool::Cooling& cooling) { writer.cooling(cooling); });
        if (has_cooling_left_) {
            return false;
        }
    }
    bool is_complete = true;
    state.numbers->select({}, next_held_, [&](const numberpool::Holding& holding) {
        if (limit-- == 0) {
            next_held_ = holding.number;
            is_complete = false;
            return false;
        }
        writer.held(holding);
        return true;
    });
    return is_complete;
}

}  // namespace numberhub::zone
