#include "zone/restoring.hpp"

#include <fmt/core.h>

#include <stdexcept>
#include <vector>

#include "zone/environment.hpp"
#include "zone/replay.hpp"
#include "zone/snapshot.hpp"

namespace numberhub::zone {
namespace {

constexpr std::size_t numbers_in_a_row = 65'536;

// There is no quarantine: any owner may have had these numbers since, and must be able to claim
// them. The suspension keeps them from being drawn.
void end_leases(ZoneState& state) {
    std::vector<Number> leased;
    state.numbers->select({}, 0, [&](const numberpool::Holding& holding) {
        if (holding.holder != Holder::nobody) {
            leased.push_back(holding.number);
        }
        return true;
    });
    state.numbers->release(leased, state.now);
    state.leases = {};
}

}  // namespace

void restore_zone(storage::Journal& backup, storage::Journal& target, const std::string& zone,
                  std::uint64_t gap) {
    const Milliseconds wall = time_since_1970();
    ZoneState state = replay(backup, zone, wall, 0).state;
    if (gap > max_safe_integer - state.seq) {
        throw std::invalid_argument(
            fmt::format("a gap of {} would take the seq of zone {} past 2^53", gap, zone));
    }
    state.seq += gap;
    for (auto& [name, next] : state.sequences) {
        next = std::min(next + gap, max_safe_integer + 1);
    }
    if (state.exists()) {
        end_leases(state);
        for (std::uint32_t pool = 0; pool < state.layout.numbers.pools.size(); ++pool) {
            state.numbers->set_suspended(numberpool::PoolId{pool}, true);
        }
    }
    std::optional<Snapshot> snapshot;
    for (bool is_whole = false; !is_whole;) {
        storage::Append row{
            .zone = zone, .begins_snapshot = !snapshot, .zone_exists = state.exists()};
        RecordWriter writer{row.bytes};
        writer.row_start({state.seq, state.now, state.downtime, wall});
        if (!snapshot) {
            snapshot.emplace(state, writer);
        }
        is_whole = row.ends_snapshot = snapshot->write_piece(state, numbers_in_a_row, writer);
        target.commit({&row, 1});
    }
}

}  // namespace numberhub::zone
