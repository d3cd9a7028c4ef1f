#pragma once

#include <cstddef>

namespace numberhub::zone {

struct Limits {
    /// Objects or numbers in one request, and entries in one page of a list.
    std::size_t items = 10'000;
    std::size_t zones = 10'000;

    // The rest hold for each zone.
    std::size_t pools = 1'000;
    std::size_t leases = 100'000;
    std::size_t waiters = 10'000;
    std::size_t watchers = 1'000;
    /// How much of the latest changes is kept for watchers that resume.
    std::size_t history_bytes = std::size_t{1} << 20U;
};

}  // namespace numberhub::zone
