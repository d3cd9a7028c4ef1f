#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "zone/state.hpp"

// Which processes may still be using a number. In each function `lease` is the number's holder, or
// null, and the result's view lasts until the zone next changes.

namespace numberhub::zone {

/// Of the process that `lease` took over from. One fact in the lease covers all that it kept, until
/// a number gets a new `since` and must be given a doubt of its own.
[[nodiscard]] inline std::optional<Doubt> inherited_doubt(const ZoneState& state,
                                                          const numberpool::Holding& holding,
                                                          const Lease* lease) {
    if (lease == nullptr || holding.since > lease->inherited_until ||
        lease->inherited_deadline <= state.now) {
        return std::nullopt;
    }
    return Doubt{lease->owner, lease->inherited_deadline};
}

/// The quarantine that the number needs if it is released now. Unless its holder has let go, that
/// one may be using it too.
[[nodiscard]] std::optional<Doubt> doubt_at_release(const ZoneState& state,
                                                    const numberpool::Holding& holding,
                                                    const Lease* lease, bool has_let_go);

/// Gathers numbers during a walk over the holdings, to release those that are alike together.
class BulkRelease {
public:
    void add(Number number, const std::optional<Doubt>& doubt);
    /// Returns how many there were.
    std::size_t release(ZoneState& state) const;

private:
    std::vector<Number> given_up_;
    /// By deadline, and then by owner.
    std::map<Instant, std::map<std::string, std::vector<Number>, std::less<>>> in_doubt_;
};

}  // namespace numberhub::zone
