#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "zone/zone.hpp"

namespace numberhub::zone {

/// One change to a zone. Every step alters the state and writes its record together, so that the
/// two cannot part. It ends with finish(), or with abandon() if its steps only took numbers.
class Change {
public:
    /// Numbers are taken for `lease`, which may be null, and released with its consent.
    explicit Change(Zone& zone, const Lease* lease = nullptr, std::string_view tag = {});

    numberpool::Result<numberpool::Drawn> draw(Target& target, const numberpool::Key& key,
                                               std::string_view hash_key);
    numberpool::Result<PoolId> claim(Number number, const numberpool::Key& key);
    /// These two give the number a new `since`, so that no older `if_seq` can release it.
    void bind(Number reserved, const numberpool::Key& key);
    void repeat(const numberpool::Holding& holding);

    /// Releases a held number, into quarantine if another process may still be using it.
    void release(const numberpool::Holding& holding);
    /// Releases a lease's numbers, or only those that have no object. Returns how many.
    std::size_t release_all(const Lease& lease, bool only_reserved);
    /// Passes a held number to this change's lease.
    void transfer(const numberpool::Holding& holding);

    const Lease& set_lease(const LeaseRecord& record);
    void set_progress(const LeaseProgress& progress);
    void end_lease(const Lease& lease);
    void issue(std::string_view sequence, std::uint64_t first, std::uint64_t count);

    /// Creates the zone if it does not exist. While a restore is not over, new pools are suspended.
    void set_layout(const ZoneLayout& layout);
    void set_restored_until(Instant until);
    void set_suspended(PoolId pool, bool suspended);
    void set_file_digest(std::uint64_t digest);

    [[nodiscard]] bool is_empty() const { return is_empty_; }

    /// Gives the change the next seq. One that has no steps is dropped.
    void finish(Cause cause);
    /// Keeps the steps without a seq or an event, for those that no caller can tell from none.
    void finish_quietly();
    void abandon();
    /// The whole change that deletes the zone.
    void finish_by_deleting();

private:
    void create(const ZoneLayout& layout);
    void start_sequence(const SequenceLayout& sequence);
    void record_taken(Step step, Number number, std::string_view object);
    /// Says whose numbers follow, and returns their lease, if any.
    const Lease* record_giver(Holder holder);
    /// Returns who may go on using the number, if anyone.
    std::optional<Doubt> record_release(const Lease* lease, const numberpool::Holding& holding);
    /// Records the number's doubt, if it has one of its own.
    void record_doubt(Number number);
    /// For a number of `lease` that is about to get a new `since`.
    void keep_inherited_doubt(const Lease* lease, const numberpool::Holding& holding);
    /// This change is not the lease's own, so its owner must look at what it holds.
    void revise(const Lease& lease);
    void revise_all_leases();

    Zone& zone_;
    const Lease* lease_;
    RecordWriter writer_;
    numberpool::Terms terms_;
    const Lease* giver_ = nullptr;
    /// The last quarantine recorded.
    std::string quarantine_owner_;
    Instant quarantine_deadline_;
    bool is_empty_ = true;
    bool has_terms_ = false;
};

}  // namespace numberhub::zone
