#include "numberpool/registry.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <boost/container/static_vector.hpp>
#include <random>
#include <stdexcept>

namespace numberpool {
namespace {

/// Differs in each process, so that nobody can prepare keys that collide.
std::uint64_t hash_seed() {
    static const std::uint64_t seed = [] {
        std::random_device device;
        return std::uniform_int_distribution<std::uint64_t>{}(device);
    }();
    return seed;
}

const NumberSet& no_numbers() {
    static const NumberSet none;
    return none;
}

}  // namespace

Key::Key(std::string_view object)
    : text(object), hash(XXH3_64bits_withSeed(object.data(), object.size(), hash_seed())) {}

const Record* Registry::find(const Key& key) const {
    return record_at(
        objects_.find(key.hash, [&](Slot slot) { return records_[slot].is_of(key.text); }));
}

// Each loop is kept short, so that the processor can run many rounds ahead.
[[gnu::flatten]] void Registry::prefetch(std::span<const Key> keys) const {
    for (const Key& key : keys) {
        if (const Record* record = record_at(objects_.guess(key.hash))) {
            __builtin_prefetch(record);
            __builtin_prefetch(reinterpret_cast<const char*>(record + 1) - 1);
        }
    }
    // Or the compiler would find that the function does nothing, and drop the calls.
    asm volatile("");
}

void Registry::prefetch(std::span<const Number> numbers) const {
    boost::container::static_vector<const Record*, prefetch_run> records;
    for (const Number number : numbers.first(std::min(numbers.size(), prefetch_run))) {
        if (const Record* record = find(number)) {
            __builtin_prefetch(record);
            records.push_back(record);
        }
    }
    boost::container::static_vector<Key, prefetch_run> keys;
    for (const Record* record : records) {
        if (record->has_object()) {
            keys.emplace_back(record->object());
        }
    }
    prefetch({keys.data(), keys.size()});
}

std::uint64_t Registry::count_of(Holder holder) const {
    return holder == Holder::nobody ? size() - with_holder_ : numbers_of(holder).size();
}

std::uint64_t Registry::count_of(Holder holder, std::span<const Range> ranges) const {
    const NumberSet& numbers = numbers_of(holder);
    std::uint64_t count = 0;
    for (const Range range : ranges) {
        count += numbers.count_in(range);
    }
    return count;
}

bool Registry::select(const Filter& filter, Range range,
                      const std::function<bool(const Holding&)>& visit) const {
    const NumberSet* narrowest = filter.only_reserved ? &reserved_ : nullptr;
    const auto narrow_to = [&](const NumberSet& numbers) {
        if (narrowest == nullptr || numbers.size() < narrowest->size()) {
            narrowest = &numbers;
        }
    };
    if (filter.holder && filter.holder != Holder::nobody) {
        narrow_to(numbers_of(*filter.holder));
    }
    Slot tag = no_slot;
    if (!filter.tag.empty()) {
        tag = find_tag(Key{filter.tag});
        narrow_to(tag == no_slot ? no_numbers() : tags_[tag].numbers);
    }
    const auto offer = [&](NumberedSlot entry) {
        const Record& record = records_[entry.slot];
        const bool matches = (!filter.holder || record.holder() == filter.holder) &&
                             (tag == no_slot || record.tag == tag) &&
                             (!filter.only_reserved || !record.has_object()) &&
                             (!filter.latest_stamp || record.stamp() <= filter.latest_stamp);
        return !matches || visit(describe(record));
    };
    if (narrowest != nullptr) {
        return narrowest->visit(
            range, [&](Number number) { return offer({number, slots_.find(number)}); });
    }
    if (filter.latest_stamp) {
        const auto stamp_of = [&](NumberedSlot entry) { return records_[entry.slot].stamp(); };
        return slots_.visit_up_to(*filter.latest_stamp, stamp_of, range, offer);
    }
    return slots_.visit(range, offer);
}

void Registry::add(Number number, const Key& key, const Terms& terms, Seq since,
                   Milliseconds stamp) {
    const Slot slot = records_.add();
    Record& record = records_[slot];
    record.number = number;
    attach_object(slot, record, key);
    attach_holder(record, terms.holder, since, stamp);
    if (!terms.tag.empty()) {
        attach_tag(record, terms.tag);
    }
    slots_.insert({number, slot}, record.stamp());
}

bool Registry::remove(Number number) {
    const Slot slot = slots_.erase(number);
    Record& record = records_[slot];
    const bool had_object = record.has_object();
    detach_object(slot, record);
    discard(slot, record);
    return had_object;
}

Result<Number> Registry::remove(const Key& key) {
    const Slot slot =
        objects_.extract(key.hash, [&](Slot other) { return records_[other].is_of(key.text); });
    if (slot == no_slot) {
        return Refusal::bad_key;
    }
    Record& record = records_[slot];
    const Number number = record.number;
    slots_.erase(number);
    record.clear_object();
    discard(slot, record);
    return number;
}

void Registry::set_object(Number number, const Key& key) {
    const Slot slot = slot_of(number);
    detach_object(slot, records_[slot]);
    attach_object(slot, records_[slot], key);
}

void Registry::set_tag(Number number, std::string_view tag) {
    Record& record = records_[slot_of(number)];
    if (describe(record).tag == tag) {
        return;
    }
    if (record.tag != no_slot) {
        detach_tag(record);
    }
    if (!tag.empty()) {
        attach_tag(record, tag);
    }
}

void Registry::transfer(Number number, Holder to, Seq since, Milliseconds stamp) {
    const Slot slot = slot_of(number);
    Record& record = records_[slot];
    // The map keeps lower bounds of the stamps, which a later stamp leaves true.
    const bool is_earlier = stamp < record.stamp();
    if (record.holder() == to) {
        record.set_holder(to, since, stamp);
    } else {
        detach_holder(record);
        attach_holder(record, to, since, stamp);
    }
    if (is_earlier) {
        slots_.erase(number);
        slots_.insert({number, slot}, record.stamp());
    }
}

void Registry::index_objects() {
    const auto list = [&](const auto& add) {
        slots_.visit(all_numbers, [&](NumberedSlot entry) {
            if (const Record& record = records_[entry.slot]; record.has_object()) {
                add(Key{record.object()}.hash, entry.slot);
            }
            return true;
        });
    };
    objects_.fill(size(), list, [&](Slot one, Slot other) {
        if (records_[one].is_of(records_[other].object())) {
            throw std::runtime_error("one object has both number " +
                                     std::to_string(records_[one].number) + " and number " +
                                     std::to_string(records_[other].number));
        }
    });
    is_indexing_ = true;
}

Slot Registry::slot_of(Number number) const {
    const Slot slot = slots_.find(number);
    if (slot == no_slot) {
        throw std::logic_error("number " + std::to_string(number) + " is not held");
    }
    return slot;
}

Slot Registry::find_tag(const Key& tag) const {
    return tag_index_.find(tag.hash, [&](Slot slot) { return tags_[slot].text == tag.text; });
}

const NumberSet& Registry::numbers_of(Holder holder) const {
    const auto found = holders_.find(holder);
    return found == holders_.end() ? no_numbers() : found->second;
}

inline void Registry::attach_object(Slot slot, Record& record, const Key& key) {
    record.set_object(key.text);
    if (key.text.empty()) {
        reserved_.insert(record.number);
    } else if (is_indexing_) {
        objects_.insert(key.hash, slot);
    }
}

inline void Registry::detach_object(Slot slot, Record& record) {
    if (!record.has_object()) {
        reserved_.erase(record.number);
    } else if (is_indexing_) {
        objects_.erase(Key{record.object()}.hash, slot);
    }
    record.clear_object();
}

inline void Registry::discard(Slot slot, Record& record) {
    detach_holder(record);
    if (record.tag != no_slot) {
        detach_tag(record);
    }
    records_.remove(slot);
}

void Registry::attach_tag(Record& record, std::string_view text) {
    const Key key{text};
    record.tag = find_tag(key);
    if (record.tag == no_slot) {
        record.tag = tags_.add();
        tags_[record.tag].text = text;
        tag_index_.insert(key.hash, record.tag);
    }
    tags_[record.tag].numbers.insert(record.number);
}

void Registry::detach_tag(Record& record) {
    Tag& tag = tags_[record.tag];
    tag.numbers.erase(record.number);
    if (tag.numbers.empty()) {
        tag_index_.erase(Key{tag.text}.hash, record.tag);
        tags_.remove(record.tag);
    }
    record.tag = no_slot;
}

inline void Registry::attach_holder(Record& record, Holder holder, Seq since, Milliseconds stamp) {
    record.set_holder(holder, since, stamp);
    if (holder != Holder::nobody) {
        holders_[holder].insert(record.number);
        ++with_holder_;
    }
}

inline void Registry::detach_holder(const Record& record) {
    if (record.holder() == Holder::nobody) {
        return;
    }
    const auto holder = holders_.find(record.holder());
    holder->second.erase(record.number);
    if (holder->second.empty()) {
        holders_.erase(holder);
    }
    --with_holder_;
}

}  // namespace numberpool
