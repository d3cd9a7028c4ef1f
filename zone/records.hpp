#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "numberpool/holding.hpp"
#include "zone/layout.hpp"

// A journal row is a run of records. Each states an outcome ("K has 7"), so replay needs no
// selector, clock or random source, and stating it again does no harm. A change is the records up
// to a `commit`. The values of all enums here are stored: add new ones at the end.

namespace numberhub::zone {

using numberpool::Doubt;
using numberpool::Holder;
using numberpool::Instant;
using numberpool::Milliseconds;
using numberpool::Number;
using numberpool::Seq;

/// What a change was, which decides its event.
enum class Cause : std::uint8_t {
    registered,
    reserved,
    transferred,
    sequence,
    released_by_unregister,
    released_by_sweep,
    released_by_revoke,
    released_by_expiry,
    released_by_takeover,
    lease_granted,
    lease_revoked,
    lease_expired,
    lease_taken_over,
    zone_created,
    zone_deleted,
    zone_configured,
    pool_set,
    pool_removed,
    pool_suspended,
    pool_resumed,
};

/// What became of one number.
enum class Step : std::uint8_t {
    taken,
    /// Taken by a draw that moved its selector's place.
    drawn,
    /// As `bound`, but it keeps its `since`. Only format 1 has it.
    bound_in_place,
    released,
    transferred,
    /// It was reserved, and now has its object.
    bound,
    /// Its holder has asked for it again.
    repeated,
};

struct RowStart {
    /// The last change before this row.
    Seq seq = 0;
    Instant now;
    Milliseconds downtime{0};
    /// Since 1970. It serves only to tell how long the zone was stopped.
    Milliseconds wall{0};
};

/// What a node's clock showed. See NodeClock.
struct ClockReading {
    std::string_view node;
    Instant time;
};

struct LeaseRecord {
    Holder holder = Holder::nobody;
    std::uint64_t token = 0;
    std::string_view owner;
    Milliseconds ttl{0};
    Instant inherited_deadline;
    Seq inherited_until = 0;
};

/// What changes of a lease while it lives.
struct LeaseProgress {
    Holder holder = Holder::nobody;
    Seq revision = 0;
    /// Instant{} once it may have been renewed, as only the first renewal after a load is stored.
    Instant deadline;
};

/// Writes records to the end of a string.
class RecordWriter {
public:
    explicit RecordWriter(std::string& bytes) : bytes_(&bytes) {}

    [[nodiscard]] std::size_t size() const { return bytes_->size(); }

    void row_start(const RowStart& start);
    /// The reading was taken at the row's start, or later.
    void anchor(const ClockReading& reading);
    void clock(Instant now);

    /// For the numbers that are taken, bound or transferred from here to the commit.
    void terms(const numberpool::Terms& terms);
    /// Who loses the numbers from here to the commit.
    void giver(std::string_view owner);
    /// Who may go on using what is released from here on. A deadline of Instant{} ends that.
    void quarantine(const Doubt& doubt);
    void step(Step step, Number number, std::string_view object);
    /// Of a held number.
    void doubt(Number number, const Doubt& doubt);

    void lease_set(const LeaseRecord& lease);
    void lease_progress(const LeaseProgress& progress);
    void lease_ended(Holder holder, std::string_view owner);
    /// The sequence goes on at `first + count`.
    void issued(std::string_view sequence, std::uint64_t first, std::uint64_t count);
    void layout(const ZoneLayout& layout, std::uint64_t seed);
    void suspended(std::string_view pool, bool suspended);
    /// The change that last touched the layout or a suspension.
    void layout_revision(Seq seq);
    /// Until then, processes may still trust the store that this zone was restored from.
    void restored(Instant until);
    /// Stands for the zone's table in the configuration file, as last applied.
    void file_digest(std::uint64_t digest);
    void commit(Cause cause);

    // Only snapshots have these. Each is written as its difference from the one before.
    void held(const numberpool::Holding& holding);
    void cooling(const numberpool::Cooling& cooling);
    void place(Number last_drawn);

private:
    std::string* bytes_;
    numberpool::Holding last_held_;
    numberpool::Cooling last_cooling_;
};

/// Has one method for each of the writer's. Views last as long as the row.
class RecordVisitor {
public:
    virtual ~RecordVisitor() = default;

    virtual void row_start(const RowStart& /*start*/) {}
    virtual void anchor(const ClockReading& /*reading*/) {}
    virtual void clock(Instant /*now*/) {}
    virtual void terms(const numberpool::Terms& /*terms*/) {}
    virtual void giver(std::string_view /*owner*/) {}
    /// Without an owner, it is the giver's.
    virtual void quarantine(const Doubt& /*doubt*/) {}
    virtual void step(Step /*step*/, Number /*number*/, std::string_view /*object*/) {}
    virtual void doubt(Number /*number*/, const Doubt& /*doubt*/) {}
    virtual void lease_set(const LeaseRecord& /*lease*/) {}
    virtual void lease_progress(const LeaseProgress& /*progress*/) {}
    virtual void lease_ended(Holder /*holder*/, std::string_view /*owner*/) {}
    virtual void issued(std::string_view /*sequence*/, std::uint64_t /*first*/,
                        std::uint64_t /*count*/) {}
    virtual void layout(const ZoneLayout& /*layout*/, std::uint64_t /*seed*/) {}
    virtual void suspended(std::string_view /*pool*/, bool /*suspended*/) {}
    virtual void layout_revision(Seq /*seq*/) {}
    virtual void restored(Instant /*until*/) {}
    virtual void file_digest(std::uint64_t /*digest*/) {}
    virtual void commit(Cause /*cause*/) {}
    virtual void held(const numberpool::Holding& /*holding*/) {}
    virtual void cooling(const numberpool::Cooling& /*cooling*/) {}
    virtual void place(Number /*last_drawn*/) {}
};

/// Throws storage::DamageError if the bytes are not records.
void read_records(std::string_view row, RecordVisitor& visitor);

}  // namespace numberhub::zone
