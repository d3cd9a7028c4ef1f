#include "numberpool/coolings.hpp"

#include <algorithm>

namespace numberpool {

std::optional<Cooling> Coolings::find(Number number) const {
    const Slot slot = slots_.find(number);
    return slot == no_slot ? std::nullopt : std::optional{describe({number, slot})};
}

std::optional<Number> Coolings::oldest() const {
    return first_ == no_slot ? std::nullopt : std::optional{links_[first_].number};
}

bool Coolings::visit(Range range, const std::function<bool(const Cooling&)>& visitor) const {
    return slots_.visit(range, [&](NumberedSlot entry) { return visitor(describe(entry)); });
}

void Coolings::add(const Cooling& cooling) {
    if (!cooling.owner.empty()) {
        add_to_batch(cooling);
        return;
    }
    Slot earlier = last_added_;
    while (earlier != no_slot && links_[earlier].until > cooling.until) {
        earlier = links_[earlier].earlier;
    }
    for (Slot next = slot_after(earlier); next != no_slot && links_[next].until <= cooling.until;
         next = links_[next].later) {
        earlier = next;
    }
    last_added_ = link_after(earlier, cooling.number, cooling.until);
}

RemovedCooling Coolings::remove(Number number) {
    const Slot slot = slots_.find(number);
    const Cooling cooling = describe({number, slot});
    RemovedCooling removed{number, cooling.until, std::string{cooling.owner}, cooling.deadline};
    if (slot < in_batch && links_[slot].earlier != no_slot) {
        removed.earlier = links_[links_[slot].earlier].number;
    }
    erase(number);
    return removed;
}

void Coolings::put_back(const RemovedCooling& removed) {
    if (!removed.owner.empty()) {
        add_to_batch(removed.cooling());
        return;
    }
    // If the earlier one has ended meanwhile, so have all before it.
    Slot earlier = removed.earlier ? slots_.find(*removed.earlier) : no_slot;
    // A release since then may end sooner.
    for (Slot next = slot_after(earlier); next != no_slot && links_[next].until < removed.until;
         next = links_[next].later) {
        earlier = next;
    }
    link_after(earlier, removed.number, removed.until);
}

Cooling Coolings::describe(NumberedSlot entry) const {
    if (entry.slot < in_batch) {
        return {entry.number, links_[entry.slot].until};
    }
    const Batch& batch = batches_[entry.slot - in_batch];
    return {entry.number, batch.until, batch.owner, batch.deadline};
}

inline Slot Coolings::link_after(Slot earlier, Number number, Instant until) {
    const Slot slot = links_.add();
    const Slot later = std::exchange(slot_after(earlier), slot);
    links_[slot] = {until, number, earlier, later};
    if (later != no_slot) {
        links_[later].earlier = slot;
    }
    slots_.insert({number, slot});
    next_end_ = std::min(next_end_, until);
    return slot;
}

inline void Coolings::unlink(Slot slot) {
    const Slot earlier = links_[slot].earlier;
    const Slot later = links_[slot].later;
    slot_after(earlier) = later;
    if (later != no_slot) {
        links_[later].earlier = earlier;
    }
    if (last_added_ == slot) {
        last_added_ = earlier;
    }
    links_.remove(slot);
}

void Coolings::add_to_batch(const Cooling& cooling) {
    if (last_batch_ == no_slot || batches_[last_batch_].until != cooling.until ||
        batches_[last_batch_].owner != cooling.owner ||
        batches_[last_batch_].deadline != cooling.deadline) {
        last_batch_ = batches_.add();
        batches_[last_batch_].until = cooling.until;
        batches_[last_batch_].owner = cooling.owner;
        batches_[last_batch_].deadline = cooling.deadline;
        batch_ends_.emplace(cooling.until, last_batch_);
        next_end_ = std::min(next_end_, cooling.until);
    }
    batches_[last_batch_].numbers.insert(cooling.number);
    slots_.insert({cooling.number, last_batch_ + in_batch});
}

void Coolings::remove_from_batch(Slot slot, Number number) {
    Batch& batch = batches_[slot];
    batch.numbers.erase(number);
    if (batch.numbers.empty()) {
        drop_batch(slot);
    }
}

void Coolings::drop_batch(Slot slot) {
    batch_ends_.erase({batches_[slot].until, slot});
    batches_.remove(slot);
    last_batch_ = no_slot;
}

void Coolings::erase(Number number) {
    const Slot slot = slots_.erase(number);
    if (slot < in_batch) {
        unlink(slot);
    } else {
        remove_from_batch(slot - in_batch, number);
    }
    find_next_end();
}

inline void Coolings::find_next_end() {
    next_end_ = std::min(first_ == no_slot ? Instant::max() : links_[first_].until,
                         batch_ends_.empty() ? Instant::max() : batch_ends_.begin()->first);
}

NumberSet Coolings::remove_first_batch() {
    const Slot slot = batch_ends_.begin()->second;
    NumberSet numbers = std::exchange(batches_[slot].numbers, {});
    drop_batch(slot);
    find_next_end();
    return numbers;
}

}  // namespace numberpool
