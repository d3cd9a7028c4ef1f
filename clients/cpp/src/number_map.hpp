#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstddef>
#include <cstdint>

#include "numberhub/result.hpp"

namespace numberhub::client::detail {

/// Most selectors give runs of neighbouring numbers. Keeping eight of them together in the table
/// saves most of its cache misses. Boost takes the place from the high bits, and a tag from the
/// low.
struct NeighbourHash {
    using is_avalanching = void;

    std::size_t operator()(Number number) const {
        constexpr std::uint64_t golden_ratio = 0x9e37'79b9'7f4a'7c15;
        return ((number >> 3U) * golden_ratio) ^ (number << 5U & 0xe0U);
    }
};

template <class Value>
using NumberMap = boost::unordered_flat_map<Number, Value, NeighbourHash>;

}  // namespace numberhub::client::detail
