#include "zone/records.hpp"

#include "zone/bytes.hpp"
#include "zone/layout_bytes.hpp"

namespace numberhub::zone {
namespace {

/// The values below `commit` are those of Step.
enum class Record : std::uint8_t {
    commit = 16,
    row_start,
    clock,
    terms,
    giver,
    /// Only format 1 has it.
    quarantine_for_giver,
    lease_set,
    lease_ended,
    issued,
    layout,
    suspended,
    file_digest,
    held,
    cooling,
    place,
    // Format 2 adds these.
    anchor,
    quarantine,
    doubt,
    lease_progress,
    layout_revision,
    restored,
    /// A `cooling` with the deadline of its quarantine.
    quarantined,
    /// One more number that cools just as the last one does.
    cooling_too,
};

std::int64_t nanoseconds(Instant instant) {
    return std::chrono::nanoseconds{instant.time_since_epoch()}.count();
}

void put_instant(std::string& bytes, Instant instant) {
    put_difference(bytes, nanoseconds(instant));
}

// No zone lives to see these, and they leave room for the sums that are made of times.
constexpr std::chrono::nanoseconds latest_instant = std::chrono::years{140};
constexpr std::chrono::nanoseconds latest_thaw = latest_instant + numberpool::max_cooldown;
constexpr Milliseconds longest_ttl = std::chrono::years{1};
constexpr Milliseconds longest_time{max_safe_integer};

template <typename Duration>
Duration bounded(Duration time, Duration most) {
    if (time < -most || time > most) {
        ByteReader::fail();
    }
    return time;
}

template <typename Duration>
Duration read_time(ByteReader& reader, Duration most) {
    return bounded(Duration{reader.difference()}, most);
}

Instant bounded(Instant instant, std::chrono::nanoseconds latest) {
    if (instant < Instant{} || instant > Instant{latest}) {
        ByteReader::fail();
    }
    return instant;
}

Instant read_instant(ByteReader& reader) {
    return bounded(Instant{std::chrono::nanoseconds{reader.difference()}}, latest_instant);
}

Doubt read_doubt(ByteReader& reader) {
    return {reader.text(), read_instant(reader)};
}

void put_doubt(std::string& bytes, const Doubt& doubt) {
    put_text(bytes, doubt.owner);
    put_instant(bytes, doubt.deadline);
}

Holder read_holder(ByteReader& reader) {
    return reader.choice(Holder{numberpool::max_holder});
}

// Arguments are evaluated in no fixed order, so fields are read into variables or braces first.
class RowReader {
public:
    RowReader(std::string_view row, RecordVisitor& visitor) : reader_(row), visitor_(visitor) {}

    void read_all() {
        while (!reader_.at_end()) {
            const auto kind = reader_.choice(Record::cooling_too);
            if (const auto step = static_cast<Step>(kind); step <= Step::repeated) {
                const auto number = reader_.integer32();
                visitor_.step(step, number, reader_.text());
            } else {
                read(kind);
            }
        }
    }

private:
    void read(Record kind) {
        switch (kind) {
            case Record::commit:
                return visitor_.commit(reader_.choice(Cause::pool_resumed));
            case Record::row_start:
                return visitor_.row_start({reader_.integer(), read_instant(reader_),
                                           read_time(reader_, longest_time),
                                           read_time(reader_, longest_time)});
            case Record::anchor:
                return visitor_.anchor({reader_.text(), read_instant(reader_)});
            case Record::clock:
                return visitor_.clock(read_instant(reader_));
            case Record::terms:
                return visitor_.terms({read_holder(reader_), reader_.text(), reader_.text()});
            case Record::giver:
                return visitor_.giver(reader_.text());
            case Record::quarantine_for_giver:
                return visitor_.quarantine({{}, read_instant(reader_)});
            case Record::quarantine:
                return visitor_.quarantine(read_doubt(reader_));
            case Record::doubt: {
                const auto number = reader_.integer32();
                return visitor_.doubt(number, read_doubt(reader_));
            }
            case Record::lease_set:
                return visitor_.lease_set({read_holder(reader_), reader_.integer(), reader_.text(),
                                           read_time(reader_, longest_ttl), read_instant(reader_),
                                           reader_.integer()});
            case Record::lease_progress:
                return visitor_.lease_progress(
                    {read_holder(reader_), reader_.integer(), read_instant(reader_)});
            case Record::lease_ended: {
                const auto holder = read_holder(reader_);
                return visitor_.lease_ended(holder, reader_.text());
            }
            case Record::issued: {
                const auto sequence = reader_.text();
                const auto first = reader_.integer();
                return visitor_.issued(sequence, first, reader_.integer());
            }
            case Record::layout: {
                const auto layout = read_layout(reader_);
                return visitor_.layout(layout, reader_.integer());
            }
            case Record::suspended: {
                const auto pool = reader_.text();
                return visitor_.suspended(pool, reader_.integer_up_to(1) == 1);
            }
            case Record::layout_revision:
                return visitor_.layout_revision(reader_.integer());
            case Record::restored:
                return visitor_.restored(read_instant(reader_));
            case Record::file_digest:
                return visitor_.file_digest(reader_.integer());
            case Record::held:
                return read_held();
            case Record::cooling:
            case Record::quarantined:
                return read_cooling(kind == Record::quarantined);
            case Record::cooling_too:
                cooling_.number += static_cast<Number>(reader_.difference());
                return visitor_.cooling(cooling_);
            case Record::place:
                return visitor_.place(reader_.integer32());
        }
        ByteReader::fail();
    }

    void read_held() {
        held_.number += static_cast<Number>(reader_.difference());
        held_.object = reader_.text();
        held_.tag = reader_.text();
        held_.holder = read_holder(reader_);
        held_.since += static_cast<Seq>(reader_.difference());
        held_.stamp = bounded(held_.stamp + read_time(reader_, longest_time), longest_time);
        visitor_.held(held_);
    }

    void read_cooling(bool has_deadline) {
        cooling_.number += static_cast<Number>(reader_.difference());
        cooling_.until = bounded(cooling_.until + read_time(reader_, latest_thaw), latest_thaw);
        cooling_.owner = reader_.text();
        cooling_.deadline =
            has_deadline ? bounded(cooling_.until - read_time(reader_, latest_thaw), latest_thaw)
                         : Instant{};
        visitor_.cooling(cooling_);
    }

    ByteReader reader_;
    RecordVisitor& visitor_;
    numberpool::Holding held_;
    numberpool::Cooling cooling_;
};

}  // namespace

void RecordWriter::row_start(const RowStart& start) {
    put_choice(*bytes_, Record::row_start);
    put_integer(*bytes_, start.seq);
    put_instant(*bytes_, start.now);
    put_difference(*bytes_, start.downtime.count());
    put_difference(*bytes_, start.wall.count());
}

void RecordWriter::anchor(const ClockReading& reading) {
    put_choice(*bytes_, Record::anchor);
    put_text(*bytes_, reading.node);
    put_instant(*bytes_, reading.time);
}

void RecordWriter::clock(Instant now) {
    put_choice(*bytes_, Record::clock);
    put_instant(*bytes_, now);
}

void RecordWriter::terms(const numberpool::Terms& terms) {
    put_choice(*bytes_, Record::terms);
    put_choice(*bytes_, terms.holder);
    put_text(*bytes_, terms.owner);
    put_text(*bytes_, terms.tag);
}

void RecordWriter::giver(std::string_view owner) {
    put_choice(*bytes_, Record::giver);
    put_text(*bytes_, owner);
}

void RecordWriter::quarantine(const Doubt& doubt) {
    put_choice(*bytes_, Record::quarantine);
    put_doubt(*bytes_, doubt);
}

void RecordWriter::doubt(Number number, const Doubt& doubt) {
    put_choice(*bytes_, Record::doubt);
    put_integer(*bytes_, number);
    put_doubt(*bytes_, doubt);
}

void RecordWriter::step(Step step, Number number, std::string_view object) {
    put_choice(*bytes_, step);
    put_integer(*bytes_, number);
    put_text(*bytes_, object);
}

void RecordWriter::lease_set(const LeaseRecord& lease) {
    put_choice(*bytes_, Record::lease_set);
    put_choice(*bytes_, lease.holder);
    put_integer(*bytes_, lease.token);
    put_text(*bytes_, lease.owner);
    put_difference(*bytes_, lease.ttl.count());
    put_instant(*bytes_, lease.inherited_deadline);
    put_integer(*bytes_, lease.inherited_until);
}

void RecordWriter::lease_progress(const LeaseProgress& progress) {
    put_choice(*bytes_, Record::lease_progress);
    put_choice(*bytes_, progress.holder);
    put_integer(*bytes_, progress.revision);
    put_instant(*bytes_, progress.deadline);
}

void RecordWriter::lease_ended(Holder holder, std::string_view owner) {
    put_choice(*bytes_, Record::lease_ended);
    put_choice(*bytes_, holder);
    put_text(*bytes_, owner);
}

void RecordWriter::issued(std::string_view sequence, std::uint64_t first, std::uint64_t count) {
    put_choice(*bytes_, Record::issued);
    put_text(*bytes_, sequence);
    put_integer(*bytes_, first);
    put_integer(*bytes_, count);
}

void RecordWriter::layout(const ZoneLayout& layout, std::uint64_t seed) {
    put_choice(*bytes_, Record::layout);
    put_layout(*bytes_, layout);
    put_integer(*bytes_, seed);
}

void RecordWriter::suspended(std::string_view pool, bool suspended) {
    put_choice(*bytes_, Record::suspended);
    put_text(*bytes_, pool);
    put_integer(*bytes_, suspended ? 1 : 0);
}

void RecordWriter::layout_revision(Seq seq) {
    put_choice(*bytes_, Record::layout_revision);
    put_integer(*bytes_, seq);
}

void RecordWriter::restored(Instant until) {
    put_choice(*bytes_, Record::restored);
    put_instant(*bytes_, until);
}

void RecordWriter::file_digest(std::uint64_t digest) {
    put_choice(*bytes_, Record::file_digest);
    put_integer(*bytes_, digest);
}

void RecordWriter::commit(Cause cause) {
    put_choice(*bytes_, Record::commit);
    put_choice(*bytes_, cause);
}

void RecordWriter::held(const numberpool::Holding& holding) {
    put_choice(*bytes_, Record::held);
    put_difference(*bytes_, std::int64_t{holding.number} - last_held_.number);
    put_text(*bytes_, holding.object);
    put_text(*bytes_, holding.tag);
    put_choice(*bytes_, holding.holder);
    put_difference(*bytes_, static_cast<std::int64_t>(holding.since - last_held_.since));
    put_difference(*bytes_, (holding.stamp - last_held_.stamp).count());
    last_held_ = holding;
}

void RecordWriter::cooling(const numberpool::Cooling& cooling) {
    const bool is_quarantine = !cooling.owner.empty();
    if (cooling.until == last_cooling_.until && cooling.owner == last_cooling_.owner &&
        cooling.deadline == last_cooling_.deadline) {
        put_choice(*bytes_, Record::cooling_too);
        put_difference(*bytes_, std::int64_t{cooling.number} - last_cooling_.number);
        last_cooling_.number = cooling.number;
        return;
    }
    put_choice(*bytes_, is_quarantine ? Record::quarantined : Record::cooling);
    put_difference(*bytes_, std::int64_t{cooling.number} - last_cooling_.number);
    put_difference(*bytes_, nanoseconds(cooling.until) - nanoseconds(last_cooling_.until));
    put_text(*bytes_, cooling.owner);
    if (is_quarantine) {
        put_difference(*bytes_, nanoseconds(cooling.until) - nanoseconds(cooling.deadline));
    }
    last_cooling_ = cooling;
}

void RecordWriter::place(Number last_drawn) {
    put_choice(*bytes_, Record::place);
    put_integer(*bytes_, last_drawn);
}

void read_records(std::string_view row, RecordVisitor& visitor) {
    RowReader{row, visitor}.read_all();
}

}  // namespace numberhub::zone
