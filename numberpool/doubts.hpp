#pragma once

#include <optional>
#include <string>

#include "numberpool/coolings.hpp"

namespace numberpool {

/// The held numbers that some process other than their holder may still be using. Once such a
/// number is released, its quarantine carries the doubt.
class Doubts {
public:
    [[nodiscard]] bool empty() const { return by_deadline_.size() == 0; }

    /// It may have run out since the last drop_ended(). Its view lasts until the next change.
    [[nodiscard]] std::optional<Doubt> find(Number number) const {
        const auto found = by_deadline_.find(number);
        return found ? std::optional{Doubt{found->owner, found->until}} : std::nullopt;
    }

    /// Joins it with the doubt that the number has, if any.
    void add(Number number, const Doubt& doubt) {
        const auto known = find(number);
        const Doubt joined = known ? known->joined_with(doubt) : doubt;
        const std::string owner{joined.owner};
        remove(number);
        by_deadline_.add({number, joined.deadline, owner});
    }

    void remove(Number number) {
        if (find(number)) {
            by_deadline_.remove(number);
        }
    }

    void drop_ended(Instant now) {
        by_deadline_.thaw(now, [](Number /*number*/) {});
    }

private:
    Coolings by_deadline_;
};

}  // namespace numberpool
