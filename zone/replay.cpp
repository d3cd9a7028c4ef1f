#include "zone/replay.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "numberpool/restorer.hpp"
#include "zone/node_clock.hpp"

namespace numberhub::zone {
namespace {

template <typename... Arguments>
void expect(bool holds, fmt::format_string<Arguments...> otherwise, Arguments&&... arguments) {
    if (!holds) {
        throw std::runtime_error(fmt::format(otherwise, std::forward<Arguments>(arguments)...));
    }
}

/// Checks what the rest of the zone takes for granted about a state that exists.
void check_references(const ZoneState& state) {
    const auto& numbers = *state.numbers;
    expect(numbers.layout() == state.layout.numbers, "its layout is not in order");
    for (const GroupLayout& group : state.layout.groups) {
        const auto is_pool = [&](const std::string& name) { return numbers.pool_named(name); };
        expect(!group.pools.empty() && std::all_of(group.pools.begin(), group.pools.end(), is_pool),
               "group {} lacks a pool", group.name);
    }
    for (const SequenceLayout& sequence : state.layout.sequences) {
        expect(state.sequences.contains(sequence.name), "sequence {} has no value", sequence.name);
    }
    std::uint64_t accounted = numbers.held_by(Holder::nobody);
    for (const auto& [owner, lease] : state.leases.by_owner()) {
        accounted += numbers.held_by(lease->holder);
    }
    expect(accounted == numbers.held(), "numbers are held under a lease that does not exist");
}

class Replayer final : public RecordVisitor {
public:
    explicit Replayer(std::size_t history_bytes) : result_{.history = History{history_bytes}} {}

    void read(std::string_view row) {
        read_records(row, *this);
        forget_change();
        if (state_.seq == row_start_.seq) {
            result_.snapshot_bytes += row.size();
            return;
        }
        result_.change_bytes += row.size();
        result_.history.add(std::make_shared<const ChangeRow>(
            ChangeRow{row_start_.seq, state_.seq, std::string{row}}));
    }

    Replayed finish(Milliseconds wall, NodeClock* clock) && {
        if (clock != nullptr && anchor_) {
            state_.now = std::max(
                state_.now, anchor_->zone_time + clock->time_since({anchor_->node, anchor_->time}));
        }
        if (has_rows_) {
            const auto stopped_at =
                row_start_.wall + std::chrono::floor<Milliseconds>(state_.now - row_start_.now);
            state_.downtime += std::max(wall - stopped_at, Milliseconds{0});
        }
        expect(has_layout_ || state_.leases.size() == 0, "it has leases, but no layout");
        if (has_layout_) {
            auto& numbers = state_.numbers.emplace(
                std::move(restorer_).finish(state_.seed, state_.seq, state_.now));
            numbers.set_downtime(state_.downtime);
            for (const std::string& name : suspended_) {
                const auto pool = numbers.pool_named(name);
                expect(pool.has_value(), "it suspends {}, which is no pool", name);
                numbers.set_suspended(*pool, true);
            }
            check_references(state_);
            resume_leases();
        } else if (has_coolings_) {
            state_.leave_remains(std::move(restorer_).finish(0, state_.seq, state_.now));
        }
        result_.state = std::move(state_);
        return std::move(result_);
    }

    void row_start(const RowStart& start) override {
        if (!has_rows_) {
            state_.seq = start.seq;
            result_.history.start_at(start.seq);
        }
        expect(start.seq == state_.seq, "the row after change {} follows change {}", state_.seq,
               start.seq);
        has_rows_ = true;
        row_start_ = start;
        state_.now = start.now;
        state_.downtime = start.downtime;
    }

    void anchor(const ClockReading& reading) override {
        anchor_ = {std::string{reading.node}, reading.time, state_.now};
    }

    void clock(Instant now) override { state_.now = now; }
    void terms(const numberpool::Terms& terms) override { terms_ = terms; }
    void giver(std::string_view owner) override { giver_ = owner; }
    void quarantine(const Doubt& doubt) override { quarantine_ = doubt; }

    void step(Step step, Number number, std::string_view object) override {
        switch (step) {
            case Step::drawn:
                numbers().set_place(number);
                [[fallthrough]];
            case Step::taken:
                return numbers().hold(
                    {number, object, terms_.tag, terms_.holder, state_.seq + 1, stamp()});
            case Step::bound_in_place:
                return numbers().bind(number, object, terms_.tag);
            case Step::bound:
                numbers().bind(number, object, terms_.tag);
                [[fallthrough]];
            case Step::repeated:
            case Step::transferred:
                return numbers().transfer(number, terms_.holder, state_.seq + 1, stamp());
            case Step::released:
                if (quarantine_.deadline == Instant{}) {
                    return numbers().release(number, state_.now, {});
                }
                return numbers().release(number, quarantine_.deadline,
                                         quarantine_.owner.empty() ? giver_ : quarantine_.owner);
        }
    }

    void doubt(Number number, const Doubt& doubt) override {
        numbers().doubt(number, doubt);
        state_.count_until(doubt.deadline);
    }

    void lease_set(const LeaseRecord& lease) override {
        Leases& leases = state_.leases;
        leases.remove(lease.holder);
        expect(lease.holder != Holder::nobody && leases.of_owner(lease.owner) == nullptr &&
                   leases.with_token(lease.token) == nullptr,
               "the lease of {} shares its owner or token, or has no holder", lease.owner);
        leases.set(lease, state_.now);
    }

    void lease_progress(const LeaseProgress& progress) override {
        expect(state_.leases.of_holder(progress.holder) != nullptr,
               "it changes a lease that does not exist");
        state_.leases.set_progress(progress);
    }

    void lease_ended(Holder holder, std::string_view /*owner*/) override {
        state_.leases.remove(holder);
    }

    void issued(std::string_view sequence, std::uint64_t first, std::uint64_t count) override {
        state_.sequences.insert_or_assign(std::string{sequence}, first + count);
    }

    void layout(const ZoneLayout& layout, std::uint64_t seed) override {
        restorer_.set_layout(layout.numbers);
        has_layout_ = true;
        state_.layout = layout;
        state_.seed = seed;
        std::erase_if(suspended_, [&](const std::string& name) {
            return std::none_of(layout.numbers.pools.begin(), layout.numbers.pools.end(),
                                [&](const auto& pool) { return pool.name == name; });
        });
    }

    void suspended(std::string_view pool, bool suspended) override {
        if (suspended) {
            suspended_.emplace(pool);
        } else {
            suspended_.erase(std::string{pool});
        }
    }

    void layout_revision(Seq seq) override { state_.layout_revision = seq; }

    void restored(Instant until) override {
        state_.restored_until = until;
        state_.count_until(until);
    }

    void file_digest(std::uint64_t digest) override { state_.file_digest = digest; }

    // A deletion needs no case here: it is stored together with a snapshot, where replay starts.
    void commit(Cause /*cause*/) override {
        ++state_.seq;
        forget_change();
    }

    void held(const numberpool::Holding& holding) override { numbers().hold(holding); }
    void place(Number last_drawn) override { numbers().set_place(last_drawn); }

    // The remains of a deleted zone have these without a layout.
    void cooling(const numberpool::Cooling& cooling) override {
        restorer_.cool(cooling);
        has_coolings_ = true;
    }

private:
    /// The node's clock and the zone's at one moment.
    struct Anchor {
        std::string node;
        Instant time;
        Instant zone_time;
    };

    void resume_leases() {
        for (const auto& [owner, lease] : state_.leases.by_owner()) {
            if (!lease->is_deadline_stored) {
                state_.leases.renew(lease->holder, state_.now);
            }
            state_.count_until(std::max(lease->deadline, lease->inherited_deadline));
        }
    }

    void forget_change() {
        terms_ = {};
        giver_ = {};
        quarantine_ = {};
    }

    numberpool::Restorer& numbers() {
        expect(has_layout_, "it names a number before it gives a layout");
        return restorer_;
    }

    [[nodiscard]] Milliseconds stamp() const {
        return std::chrono::floor<Milliseconds>(state_.now.time_since_epoch()) + state_.downtime;
    }

    Replayed result_;
    ZoneState state_;
    numberpool::Restorer restorer_;
    std::set<std::string> suspended_;
    bool has_rows_ = false;
    bool has_layout_ = false;
    bool has_coolings_ = false;
    RowStart row_start_;
    std::optional<Anchor> anchor_;

    // These last until the next commit, and view the row that is being read.
    numberpool::Terms terms_;
    std::string_view giver_;
    Doubt quarantine_;
};

}  // namespace

Replayed replay(storage::Journal& journal, std::string_view zone, Milliseconds wall,
                std::size_t history_bytes, NodeClock* clock) {
    try {
        Replayer replayer{history_bytes};
        journal.replay(zone, [&](std::string_view row) { replayer.read(row); });
        return std::move(replayer).finish(wall, clock);
    } catch (const storage::StorageError&) {
        throw;
    } catch (const std::runtime_error& error) {
        throw storage::DamageError(fmt::format(
            "the journal of zone {} contradicts itself: {}. Restore the data folder from a copy",
            zone, error.what()));
    }
}

}  // namespace numberhub::zone
