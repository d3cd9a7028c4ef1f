#include "zone/layout_bytes.hpp"

#include <xxhash.h>

namespace numberhub::zone {
namespace {

using numberpool::Milliseconds;
using numberpool::Range;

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

}  // namespace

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
