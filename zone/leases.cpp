#include "zone/leases.hpp"

#include <algorithm>

namespace numberhub::zone {

const Lease* Leases::with_token(std::uint64_t token) const {
    const auto found = by_token_.find(token);
    return found == by_token_.end() ? nullptr : found->second;
}

const Lease* Leases::of_owner(std::string_view owner) const {
    const auto found = by_owner_.find(owner);
    return found == by_owner_.end() ? nullptr : found->second;
}

const Lease* Leases::of_holder(Holder holder) const {
    const auto found = by_holder_.find(holder);
    return found == by_holder_.end() ? nullptr : &found->second;
}

const Lease* Leases::first_to_end() const {
    return by_deadline_.empty() ? nullptr : of_holder(by_deadline_.begin()->second);
}

Holder Leases::unused_holder() {
    // Going round twice as many as are in use keeps them small, and the search short on average.
    const auto span = std::min<std::size_t>(2 * size() + 1, numberpool::max_holder);
    do {
        last_holder_ = last_holder_ < span ? last_holder_ + 1 : 1;
    } while (by_holder_.contains(Holder{last_holder_}));
    return Holder{last_holder_};
}

const Lease& Leases::set(const LeaseRecord& record, Instant now) {
    Lease fresh{record.holder,
                record.token,
                std::string{record.owner},
                record.ttl,
                now + record.ttl,
                record.inherited_deadline,
                record.inherited_until};
    remove(record.holder);
    Lease& lease = by_holder_.emplace(record.holder, std::move(fresh)).first->second;
    by_token_.emplace(lease.token, &lease);
    by_owner_.emplace(lease.owner, &lease);
    by_deadline_.emplace(lease.deadline, lease.holder);
    return lease;
}

void Leases::remove(Holder holder) {
    if (const Lease* lease = of_holder(holder)) {
        by_token_.erase(lease->token);
        by_owner_.erase(lease->owner);
        by_deadline_.erase({lease->deadline, holder});
        by_holder_.erase(holder);
    }
}

void Leases::renew(Holder holder, Instant now) {
    Lease& lease = by_holder_.at(holder);
    set_deadline(lease, now + lease.ttl);
}

void Leases::set_progress(const LeaseProgress& progress) {
    Lease& lease = by_holder_.at(progress.holder);
    lease.revision = progress.revision;
    lease.is_deadline_stored = progress.deadline != Instant{};
    if (lease.is_deadline_stored) {
        set_deadline(lease, progress.deadline);
    }
}

void Leases::set_deadline(Lease& lease, Instant deadline) {
    by_deadline_.erase({lease.deadline, lease.holder});
    lease.deadline = deadline;
    by_deadline_.emplace(lease.deadline, lease.holder);
}

}  // namespace numberhub::zone
