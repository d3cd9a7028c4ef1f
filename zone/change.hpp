#pragma once

#include <span>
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
    void bind(Number reserved, const numberpool::Key& key);

    /// Releases a held number, into quarantine if another process may still be using it.
    void release(const numberpool::Holding& holding);
    /// Releases a lease's numbers, or only those that have no object. Returns how many.
    std::size_t release_all(const Lease& lease, bool only_reserved);
    /// Passes a held number to this change's lease.
    void transfer(const numberpool::Holding& holding);

    const Lease& set_lease(const LeaseRecord& record);
    void end_lease(const Lease& lease);
    void issue(std::string_view sequence, std::uint64_t first, std::uint64_t count);

    /// Creates the zone if it does not exist.
    void set_layout(const ZoneLayout& layout);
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
    void record_taken(Step step, Number number, std::string_view object);
    /// Says whose numbers follow, and returns their lease, if any.
    const Lease* record_giver(Holder holder);
    /// Returns until when some process may go on using the number, or Instant{} if none may.
    Instant record_release(const Lease* lease, const numberpool::Holding& holding);

    Zone& zone_;
    RecordWriter writer_;
    numberpool::Terms terms_;
    const Lease* giver_ = nullptr;
    Instant quarantine_;
    bool is_empty_ = true;
    bool has_terms_ = false;
};

}  // namespace numberhub::zone
