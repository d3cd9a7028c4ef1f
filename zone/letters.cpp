#include "zone/letters.hpp"

#include <concepts>
#include <type_traits>
#include <utility>

#include "zone/bytes.hpp"
#include "zone/layout_bytes.hpp"

namespace numberhub::zone {
namespace {

/// Nodes of different versions meet if they write the same format. They ignore what they cannot
/// read.
constexpr std::uint64_t letter_version = 2;

template <typename Value, typename Type>
concept Is = std::same_as<std::remove_const_t<Value>, Type>;

/// Gives the fields of a request or an outcome to a Writer or a Reader.
template <typename Value, typename Each>
void for_fields(Value& one, Each& each) {
    if constexpr (Is<Value, Request>) {
        each(one.op, one.force, one.dry_run, one.stage, one.zone, one.object, one.pool, one.tag,
             one.owner, one.older_than_ms, one.ttl_ms, one.keep, one.layout);
    } else if constexpr (Is<Value, Refusal>) {
        each(one.error, one.message);
    } else if constexpr (Is<Value, Swept>) {
        each(one.released, one.skipped);
    } else if constexpr (Is<Value, Entry>) {
        each(one.state, one.number, one.pool, one.since, one.age_ms, one.object, one.owner, one.tag,
             one.zone);
    } else if constexpr (Is<Value, PoolStatus>) {
        each(one.name, one.size, one.registered, one.reserved, one.cooling, one.free, one.waiting,
             one.suspended, one.high_water, one.exhausted, one.fallbacks, one.reused_early);
    } else if constexpr (Is<Value, GroupStatus>) {
        each(one.name, one.pools, one.routing);
    } else if constexpr (Is<Value, SequenceStatus>) {
        each(one.name, one.next, one.headroom);
    } else if constexpr (Is<Value, ZoneStatus>) {
        each(one.name, one.seq, one.min, one.max, one.pools, one.groups, one.sequences,
             one.lease_count, one.watchers, one.leases_expired, one.leases_taken_over,
             one.numbers_swept);
    }
}

template <typename Value>
concept Whole = std::is_integral_v<Value> || std::is_enum_v<Value>;

using Keep = std::optional<std::span<const Item>>;

class Writer {
public:
    template <typename... Values>
    void operator()(const Values&... values) {
        (put(values), ...);
    }

    std::string bytes;

private:
    void put(Whole auto value) { put_integer(bytes, static_cast<std::uint64_t>(value)); }
    void put(std::string_view text) { put_text(bytes, text); }
    void put(const std::string& text) { put_text(bytes, text); }
    void put(std::optional<std::uint64_t> value) { (*this)(value.has_value(), value.value_or(0)); }

    /// A sweep of all zones has the same list for each, and it is written once.
    void put(const Keep& keep) {
        const auto items = keep.value_or(std::span<const Item>{});
        const bool is_new = std::exchange(last_keep_, items.data()) != items.data();
        put(is_new);
        if (is_new) {
            put(items.size());
            for (const Item& item : items) {
                put(item.object);
            }
        }
    }

    void put(const ZoneLayout* layout) {
        put(layout != nullptr);
        if (layout != nullptr) {
            put_layout(bytes, *layout);
        }
    }

    void put(const Outcome& outcome) {
        put(outcome.index());
        std::visit([this](const auto& one) { for_fields(one, *this); }, outcome);
    }

    template <typename Member>
    void put(const std::vector<Member>& list) {
        put(list.size());
        for (const Member& member : list) {
            if constexpr (Is<Member, std::string>) {
                put(member);
            } else {
                for_fields(member, *this);
            }
        }
    }

    const Item* last_keep_ = nullptr;
};

}  // namespace

class Letter::Reader {
public:
    explicit Reader(Letter& letter) : letter_(letter), bytes_(letter.bytes_) {}

    [[nodiscard]] bool at_end() const { return bytes_.at_end(); }

    template <typename... Values>
    void operator()(Values&... values) {
        (get(values), ...);
    }

private:
    template <Whole Value>
    void get(Value& value) {
        value = static_cast<Value>(bytes_.integer());
    }
    void get(std::string_view& text) { text = bytes_.text(); }
    void get(std::string& text) { text = bytes_.text(); }

    void get(std::optional<std::uint64_t>& value) {
        const bool is_there = bytes_.integer() != 0;
        const auto integer = bytes_.integer();
        value = is_there ? std::optional{integer} : std::nullopt;
    }

    void get(Keep& keep) {
        if (bytes_.integer() != 0) {
            for (Item& item : letter_.lists_.emplace_back(bytes_.count())) {
                get(item.object);
            }
        }
        if (!letter_.lists_.empty()) {
            keep = letter_.lists_.back();
        }
    }

    void get(const ZoneLayout*& layout) {
        if (bytes_.integer() != 0) {
            layout = &letter_.layouts_.emplace_back(read_layout(bytes_));
        }
    }

    void get(Outcome& outcome) {
        const auto index = bytes_.integer();
        for (Outcome kind :
             std::initializer_list<Outcome>{Done{}, Refusal{}, Entry{}, Swept{}, ZoneStatus{}}) {
            if (kind.index() == index) {
                outcome = std::move(kind);
                return std::visit([this](auto& one) { for_fields(one, *this); }, outcome);
            }
        }
        ByteReader::fail();
    }

    template <typename Member>
    void get(std::vector<Member>& list) {
        list.resize(bytes_.count());
        for (Member& member : list) {
            if constexpr (Is<Member, std::string>) {
                get(member);
            } else {
                for_fields(member, *this);
            }
        }
    }

    Letter& letter_;
    ByteReader bytes_;
};

std::string write_requests(storage::Session from, std::uint64_t id,
                           std::span<const Call* const> calls) {
    Writer writer;
    writer(letter_version, from, id);
    for (const Call* call : calls) {
        for_fields(call->request, writer);
    }
    return std::move(writer.bytes);
}

std::string write_replies(std::uint64_t id, std::span<const Call> calls) {
    Writer writer;
    writer(letter_version, storage::Session::none, id);
    for (const Call& call : calls) {
        writer(call.reply.outcome);
    }
    return std::move(writer.bytes);
}

Letter::Letter(std::string bytes) : bytes_(std::move(bytes)) {
    Reader reader{*this};
    std::uint64_t version = 0;
    reader(version, reply_to, id);
    if (version != letter_version) {
        ByteReader::fail();
    }
    while (!reader.at_end()) {
        if (Call& call = calls.emplace_back(); reply_to != storage::Session::none) {
            for_fields(call.request, reader);
        } else {
            reader(call.reply.outcome);
        }
    }
}

}  // namespace numberhub::zone
