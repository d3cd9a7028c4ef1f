#pragma once

#include <algorithm>
#include <boost/container/static_vector.hpp>
#include <concepts>
#include <cstddef>
#include <span>

#include "numberpool/hub.hpp"
#include "zone/batch.hpp"

namespace numberhub::zone {

inline std::string_view object_of(const Item& item) {
    return item.object;
}

inline std::string_view object_of(const Call& call) {
    return call.request.object;
}

/// Call it before working on each of a list's numbers, items or calls in turn. Now and then it
/// brings the holdings of the next few into the cache.
template <typename Member>
void prefetch_from(std::size_t index, std::span<Member> list,
                   const numberpool::NumberPoolHub& numbers) {
    using numberpool::prefetch_run;
    if (index % prefetch_run != 0 || index + 1 == list.size()) {
        return;
    }
    const auto run = list.subspan(index, std::min(prefetch_run, list.size() - index));
    if constexpr (std::integral<Member>) {
        numbers.prefetch(run);
    } else {
        boost::container::static_vector<numberpool::Key, prefetch_run> keys;
        for (const Member& member : run) {
            if (!object_of(member).empty()) {
                keys.emplace_back(object_of(member));
            }
        }
        numbers.prefetch({keys.data(), keys.size()});
    }
}

}  // namespace numberhub::zone
