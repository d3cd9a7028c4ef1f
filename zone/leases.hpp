#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "zone/records.hpp"

namespace numberhub::zone {

struct Lease {
    Holder holder = Holder::nobody;
    std::uint64_t token = 0;
    std::string owner;
    Milliseconds ttl{0};
    Instant deadline;
    /// The deadline of the lease whose objects this one kept in a takeover.
    Instant inherited_deadline;
    /// Those objects have a `since` up to this.
    Seq inherited_until = 0;
    /// The last change that anyone else made to what it holds.
    Seq revision = 0;
    /// It has not been renewed since its zone was loaded, so the next load need not prolong it.
    bool is_deadline_stored = false;

    [[nodiscard]] LeaseProgress progress() const {
        return {holder, revision, is_deadline_stored ? deadline : Instant{}};
    }
    [[nodiscard]] LeaseRecord record() const {
        return {holder, token, owner, ttl, inherited_deadline, inherited_until};
    }
};

/// A zone's live leases. A pointer to one lasts until it is replaced or removed.
class Leases {
public:
    Leases() = default;
    Leases(Leases&&) = default;
    Leases& operator=(Leases&&) = default;

    [[nodiscard]] const Lease* with_token(std::uint64_t token) const;
    [[nodiscard]] const Lease* of_owner(std::string_view owner) const;
    [[nodiscard]] const Lease* of_holder(Holder holder) const;
    [[nodiscard]] const Lease* first_to_end() const;
    [[nodiscard]] std::size_t size() const { return by_holder_.size(); }
    [[nodiscard]] const std::map<std::string_view, Lease*>& by_owner() const { return by_owner_; }

    [[nodiscard]] Holder unused_holder();
    /// Replaces any lease of the same holder. Its time runs from `now`.
    const Lease& set(const LeaseRecord& record, Instant now);
    void remove(Holder holder);
    void renew(Holder holder, Instant now);
    /// Requires a lease of that holder. Without a deadline, it keeps the one that it has.
    void set_progress(const LeaseProgress& progress);

private:
    void set_deadline(Lease& lease, Instant deadline);

    std::unordered_map<Holder, Lease> by_holder_;
    std::unordered_map<std::uint64_t, Lease*> by_token_;
    std::map<std::string_view, Lease*> by_owner_;
    std::set<std::pair<Instant, Holder>> by_deadline_;
    std::uint32_t last_holder_ = 0;
};

}  // namespace numberhub::zone
