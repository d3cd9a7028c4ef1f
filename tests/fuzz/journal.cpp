// An input is the rows of one zone, with separators between them.

#include <tuple>

#include "tests/fuzz/rows.hpp"
#include "tests/fuzz/targets.hpp"
#include "zone/replay.hpp"
#include "zone/snapshot.hpp"

namespace numberhub::fuzz {
namespace {

using namespace std::chrono_literals;
using namespace zone;
using numberpool::Holding;
using numberpool::PoolId;

auto holdings_of(const ZoneState& state) {
    std::vector<std::tuple<Number, std::string, std::string, Holder, Seq>> holdings;
    if (state.exists()) {
        state.numbers->select({}, 0, [&](const Holding& one) {
            holdings.emplace_back(one.number, one.object, one.tag, one.holder, one.since);
            return true;
        });
    }
    return holdings;
}

void check_snapshot(const ZoneState& state) {
    std::string row;
    RecordWriter writer{row};
    writer.row_start({state.seq, state.now});
    for (Snapshot snapshot{state, writer}; !snapshot.write_piece(state, 3, writer);) {
    }
    const ZoneState again = replay_rows({row});
    require(again.seq == state.seq && again.sequences == state.sequences &&
                again.layout == state.layout && again.leases.size() == state.leases.size() &&
                holdings_of(again) == holdings_of(state),
            "a snapshot replays as the state that it was made of");
}

void check_numbers(ZoneState& state) {
    auto& numbers = *state.numbers;
    require(numbers.layout() == state.layout.numbers, "the zone and its hub have one layout");
    for (const GroupLayout& group : state.layout.groups) {
        for (const std::string& member : group.pools) {
            require(numbers.pool_named(member).has_value(), "a group's members are pools");
        }
    }
    const auto held = holdings_of(state);
    for (const auto& [number, object, tag, holder, since] : held) {
        require(object.empty() || numbers.find(numberpool::Key{object})->number == number,
                "an object has one number");
        require(holder == Holder::nobody || state.leases.of_holder(holder) != nullptr,
                "a holder has a lease");
    }
    for (std::uint32_t index = 0; index < state.layout.numbers.pools.size(); ++index) {
        const auto counts = numbers.counts(PoolId{index}, state.now);
        require(counts.registered + counts.reserved + counts.cooling + counts.free == counts.size,
                "each number of a pool has one state");
        (void)numbers.register_object("new-" + std::to_string(index), PoolId{index}, state.now);
    }
    for (const auto& [number, object, tag, holder, since] : held) {
        require(numbers.find(number)->object == object, "a held number is not drawn");
        numbers.unregister_number(number, state.now);
    }
}

bool run(std::string_view input) {
    const auto rows = parts_of(input);
    ZoneState state;
    try {
        for (const std::string& row : rows) {
            for_each_event("zone", {.bytes = row}, [](const Event& event) {
                require(event.objects.empty() || event.objects.size() == event.numbers.size(),
                        "an event has an object for each number, or none");
            });
        }
        state = replay_rows(rows);
    } catch (const storage::DamageError&) {
        return false;
    }
    for (const auto& [owner, lease] : state.leases.by_owner()) {
        require(state.leases.with_token(lease->token) == lease, "a token has one lease");
    }
    check_snapshot(state);
    if (state.exists()) {
        check_numbers(state);
    }
    return true;
}

ZoneLayout sample_layout() {
    using numberpool::Selector;
    return {.numbers = numberpool::normalised(
                {.max = 100,
                 .restricted = {{50, 52}},
                 .pools = {{"a", {{1, 9}}, Selector::shuffled, 1ms, "b"},
                           {"b", {{10, 19}, {30, 39}}, Selector::in_order, {}, "", {}, 4}}}),
            .groups = {{"both", {"a", "b"}}},
            .sequences = {{"item"}}};
}

std::string snapshot_row() {
    std::string row;
    RecordWriter writer{row};
    writer.row_start({7, Instant{1s}, 2ms, 3ms});
    writer.anchor({"node", Instant{9s}});
    writer.file_digest(5);
    writer.issued("item", 40, 0);
    writer.layout(sample_layout(), 1);
    writer.suspended("b", true);
    writer.place(11);
    writer.lease_set({Holder{1}, 77, "shard", 500ms});
    writer.lease_progress({Holder{1}, 6, Instant{2s}});
    writer.layout_revision(5);
    writer.restored(Instant{8s});
    writer.cooling({2, Instant{3s}, "gone", Instant{2s}});
    writer.cooling({60, Instant{3s}});
    writer.cooling({61, Instant{3s}});
    writer.held({3, "tank", "wave", Holder::nobody, 4, 9ms});
    writer.held({11, "", "", Holder{1}, 6, 9ms});
    writer.doubt(11, {"shard", Instant{5s}});
    return row;
}

std::string changes_row() {
    std::string row;
    RecordWriter writer{row};
    writer.row_start({7, Instant{1s}, 2ms, 3ms});
    writer.lease_set({Holder{2}, 78, "other", 500ms, Instant{2s}, 7});
    writer.commit(Cause::lease_granted);
    writer.terms({Holder{1}, "shard", "tag"});
    writer.step(Step::drawn, 12, "a key that is longer than most");
    writer.step(Step::taken, 70, "jeep");
    writer.step(Step::bound, 11, "bike");
    writer.step(Step::repeated, 12, "a key that is longer than most");
    writer.commit(Cause::registered);
    writer.clock(Instant{2s});
    writer.giver("shard");
    writer.terms({Holder{2}, "other"});
    writer.step(Step::transferred, 70, "jeep");
    writer.commit(Cause::transferred);
    writer.giver("other");
    writer.quarantine({"other", Instant{4s}});
    writer.step(Step::released, 70, "jeep");
    writer.lease_ended(Holder{2}, "other");
    writer.commit(Cause::released_by_expiry);
    writer.issued("item", 40, 2);
    writer.commit(Cause::sequence);
    return row;
}

std::string reshaping_row() {
    std::string row;
    RecordWriter writer{row};
    writer.row_start({7, Instant{1s}});
    ZoneLayout layout = sample_layout();
    layout.numbers.max = UINT32_MAX;
    layout.numbers.pools.back().selector = numberpool::Selector::random;
    writer.layout(layout, 2);
    writer.suspended("b", false);
    writer.commit(Cause::zone_configured);
    return row;
}

std::vector<std::string> seeds() {
    const std::string start = snapshot_row().append(separator);
    return {snapshot_row(), start + changes_row(), start + reshaping_row()};
}

}  // namespace

const Target journal{"journal", run, seeds};

}  // namespace numberhub::fuzz
