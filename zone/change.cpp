#include "zone/change.hpp"

#include <algorithm>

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
    const Lease* loser = record_giver(holding.holder);
    writer_.step(Step::released, holding.number, holding.object);
    if (loser != nullptr) {
        zone_.numbers().quarantine({&holding.number, 1}, loser->owner,
                                   std::max(loser->believed_until(), zone_.state.now));
    } else {
        zone_.numbers().release(holding.number, zone_.state.now);
    }
    is_empty_ = false;
    zone_.has_released = true;
}

std::size_t Change::release_all(const Lease& lease, bool only_reserved) {
    const Lease* loser = record_giver(lease.holder);
    std::vector<Number> numbers;
    zone_.numbers().select({.holder = lease.holder}, 0, [&](const Holding& holding) {
        if (!only_reserved || holding.object.empty()) {
            writer_.step(Step::released, holding.number, holding.object);
            numbers.push_back(holding.number);
        }
        return true;
    });
    if (loser != nullptr) {
        zone_.numbers().quarantine(numbers, lease.owner,
                                   std::max(lease.believed_until(), zone_.state.now));
    } else {
        for (const Number number : numbers) {
            zone_.numbers().release(number, zone_.state.now);
        }
    }
    is_empty_ = false;
    zone_.has_released = true;
    return numbers.size();
}

void Change::transfer(const Holding& holding) {
    if (holding.holder != giver_) {
        giver_ = holding.holder;
        writer_.giver(zone_.owner_name(giver_));
    }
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
    const bool has_consent = holder == terms_.holder || holder == Holder::nobody;
    const Lease* loser = has_consent ? nullptr : zone_.state.leases.of_holder(holder);
    if (holder != giver_) {
        const bool had_consent = giver_ == terms_.holder || giver_ == Holder::nobody;
        giver_ = holder;
        writer_.giver(zone_.owner_name(holder));
        if (loser != nullptr) {
            writer_.quarantine(std::max(loser->believed_until(), zone_.state.now));
        } else if (!had_consent) {
            writer_.quarantine({});
        }
    }
    return loser;
}

}  // namespace numberhub::zone
