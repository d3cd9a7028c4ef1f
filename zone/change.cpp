#include "zone/change.hpp"

#include <utility>

#include "numberpool/restorer.hpp"
#include "zone/quarantine.hpp"

namespace numberhub::zone {

using numberpool::Holding;
using numberpool::Key;

Change::Change(Zone& zone, const Lease* lease, std::string_view tag)
    : zone_(zone), lease_(lease), writer_(zone.draft.begin_change(zone.state)), terms_{.tag = tag} {
    if (lease != nullptr) {
        terms_.holder = lease->holder;
        terms_.owner = lease->owner;
    }
}

numberpool::Result<numberpool::Drawn> Change::draw(Target& target, const Key& key,
                                                   std::string_view hash_key) {
    const Instant now = zone_.state.now;
    const auto pools = zone_.pools.route(target, hash_key, terms_.holder, now);
    const auto drawn = zone_.numbers().draw(pools, key, terms_, now);
    if (drawn) {
        record_taken(drawn->moved_place ? Step::drawn : Step::taken, drawn->number, key.text);
    }
    return drawn;
}

numberpool::Result<PoolId> Change::claim(Number number, const Key& key) {
    const auto pool = zone_.numbers().claim(number, key, terms_, zone_.state.now);
    if (pool) {
        record_taken(Step::taken, number, key.text);
        record_doubt(number);
    }
    return pool;
}

void Change::bind(Number reserved, const Key& key) {
    zone_.numbers().bind(reserved, key, terms_.tag);
    record_taken(Step::bound, reserved, key.text);
    zone_.confirmed.push_back(reserved);
}

void Change::repeat(const Holding& holding) {
    record_taken(Step::repeated, holding.number, holding.object);
    zone_.confirmed.push_back(holding.number);
}

void Change::release(const Holding& holding) {
    const Lease* lease = record_giver(holding.holder);
    if (lease != nullptr && lease != lease_) {
        revise(*lease);
    }
    if (const auto doubt = record_release(lease, holding)) {
        zone_.numbers().quarantine({&holding.number, 1}, quarantine_owner_, doubt->deadline);
    } else {
        zone_.numbers().release(holding.number, zone_.state.now);
    }
}

std::size_t Change::release_all(const Lease& lease, bool only_reserved) {
    record_giver(lease.holder);
    BulkRelease all;
    const numberpool::Filter filter{.holder = lease.holder, .only_reserved = only_reserved};
    zone_.numbers().select(filter, 0, [&](const Holding& holding) {
        all.add(holding.number, record_release(&lease, holding));
        return true;
    });
    return all.release(zone_.state);
}

void Change::transfer(const Holding& holding) {
    keep_inherited_doubt(record_giver(holding.holder), holding);
    revise(*lease_);
    record_taken(Step::transferred, holding.number, holding.object);
    zone_.numbers().transfer(holding.number, terms_.holder, zone_.state.now);
}

const Lease& Change::set_lease(const LeaseRecord& record) {
    writer_.lease_set(record);
    is_empty_ = false;
    const Lease& lease = zone_.state.leases.set(record, zone_.state.now);
    zone_.state.count_until(lease.inherited_deadline);
    revise(lease);
    return lease;
}

void Change::set_progress(const LeaseProgress& progress) {
    writer_.lease_progress(progress);
    zone_.state.leases.set_progress(progress);
}

void Change::end_lease(const Lease& lease) {
    writer_.lease_ended(lease.holder, lease.owner);
    is_empty_ = false;
    zone_.state.leases.remove(lease.holder);
}

void Change::issue(std::string_view sequence, std::uint64_t first, std::uint64_t count) {
    writer_.issued(sequence, first, count);
    is_empty_ = false;
    auto& sequences = zone_.state.sequences;
    if (const auto found = sequences.find(sequence); found != sequences.end()) {
        found->second = first + count;
    } else {
        sequences.emplace(sequence, first + count);
    }
}

void Change::set_layout(const ZoneLayout& layout) {
    ZoneState& state = zone_.state;
    std::vector<PoolId> in_doubt;
    for (std::uint32_t index = 0; const auto& pool : layout.numbers.pools) {
        if (state.restored_until > state.now &&
            !(state.exists() && state.numbers->pool_named(pool.name))) {
            in_doubt.push_back(PoolId{index});
        }
        ++index;
    }
    state.exists() ? state.numbers->set_layout(layout.numbers, state.now) : create(layout);
    state.layout = layout;
    writer_.layout(layout, state.seed);
    revise_all_leases();
    is_empty_ = false;
    for (const PoolId pool : in_doubt) {
        set_suspended(pool, true);
    }
    for (const SequenceLayout& sequence : layout.sequences) {
        start_sequence(sequence);
    }
    zone_.pools.follow(state);
    zone_.draft.restart_snapshot();
}

void Change::create(const ZoneLayout& layout) {
    ZoneState& state = zone_.state;
    state.seed = zone_.environment.random();
    numberpool::Restorer fresh;
    fresh.set_layout(layout.numbers);
    if (const auto remains = std::exchange(state.remains, std::nullopt)) {
        numberpool::CoolingCursor cursor;
        remains->visit_cooling(cursor, SIZE_MAX, [&](const auto& one) { fresh.cool(one); });
        zone_.has_released = true;
    }
    state.numbers.emplace(std::move(fresh).finish(state.seed, state.seq, state.now));
    state.numbers->set_downtime(state.downtime);
}

void Change::start_sequence(const SequenceLayout& sequence) {
    const auto found = zone_.state.sequences.find(sequence.name);
    if (found == zone_.state.sequences.end()) {
        // It may have been declared after a backup, and have issued values that a restore forgot.
        const std::uint64_t gap = zone_.environment.restore_gap;
        issue(sequence.name, sequence.start + (gap < sequence.left_from(sequence.start) ? gap : 0),
              0);
    } else if (found->second < sequence.start) {
        issue(sequence.name, sequence.start, 0);
    }
}

void Change::set_restored_until(Instant until) {
    zone_.state.restored_until = until;
    zone_.state.count_until(until);
    writer_.restored(until);
}

void Change::set_suspended(PoolId pool, bool suspended) {
    if (zone_.numbers().is_suspended(pool) != suspended) {
        zone_.numbers().set_suspended(pool, suspended);
        writer_.suspended(zone_.pool_name(pool), suspended);
        revise_all_leases();
        is_empty_ = false;
    }
}

void Change::set_file_digest(std::uint64_t digest) {
    zone_.state.file_digest = digest;
    writer_.file_digest(digest);
}

void Change::finish(Cause cause) {
    if (is_empty_) {
        return abandon();
    }
    for (const Number number : zone_.confirmed) {
        if (lease_ != nullptr && lease_->inherited_deadline > zone_.state.now) {
            keep_inherited_doubt(lease_, *zone_.numbers().find(number));
        }
        zone_.numbers().transfer(number, terms_.holder, zone_.state.now);
    }
    zone_.confirmed.clear();
    writer_.commit(cause);
    zone_.state.seq = zone_.numbers().commit();
    zone_.pools.keep_routes();
    zone_.draft.keep_change(zone_.state);
}

void Change::finish_quietly() {
    zone_.draft.keep_change(zone_.state);
}

void Change::abandon() {
    if (!is_empty_) {
        zone_.numbers().roll_back();
    }
    zone_.confirmed.clear();
    zone_.pools.undo_routes();
    zone_.draft.drop_change();
}

void Change::finish_by_deleting() {
    ZoneState& state = zone_.state;
    // These releases need no records: the snapshot of the remains is stored in the same commit.
    BulkRelease all;
    state.numbers->select({}, 0, [&](const Holding& holding) {
        all.add(holding.number,
                doubt_at_release(state, holding, state.leases.of_holder(holding.holder), false));
        return true;
    });
    all.release(state);
    state.numbers->thaw(state.now);
    is_empty_ = false;
    finish(Cause::zone_deleted);
    state.layout = {};
    state.leases = {};
    if (state.numbers->next_thaw()) {
        state.leave_remains(std::move(*state.numbers));
    }
    state.numbers.reset();
    zone_.pools.follow(state);
    zone_.draft.write_remains(state);
}

void Change::record_taken(Step step, Number number, std::string_view object) {
    if (!has_terms_ && (terms_.holder != Holder::nobody || !terms_.tag.empty())) {
        writer_.terms(terms_);
        has_terms_ = true;
    }
    writer_.step(step, number, object);
    is_empty_ = false;
}

const Lease* Change::record_giver(Holder holder) {
    if (holder != (giver_ != nullptr ? giver_->holder : Holder::nobody)) {
        giver_ = zone_.state.leases.of_holder(holder);
        writer_.giver(zone_.owner_name(holder));
    }
    return giver_;
}

std::optional<Doubt> Change::record_release(const Lease* lease, const Holding& holding) {
    // Only a number under a lease can be in doubt.
    const auto doubt = lease != nullptr
                           ? doubt_at_release(zone_.state, holding, lease, lease == lease_)
                           : std::nullopt;
    if (const Doubt next = doubt.value_or(Doubt{});
        next != Doubt{quarantine_owner_, quarantine_deadline_}) {
        writer_.quarantine(next);
        quarantine_owner_ = next.owner;
        quarantine_deadline_ = next.deadline;
    }
    // Only events need the object, and the store has a limit on one row.
    writer_.step(Step::released, holding.number,
                 writer_.size() < zone_.environment.named_release_bytes ? holding.object : "");
    is_empty_ = false;
    zone_.has_released = true;
    return doubt;
}

void Change::record_doubt(Number number) {
    if (const auto doubt = zone_.numbers().find_doubt(number, zone_.state.now)) {
        writer_.doubt(number, *doubt);
        zone_.state.count_until(doubt->deadline);
    }
}

void Change::keep_inherited_doubt(const Lease* lease, const Holding& holding) {
    if (const auto doubt = inherited_doubt(zone_.state, holding, lease)) {
        zone_.numbers().add_doubt(holding.number, *doubt, zone_.state.now);
        record_doubt(holding.number);
    }
}

void Change::revise(const Lease& lease) {
    if (LeaseProgress progress = lease.progress(); progress.revision <= zone_.state.seq) {
        progress.revision = zone_.state.seq + 1;
        set_progress(progress);
    }
}

void Change::revise_all_leases() {
    // A lease that is granted later has a later revision anyway.
    if (ZoneState& state = zone_.state; state.leases.size() != 0) {
        state.layout_revision = state.seq + 1;
        writer_.layout_revision(state.layout_revision);
    }
}

}  // namespace numberhub::zone
