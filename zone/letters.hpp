#pragma once

#include <cstdint>
#include <deque>
#include <span>
#include <string>
#include <vector>

#include "storage/shared_journal.hpp"
#include "zone/batch.hpp"

// What nodes send each other: `zones`, `find`, `sweep` and `configure`, and the replies to those.

namespace numberhub::zone {

[[nodiscard]] std::string write_requests(storage::Session from, std::uint64_t id,
                                         std::span<const Call* const> calls);
[[nodiscard]] std::string write_replies(std::uint64_t id, std::span<const Call> calls);

/// Either kind, read back. The requests point into it.
class Letter {
public:
    /// Throws storage::DamageError.
    explicit Letter(std::string bytes);
    Letter(const Letter&) = delete;
    Letter& operator=(const Letter&) = delete;

    /// Replies have none.
    storage::Session reply_to{};
    std::uint64_t id = 0;
    std::vector<Call> calls;

private:
    class Reader;

    std::string bytes_;
    std::deque<std::vector<Item>> lists_;
    std::deque<ZoneLayout> layouts_;
};

}  // namespace numberhub::zone
