#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>

#include "numberpool/number.hpp"
#include "zone/layout_reader.hpp"
#include "zone/limits.hpp"

namespace numberhub::zone {

class NodeClock;

[[nodiscard]] std::uint64_t unpredictable_bits();
[[nodiscard]] numberpool::Milliseconds time_since_1970();

struct Options {
    Limits limits;
    /// A zone's journal grows by at least this before a snapshot is due.
    std::size_t snapshot_bytes = std::size_t{1} << 20U;
    /// The fewest numbers that one commit adds to a snapshot under way.
    std::size_t snapshot_piece = 1024;
    /// Once a commit has this much of a zone, its releases no longer name their objects.
    std::size_t named_release_bytes = std::size_t{256} << 20U;

    // Any thread may call these. A simulation replaces them.
    std::function<std::uint64_t()> random = unpredictable_bits;
    std::function<numberpool::Milliseconds()> wall = time_since_1970;
};

/// What the zones of one thread share.
struct Environment : Options {
    std::shared_ptr<const Templates> templates;
    /// How many zones exist, on all threads.
    std::atomic<std::size_t>* zone_count = nullptr;
    NodeClock* node_clock = nullptr;
    /// See PastRestores. It is set before any zone is loaded.
    std::uint64_t restore_gap = 0;
    /// The server is stopping, so nothing may start to wait.
    bool is_draining = false;
};

}  // namespace numberhub::zone
