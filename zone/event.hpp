#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "numberpool/number.hpp"

namespace numberhub::zone {

enum class EventKind : std::uint8_t {
    registered,
    reserved,
    released,
    transferred,
    lease,
    sequence,
    layout
};

/// One change, as a watcher sees it. Empty texts are absent.
struct Event {
    EventKind kind = EventKind::layout;
    std::string_view zone;
    numberpool::Seq seq = 0;

    /// For `registered`, `reserved`, `released` and `transferred`.
    std::vector<numberpool::Number> numbers;
    /// One for each number, empty where it has no object. There are none for `reserved`.
    std::vector<std::string_view> objects;
    /// Those of `numbers` that were held already, and only asked for again.
    std::vector<numberpool::Number> existing;

    /// Why it happened, for `released`, `lease` and `layout`.
    std::string_view cause;
    std::string_view owner;
    std::string_view to;
    std::string_view tag;

    /// For `sequence`.
    std::string_view sequence;
    std::uint64_t first = 0;
    std::uint64_t count = 0;
};

}  // namespace numberhub::zone
