#include "zone/records.hpp"

#include <xxhash.h>

#include "zone/bytes.hpp"

namespace numberhub::zone {
namespace {

using numberpool::Range;

/// The values below `commit` are those of Step.
enum class Record : std::uint8_t {
    commit = 16,
    row_start,
    clock,
    terms,
    giver,
    quarantine,
    lease_set,
    lease_ended,
    issued,
    layout,
    suspended,
    file_digest,
    held,
    cooling,
    place,
};

template <typename Enum>
void put_choice(std::string& bytes, Enum value) {
    put_integer(bytes, static_cast<std::uint64_t>(value));
}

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

Holder read_holder(ByteReader& reader) {
    return reader.choice(Holder{numberpool::max_holder});
}

void put_ranges(std::string& bytes, const std::vector<Range>& ranges) {
    put_integer(bytes, ranges.size());
    for (const Range& range : ranges) {
        put_integer(bytes, range.first);
        put_integer(bytes, range.last);
    }
}

std::vector<Range> read_ranges(ByteReader& reader) {
    std::vector<Range> ranges(reader.count());
    for (Range& range : ranges) {
        range = {reader.integer32(), reader.integer32()};
    }
    return ranges;
}

// What may be absent is stored as one more than its value, or as 0.
void put_pool(std::string& bytes, const numberpool::PoolLayout& pool) {
    put_text(bytes, pool.name);
    put_ranges(bytes, pool.ranges);
    put_choice(bytes, pool.selector);
    put_difference(bytes, pool.cooldown ? pool.cooldown->count() + 1 : 0);
    put_text(bytes, pool.fallback);
    put_choice(bytes, pool.when_cooling);
    put_integer(bytes, pool.max_per_owner ? *pool.max_per_owner + 1 : 0);
}

numberpool::PoolLayout read_pool(ByteReader& reader) {
    numberpool::PoolLayout pool;
    pool.name = reader.text();
    pool.ranges = read_ranges(reader);
    pool.selector = reader.choice(numberpool::Selector::specific);
    if (const auto cooldown = reader.difference(); cooldown > 0) {
        pool.cooldown = Milliseconds{cooldown - 1};
    }
    pool.fallback = reader.text();
    pool.when_cooling = reader.choice(numberpool::WhenCooling::reuse_oldest);
    if (const auto quota = reader.integer(); quota > 0) {
        pool.max_per_owner = quota - 1;
    }
    return pool;
}

// Arguments are evaluated in no fixed order, so fields are read into variables or braces first.
class RowReader {
public:
    RowReader(std::string_view row, RecordVisitor& visitor) : reader_(row), visitor_(visitor) {}

    void read_all() {
        while (!reader_.at_end()) {
            const auto kind = reader_.choice(Record::place);
            if (const auto step = static_cast<Step>(kind); step <= Step::transferred) {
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
            case Record::clock:
                return visitor_.clock(read_instant(reader_));
            case Record::terms:
                return visitor_.terms({read_holder(reader_), reader_.text(), reader_.text()});
            case Record::giver:
                return visitor_.giver(reader_.text());
            case Record::quarantine:
                return visitor_.quarantine(read_instant(reader_));
            case Record::lease_set:
                return visitor_.lease_set({read_holder(reader_), reader_.integer(), reader_.text(),
                                           read_time(reader_, longest_ttl), read_instant(reader_),
                                           reader_.integer()});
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
            case Record::file_digest:
                return visitor_.file_digest(reader_.integer());
            case Record::held:
                return read_held();
            case Record::cooling:
                return read_cooling();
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

    void read_cooling() {
        cooling_.number += static_cast<Number>(reader_.difference());
        cooling_.until = bounded(cooling_.until + read_time(reader_, latest_thaw), latest_thaw);
        cooling_.owner = reader_.text();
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

void RecordWriter::quarantine(Instant deadline) {
    put_choice(*bytes_, Record::quarantine);
    put_instant(*bytes_, deadline);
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
    put_choice(*bytes_, Record::cooling);
    put_difference(*bytes_, std::int64_t{cooling.number} - last_cooling_.number);
    put_difference(*bytes_, nanoseconds(cooling.until) - nanoseconds(last_cooling_.until));
    put_text(*bytes_, cooling.owner);
    last_cooling_ = cooling;
}

void RecordWriter::place(Number last_drawn) {
    put_choice(*bytes_, Record::place);
    put_integer(*bytes_, last_drawn);
}

void read_records(std::string_view row, RecordVisitor& visitor) {
    RowReader{row, visitor}.read_all();
}

void put_layout(std::string& bytes, const ZoneLayout& layout) {
    put_integer(bytes, layout.numbers.min);
    put_integer(bytes, layout.numbers.max);
    put_ranges(bytes, layout.numbers.restricted);
    put_difference(bytes, layout.numbers.cooldown.count());
    put_integer(bytes, layout.numbers.pools.size());
    for (const auto& pool : layout.numbers.pools) {
        put_pool(bytes, pool);
    }
    put_integer(bytes, layout.groups.size());
    for (const auto& group : layout.groups) {
        put_text(bytes, group.name);
        put_choice(bytes, group.routing);
        put_integer(bytes, group.pools.size());
        for (const auto& member : group.pools) {
            put_text(bytes, member);
        }
    }
    put_integer(bytes, layout.sequences.size());
    for (const auto& sequence : layout.sequences) {
        put_text(bytes, sequence.name);
        put_integer(bytes, sequence.start);
        put_integer(bytes, sequence.max);
    }
}

ZoneLayout read_layout(ByteReader& reader) {
    ZoneLayout layout;
    layout.numbers.min = reader.integer32();
    layout.numbers.max = reader.integer32();
    layout.numbers.restricted = read_ranges(reader);
    layout.numbers.cooldown = Milliseconds{reader.difference()};
    layout.numbers.pools.resize(reader.count());
    for (auto& pool : layout.numbers.pools) {
        pool = read_pool(reader);
    }
    layout.groups.resize(reader.count());
    for (auto& group : layout.groups) {
        group.name = reader.text();
        group.routing = reader.choice(Routing::most_free);
        group.pools.resize(reader.count());
        for (auto& member : group.pools) {
            member = reader.text();
        }
    }
    layout.sequences.resize(reader.count());
    for (auto& sequence : layout.sequences) {
        sequence = {std::string{reader.text()}, reader.integer(), reader.integer()};
    }
    return layout;
}

std::uint64_t digest_of(const ZoneLayout& layout) {
    std::string bytes;
    put_layout(bytes, layout);
    return XXH3_64bits(bytes.data(), bytes.size()) | 1U;
}

}  // namespace numberhub::zone
