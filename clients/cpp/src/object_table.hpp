#pragma once

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <boost/unordered/unordered_flat_set.hpp>
#include <deque>
#include <string_view>
#include <vector>

#include "clients/cpp/src/number_map.hpp"
#include "numberhub/allocator.hpp"

namespace numberhub::client::detail {

/// The live objects, by key and by number. Its records, and their keys' memory, are used again.
class ObjectTable {
public:
    /// Returns false if the object is there already. Requires that the number is not.
    bool add(std::string_view object, Number number) {
        if (spare_.empty()) {
            spare_.push_back(&bindings_.emplace_back());
        }
        const Hashed entry{hash_of(object), spare_.back()};
        entry.binding->object = object;
        entry.binding->number = number;
        if (!by_object_.insert(entry).second) {
            return false;
        }
        spare_.pop_back();
        by_number_.emplace(number, entry);
        return true;
    }

    /// Returns whether it was there.
    bool remove(Number number) {
        const auto place = by_number_.find(number);
        if (place == by_number_.end()) {
            return false;
        }
        Binding* const binding = place->second.binding;
        // The next add() writes it.
        __builtin_prefetch(binding->object.data());
        spare_.push_back(binding);
        by_object_.erase(place->second);
        by_number_.erase(place);
        return true;
    }

    [[nodiscard]] const Binding* find(std::string_view object) const {
        const auto place = by_object_.find(object);
        return place == by_object_.end() ? nullptr : place->binding;
    }

    [[nodiscard]] const Binding* find(Number number) const {
        const auto place = by_number_.find(number);
        return place == by_number_.end() ? nullptr : place->second.binding;
    }

private:
    /// With the hash beside it, neither a removal nor a rehash reads a key.
    struct Hashed {
        std::size_t hash;
        Binding* binding;
    };

    static std::size_t hash_of(std::string_view object) {
        return XXH3_64bits(object.data(), object.size());
    }

    struct ByObject {
        using is_transparent = void;
        using is_avalanching = void;

        std::size_t operator()(const Hashed& entry) const { return entry.hash; }
        std::size_t operator()(std::string_view object) const { return hash_of(object); }

        bool operator()(const Hashed& one, const Hashed& other) const {
            return one.binding == other.binding ||
                   (one.hash == other.hash && one.binding->object == other.binding->object);
        }
        bool operator()(std::string_view object, const Hashed& entry) const {
            return object == entry.binding->object;
        }
    };

    std::deque<Binding> bindings_;
    std::vector<Binding*> spare_;
    boost::unordered_flat_set<Hashed, ByObject, ByObject> by_object_;
    NumberMap<Hashed> by_number_;
};

}  // namespace numberhub::client::detail
