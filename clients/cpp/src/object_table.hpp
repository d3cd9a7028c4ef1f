#pragma once

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>
#include <deque>
#include <string_view>
#include <vector>

#include "numberhub/allocator.hpp"

namespace numberhub::client::detail {

/// The live objects, by key and by number. Once it has grown, it allocates nothing.
class ObjectTable {
public:
    /// Null if the object is there already. Requires that the number is not.
    const Binding* add(std::string_view object, Number number) {
        if (spare_.empty()) {
            spare_.push_back(&bindings_.emplace_back());
        }
        Binding* const binding = spare_.back();
        binding->object = object;
        binding->number = number;
        if (!by_object_.insert(binding).second) {
            return nullptr;
        }
        spare_.pop_back();
        by_number_.emplace(number, binding);
        return binding;
    }

    void remove(const Binding& binding) {
        const auto place = by_number_.find(binding.number);
        spare_.push_back(place->second);
        by_object_.erase(place->second);
        by_number_.erase(place);
    }

    [[nodiscard]] const Binding* find(std::string_view object) const {
        const auto place = by_object_.find(object);
        return place == by_object_.end() ? nullptr : *place;
    }

    [[nodiscard]] const Binding* find(Number number) const {
        const auto place = by_number_.find(number);
        return place == by_number_.end() ? nullptr : place->second;
    }

private:
    /// Hashes and compares bindings as their keys.
    struct ByObject {
        using is_transparent = void;
        using is_avalanching = void;

        static std::string_view key(std::string_view object) { return object; }
        static std::string_view key(const Binding* binding) { return binding->object; }

        std::size_t operator()(const auto& one) const {
            return XXH3_64bits(key(one).data(), key(one).size());
        }
        bool operator()(const auto& one, const auto& other) const { return key(one) == key(other); }
    };

    std::deque<Binding> bindings_;
    std::vector<Binding*> spare_;
    boost::unordered_flat_set<Binding*, ByObject, ByObject> by_object_;
    boost::unordered_flat_map<Number, Binding*> by_number_;
};

}  // namespace numberhub::client::detail
