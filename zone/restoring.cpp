#include "zone/restoring.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <stdexcept>
#include <utility>
#include <vector>

#include "numberpool/restorer.hpp"
#include "zone/past_restores.hpp"
#include "zone/replay.hpp"
#include "zone/snapshot.hpp"

namespace numberhub::zone {
namespace {

constexpr std::uint64_t least_default_gap = std::uint64_t{1} << 32U;
/// 2^25 a second: several times what a server can count in requests.
constexpr std::uint64_t gap_per_millisecond = (std::uint64_t{1} << 25U) / 1000 + 1;
constexpr std::size_t most_sequences_named = 10;

std::uint64_t default_gap(Milliseconds age) {
    if (age < Milliseconds{0}) {
        throw std::invalid_argument(fmt::format(
            "the backup is dated {} ms ahead of this machine's clock, so its age cannot set the "
            "gap. Correct the clock, or give --gap",
            -age.count()));
    }
    const auto milliseconds = static_cast<std::uint64_t>(age.count());
    return least_default_gap +
           std::min(milliseconds, max_safe_integer / gap_per_millisecond) * gap_per_millisecond;
}

void write_snapshot(const std::string& zone, const ZoneState& state, Milliseconds wall,
                    storage::Journal& target) {
    std::optional<Snapshot> snapshot;
    for (bool is_whole = false; !is_whole;) {
        storage::Append row{
            .zone = zone, .begins_snapshot = !snapshot, .zone_exists = state.exists()};
        RecordWriter writer{row.bytes};
        writer.row_start({state.seq, state.now, state.downtime, wall});
        if (!snapshot) {
            snapshot.emplace(state, writer);
        }
        is_whole = row.ends_snapshot = snapshot->write_piece(state, Snapshot::large_piece, writer);
        target.commit({&row, 1});
    }
}

}  // namespace

/// What must be known of every zone before the first is written. It passes the numbers by.
struct Restoration::Outline final : RecordVisitor {
    void row_start(const RowStart& start) override {
        seq = start.seq;
        wall = std::max(wall, start.wall);
    }
    void commit(Cause /*cause*/) override { ++seq; }
    void lease_set(const LeaseRecord& lease) override { ttls[lease.holder] = lease.ttl; }
    void lease_ended(Holder holder, std::string_view /*owner*/) override { ttls.erase(holder); }
    void issued(std::string_view sequence, std::uint64_t first, std::uint64_t count) override {
        next[std::string{sequence}] = first + count;
    }
    void layout(const ZoneLayout& layout, std::uint64_t /*seed*/) override {
        declared = layout.sequences;
    }

    Seq seq = 0;
    Milliseconds wall{0};
    std::map<Holder, Milliseconds> ttls;
    std::map<std::string, std::uint64_t> next;
    std::vector<SequenceLayout> declared;
};

Restoration::Restoration(storage::Journal& backup, Gaps gaps, Milliseconds wall)
    : backup_(backup), sequence_gaps_(std::move(gaps.sequences)), wall_(wall) {
    std::map<std::string, Outline> zones;
    std::optional<Milliseconds> last_written;
    for (const std::string& name : backup.zones()) {
        Outline& zone = zones[name];
        backup.replay(name, [&](std::string_view row) { read_records(row, zone); });
        last_written = std::max(last_written.value_or(zone.wall), zone.wall);
        for (const auto& [holder, ttl] : std::exchange(zone.ttls, {})) {
            longest_ttl_ = std::max(longest_ttl_, ttl);
        }
    }
    gap_ = gaps.all ? *gaps.all : default_gap(wall - last_written.value_or(wall));
    check(zones);
}

void Restoration::check(const std::map<std::string, Outline>& zones) const {
    std::set<std::string> known;
    std::vector<std::string> used_up;
    for (const auto& [name, zone] : zones) {
        if (gap_ > max_safe_integer - std::min(zone.seq, max_safe_integer)) {
            throw std::invalid_argument(fmt::format(
                "a gap of {} would take the seq of zone {} past 2^53. Give a smaller --gap", gap_,
                name));
        }
        for (const auto& [sequence, next] : zone.next) {
            const std::string path = fmt::format("{}/{}", name, sequence);
            known.insert({sequence, path});
            // A sequence that is no longer declared may be declared again.
            const auto declared = std::ranges::find(zone.declared, sequence, &SequenceLayout::name);
            const auto left =
                (declared != zone.declared.end() ? *declared : SequenceLayout{}).left_from(next);
            if (const auto gap = gap_of(name, sequence); left > 0 && gap >= left) {
                used_up.push_back(fmt::format("{} (gap {}, values left {})", path, gap, left));
            }
        }
    }
    for (const auto& [name, gap] : sequence_gaps_) {
        if (!known.contains(name)) {
            throw std::invalid_argument(fmt::format("the backup has no sequence {}", name));
        }
    }
    if (const auto count = used_up.size(); count > 0) {
        used_up.resize(std::min(count, most_sequences_named));
        throw std::invalid_argument(fmt::format(
            "the gap would use up the sequence {}{}. Give each a gap of its own, above what it has "
            "issued since the backup: --sequence-gap [ZONE/]SEQUENCE=N",
            fmt::join(used_up, ", "),
            count > used_up.size() ? fmt::format(" and {} more", count - used_up.size()) : ""));
    }
}

std::uint64_t Restoration::gap_of(const std::string& zone, const std::string& sequence) const {
    auto found = sequence_gaps_.find(fmt::format("{}/{}", zone, sequence));
    if (found == sequence_gaps_.end()) {
        found = sequence_gaps_.find(sequence);
    }
    return found != sequence_gaps_.end() ? found->second : gap_;
}

void Restoration::write_to(storage::Journal& target) const {
    for (const std::string& zone : backup_.zones()) {
        ZoneState state = replay(backup_, zone, wall_, 0).state;
        state.seq += gap_;
        for (auto& [name, next] : state.sequences) {
            next += std::min(gap_of(zone, name),
                             max_safe_integer + 1 - std::min(next, max_safe_integer + 1));
        }
        if (state.exists()) {
            end_leases_and_suspend(state);
        }
        write_snapshot(zone, state, wall_, target);
    }
    const std::uint64_t gaps = PastRestores::read(backup_).gap + std::min(gap_, max_safe_integer);
    PastRestores{gaps, longest_ttl_}.write(target);
}

// No quarantine is kept: any owner may have had those numbers since, and must be able to claim
// them. The suspension keeps them from being drawn.
void Restoration::end_leases_and_suspend(ZoneState& state) const {
    const numberpool::NumberPoolHub& before = *state.numbers;
    const auto pools = static_cast<std::uint32_t>(state.layout.numbers.pools.size());
    Instant trusted_until = std::max(state.now + longest_ttl_, state.counts_until);

    numberpool::Restorer after;
    after.set_layout(state.layout.numbers);
    for (std::uint32_t pool = 0; pool < pools; ++pool) {
        if (const auto place = before.place(numberpool::PoolId{pool})) {
            after.set_place(*place);
        }
    }
    numberpool::CoolingCursor cursor;
    before.visit_cooling(cursor, SIZE_MAX, [&](const numberpool::Cooling& cooling) {
        if (cooling.owner.empty()) {
            return after.cool(cooling);
        }
        trusted_until = std::max(trusted_until, cooling.deadline);
        after.release(cooling.number, state.now, {});
    });
    before.select({}, 0, [&](const numberpool::Holding& holding) {
        holding.holder == Holder::nobody ? after.hold(holding)
                                         : after.release(holding.number, state.now, {});
        return true;
    });

    state.numbers = std::move(after).finish(state.seed, state.seq, state.now);
    for (std::uint32_t pool = 0; pool < pools; ++pool) {
        state.numbers->set_suspended(numberpool::PoolId{pool}, true);
    }
    state.leases = {};
    state.restored_until = trusted_until + state.layout.longest_cooldown();
}

}  // namespace numberhub::zone
