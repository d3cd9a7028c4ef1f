#pragma once

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <boost/unordered/unordered_flat_set.hpp>
#include <cstdint>
#include <string_view>

#include "clients/cpp/src/number_map.hpp"
#include "numberhub/allocator.hpp"

namespace numberhub::client::detail {

/// The live objects, by key and by number.
class ObjectTable {
public:
    /// Returns false if the object is there already. Requires that the number is not.
    bool add(std::string_view object, Number number) {
        const Probe probe{hash_of(object), object, records_};
        if (by_object_.contains(probe)) {
            return false;
        }
        const Records::Place place = records_.add(number).first;
        Record& record = records_[place];
        record.binding.object = object;
        record.binding.number = number;
        record.hash = probe.hash;
        by_object_.insert({probe.hash, place});
        return true;
    }

    /// Returns whether it was there.
    bool remove(Number number) {
        return records_.remove(number, [this](Records::Place place) {
            // The next add() writes it.
            __builtin_prefetch(records_[place].binding.object.data());
            by_object_.erase(Entry{records_[place].hash, place});
        });
    }

    [[nodiscard]] const Binding* find(std::string_view object) const {
        const auto entry = by_object_.find(Probe{hash_of(object), object, records_});
        return entry == by_object_.end() ? nullptr : &records_[entry->place].binding;
    }

    [[nodiscard]] const Binding* find(Number number) const {
        const Record* const record = records_.find(number);
        return record == nullptr ? nullptr : &record->binding;
    }

private:
    /// With the hash in both of these, neither a removal nor a rehash reads a key.
    struct Record {
        Binding binding;
        std::uint32_t hash = 0;
    };
    using Records = NumberMap<Record>;

    struct Entry {
        std::uint32_t hash;
        Records::Place place;
    };

    struct Probe {
        std::uint32_t hash;
        std::string_view object;
        const Records& records;
    };

    struct ByObject {
        using is_transparent = void;

        std::size_t operator()(const auto& hashed) const { return hashed.hash; }
        bool operator()(Entry one, Entry other) const { return one.place == other.place; }
        bool operator()(const Probe& probe, Entry entry) const {
            return probe.hash == entry.hash &&
                   probe.object == probe.records[entry.place].binding.object;
        }
    };

    static std::uint32_t hash_of(std::string_view object) {
        return static_cast<std::uint32_t>(XXH3_64bits(object.data(), object.size()));
    }

    Records records_;
    boost::unordered_flat_set<Entry, ByObject, ByObject> by_object_;
};

}  // namespace numberhub::client::detail
