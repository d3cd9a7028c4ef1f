#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "numberpool/holding.hpp"
#include "numberpool/key_index.hpp"
#include "numberpool/number_set.hpp"
#include "numberpool/record.hpp"
#include "numberpool/result.hpp"
#include "numberpool/slot_map.hpp"

namespace numberpool {

/// The held numbers, found by number, object, holder, tag or age. It knows nothing of pools.
/// A change that names a number which is not held throws std::logic_error, and does nothing.
class Registry {
public:
    [[nodiscard]] const Record* find(Number number) const { return record_at(slots_.find(number)); }
    [[nodiscard]] const Record* find(const Key& key) const;
    void prefetch(std::span<const Key> keys) const;
    void prefetch(std::span<const Number> numbers) const;
    [[nodiscard]] Holding describe(const Record& record) const {
        return {.number = record.number,
                .object = record.object(),
                .tag = record.tag == no_slot ? std::string_view{} : tags_[record.tag].text,
                .holder = record.holder(),
                .since = record.since(),
                .stamp = record.stamp()};
    }
    [[nodiscard]] std::uint64_t size() const { return slots_.size(); }
    [[nodiscard]] std::uint64_t count_of(Holder holder) const;
    /// Requires a holder other than `nobody`.
    [[nodiscard]] std::uint64_t count_of(Holder holder, std::span<const Range> ranges) const;

    /// Visits the matches in `range`, and returns false if `visit` did. It ignores `filter.pool`.
    bool select(const Filter& filter, Range range,
                const std::function<bool(const Holding&)>& visit) const;

    /// Requires a number and a key that are not there yet, and a key and holder within the limits.
    void add(Number number, const Key& key, const Terms& terms, Seq since, Milliseconds stamp);
    /// Returns whether the number had an object.
    bool remove(Number number);
    /// Refuses an object that has no number as a bad key, or returns the number.
    Result<Number> remove(const Key& key);
    /// An empty key or tag takes the number's away.
    void set_object(Number number, const Key& key);
    void set_tag(Number number, std::string_view tag);
    void transfer(Number number, Holder to, Seq since, Milliseconds stamp);

    /// For loading an empty registry: objects cannot be found, and keys need no hash, until
    /// index_objects(). That throws std::runtime_error if an object has two numbers.
    void put_off_indexing() { is_indexing_ = false; }
    void index_objects();

private:
    /// Lives while a number has it.
    struct Tag {
        std::string text;
        NumberSet numbers;
        Slot next_vacant = no_slot;
    };

    [[nodiscard]] const Record* record_at(Slot slot) const {
        return slot == no_slot ? nullptr : &records_[slot];
    }
    [[nodiscard]] Slot slot_of(Number number) const;
    [[nodiscard]] Slot find_tag(const Key& tag) const;
    [[nodiscard]] const NumberSet& numbers_of(Holder holder) const;

    void attach_object(Slot slot, Record& record, const Key& key);
    void detach_object(Slot slot, Record& record);
    /// Requires that it has no object.
    void discard(Slot slot, Record& record);
    void attach_tag(Record& record, std::string_view text);
    void detach_tag(Record& record);
    void attach_holder(Record& record, Holder holder, Seq since, Milliseconds stamp);
    void detach_holder(const Record& record);

    Slab<Record, &Record::number> records_;
    SlotMap<Milliseconds> slots_;
    KeyIndex objects_;
    bool is_indexing_ = true;
    NumberSet reserved_;
    Slab<Tag, &Tag::next_vacant> tags_;
    KeyIndex tag_index_;
    /// Has no entry for `nobody`, and no empty set.
    boost::unordered_flat_map<Holder, NumberSet> holders_;
    std::uint64_t with_holder_ = 0;
};

}  // namespace numberpool
