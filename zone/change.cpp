#include "zone/change.hpp"

#include <algorithm>
#include <utility>

#include "numberpool/restorer.hpp"

namespace numberhub::zone {

using numberpool::Holding;
using numberpool::Key;

Change::Change(Zone& zone, const Lease* lease, std::string_view tag)
    : zone_(zone), writer_(zone.draft.begin_change(zone.state)), terms_{.tag = tag} {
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
    }
    return pool;
}

void Change::bind(Number reserved, const Key& key) {
    zone_.numbers().bind(reserved, key, terms_.tag);
    record_taken(Step::bound, reserved, key.text);
}

void Change::release(const Holding& holding) {
    const Lease* lease = record_giver(holding.holder);
    const Instant until = record_release(lease, holding);
    if (until != Instant{}) {
        zone_.numbers().quarantine({&holding.number, 1}, lease->owner, until);
    } else {
        zone_.numbers().release(holding.number, zone_.state.now);
    }
}

std::size_t Change::release_all(const Lease& lease, bool only_reserved) {
    record_giver(lease.holder);
    std::vector<Number> given_up;
    std::vector<Number> in_doubt;
    Instant latest;
    const numberpool::Filter filter{.holder = lease.holder, .only_reserved = only_reserved};
    zone_.numbers().select(filter, 0, [&](const Holding& holding) {
        const Instant until = record_release(&lease, holding);
        (until != Instant{} ? in_doubt : given_up).push_back(holding.number);
        latest = std::max(latest, until);
        return true;
    });
    zone_.numbers().release(given_up, zone_.state.now);
    if (!in_doubt.empty()) {
        zone_.numbers().quarantine(in_doubt, lease.owner, latest);
    }
    return given_up.size() + in_doubt.size();
}

void Change::transfer(const Holding& holding) {
    record_giver(holding.holder);
    record_taken(Step::transferred, holding.number, holding.object);
    zone_.numbers().transfer(holding.number, terms_.holder, zone_.state.now);
}

const Lease& Change::set_lease(const LeaseRecord& record) {
    writer_.lease_set(record);
    is_empty_ = false;
    return zone_.state.leases.set(record, zone_.state.now);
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
    if (state.exists()) {
        state.numbers->set_layout(layout.numbers, state.now);
    } else {
        state.seed = zone_.environment.random();
        numberpool::Restorer empty;
        empty.set_layout(layout.numbers);
        state.numbers.emplace(std::move(empty).finish(state.seed, state.seq, state.now));
        state.numbers->set_downtime(state.downtime);
    }
    state.layout = layout;
    writer_.layout(layout, state.seed);
    is_empty_ = false;
    for (const SequenceLayout& sequence : layout.sequences) {
        const auto found = state.sequences.find(sequence.name);
        if (found == state.sequences.end() || found->second < sequence.start) {
            issue(sequence.name, sequence.start, 0);
        }
    }
    zone_.pools.follow(state);
    zone_.draft.restart_snapshot();
}

void Change::set_suspended(PoolId pool, bool suspended) {
    if (zone_.numbers().is_suspended(pool) != suspended) {
        zone_.numbers().set_suspended(pool, suspended);
        writer_.suspended(zone_.pool_name(pool), suspended);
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
    zone_.pools.undo_routes();
    zone_.draft.drop_change();
}

void Change::finish_by_deleting() {
    is_empty_ = false;
    finish(Cause::zone_deleted);
    ZoneState& state = zone_.state;
    state.layout = {};
    state.leases = {};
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

Instant Change::record_release(const Lease* lease, const Holding& holding) {
    const Instant now = zone_.state.now;
    Instant until;
    if (lease != nullptr && lease->holder != terms_.holder) {
        until = std::max(lease->believed_until(), now);
    } else if (lease != nullptr && holding.since <= lease->inherited_until &&
               lease->inherited_deadline > now) {
        // The process that this lease took over from has not agreed.
        until = lease->inherited_deadline;
    }
    if (std::exchange(quarantine_, until) != until) {
        writer_.quarantine(until);
    }
    // Only events need the object, and the store has a limit on one row.
    writer_.step(Step::released, holding.number,
                 writer_.size() < zone_.environment.named_release_bytes ? holding.object : "");
    is_empty_ = false;
    zone_.has_released = true;
    return until;
}

}  // namespace numberhub::zone
