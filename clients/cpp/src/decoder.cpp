#include <rapidjson/document.h>

#include <algorithm>
#include <array>
#include <stdexcept>

#include "clients/cpp/src/codec.hpp"

namespace numberhub::client {
namespace {

// In the order of their enumerations.
constexpr auto error_names = std::to_array<std::string_view>(
    {"bad_request",  "out_of_range", "unauthorized",  "forbidden",    "unknown_zone",
     "unknown_pool", "not_found",    "exhausted",     "number_taken", "already_registered",
     "not_owner",    "stale",        "owner_busy",    "quota",        "in_use",
     "suspended",    "cancelled",    "lease_expired", "too_old",      "too_large",
     "moved",        "overloaded",   "unavailable",   "unreachable"});
static_assert(error_names.size() == static_cast<std::size_t>(Error::unreachable) + 1);
constexpr auto state_names =
    std::to_array<std::string_view>({"free", "registered", "reserved", "cooling"});

void expect(bool holds) {
    if (!holds) {
        throw std::runtime_error("the server sent a malformed message");
    }
}

/// Reads the fields of one JSON object. Those that it does not know are passed by.
class Fields {
public:
    explicit Fields(const rapidjson::Value& json) : json_(json) { expect(json.IsObject()); }

    /// Returns whether the field is there.
    template <class Value>
    bool optional(const char* name, Value& value) const {
        const auto member = json_.FindMember(name);
        // RapidJSON's comparisons of iterators are ambiguous in C++20.
        if (json_.MemberEnd() - member == 0) {
            return false;
        }
        read(member->value, value);
        return true;
    }

    template <class Value>
    void required(const char* name, Value& value) const {
        expect(optional(name, value));
    }

    template <class Reply>
    void fill_reply(Reply& reply) const {
        if constexpr (requires { reply.seq; }) {
            optional("seq", reply.seq);
        }
        fill(reply);
    }

private:
    using Json = rapidjson::Value;

    static void read(const Json& json, bool& flag) {
        expect(json.IsBool());
        flag = json.GetBool();
    }
    static void read(const Json& json, Number& number) {
        expect(json.IsUint());
        number = json.GetUint();
    }
    static void read(const Json& json, std::uint64_t& integer) {
        expect(json.IsUint64());
        integer = json.GetUint64();
    }
    static void read(const Json& json, Milliseconds& time) {
        expect(json.IsInt64());
        time = Milliseconds{json.GetInt64()};
    }
    static void read(const Json& json, std::string& text) {
        if (!json.IsNull()) {
            expect(json.IsString());
            text.assign(json.GetString(), json.GetStringLength());
        }
    }

    /// The place of a name among `names`, or their count.
    template <std::size_t Size>
    static std::size_t read_name(const Json& json,
                                 const std::array<std::string_view, Size>& names) {
        expect(json.IsString());
        const std::string_view name{json.GetString(), json.GetStringLength()};
        return static_cast<std::size_t>(std::find(names.begin(), names.end(), name) -
                                        names.begin());
    }
    static void read(const Json& json, State& state) {
        const std::size_t index = read_name(json, state_names);
        expect(index < state_names.size());
        state = static_cast<State>(index);
    }
    static void read(const Json& json, Error& error) {
        // Of an error that is newer than this client, nothing can be assumed.
        const std::size_t index = read_name(json, error_names);
        error = index < error_names.size() ? static_cast<Error>(index) : Error::unavailable;
    }

    template <class Value>
    static void read(const Json& json, std::optional<Value>& value) {
        read(json, value.emplace());
    }
    template <class Value>
    static void read(const Json& json, std::vector<Value>& list) {
        expect(json.IsArray());
        list.reserve(json.Size());
        for (const Json& member : json.GetArray()) {
            read(member, list.emplace_back());
        }
    }
    template <class Value>
    static void read(const Json& json, std::map<std::string, Value>& table) {
        expect(json.IsObject());
        for (rapidjson::SizeType index = 0; index < json.MemberCount(); ++index) {
            const auto& member = json.MemberBegin()[index];
            read(member.value, table[member.name.GetString()]);
        }
    }
    template <class Value>
    static void read(const Json& json, Value& value) {
        Fields(json).fill_reply(value);
    }

    void fill(Done& /*done*/) const {}
    void fill(Conflict& conflict) const {
        required("error", conflict.error);
        optional("object", conflict.object);
        optional("number", conflict.number);
        optional("since", conflict.since);
    }
    void fill(Failure& failure) const {
        required("error", failure.error);
        required("message", failure.message);
        optional("retry_after_ms", failure.retry_after);
        optional("conflicts", failure.conflicts);
        optional("address", failure.address);
        optional("since", failure.since);
    }
    void fill(Registered& reply) const {
        required("number", reply.number);
        required("pool", reply.pool);
        optional("existing", reply.existing);
    }
    void fill(Numbers& reply) const { required("numbers", reply.numbers); }
    void fill(Released& reply) const {
        required("released", reply.released);
        optional("skipped", reply.skipped);
    }
    void fill(Entry& entry) const {
        required("state", entry.state);
        required("number", entry.number);
        required("pool", entry.pool);
        optional("since", entry.since);
        optional("age_ms", entry.age);
        optional("object", entry.object);
        optional("owner", entry.owner);
        optional("tag", entry.tag);
        optional("zone", entry.zone);
    }
    void fill(Page& page) const {
        required("entries", page.entries);
        optional("cursor", page.cursor);
    }
    void fill(PoolStatus& pool) const {
        required("size", pool.size);
        required("registered", pool.registered);
        required("reserved", pool.reserved);
        required("cooling", pool.cooling);
        required("free", pool.free);
        optional("waiting", pool.waiting);
        optional("high_water", pool.high_water);
        optional("suspended", pool.suspended);
    }
    void fill(GroupStatus& group) const {
        required("pools", group.pools);
        required("routing", group.routing);
    }
    void fill(SequenceStatus& sequence) const {
        required("next", sequence.next);
        required("headroom", sequence.headroom);
    }
    void fill(LeaseStatus& lease) const {
        required("owner", lease.owner);
        required("ttl_ms", lease.ttl);
        required("expires_in_ms", lease.expires_in);
        required("held", lease.held);
    }
    void fill(ZoneStatus& zone) const {
        required("name", zone.name);
        optional("available", zone.available);
        optional("min", zone.min);
        optional("max", zone.max);
        optional("pools", zone.pools);
        optional("groups", zone.groups);
        optional("sequences", zone.sequences);
        optional("leases", zone.leases);
    }
    void fill(Zones& reply) const { required("zones", reply.zones); }
    void fill(Leased& reply) const {
        required("lease", reply.lease);
        required("ttl_ms", reply.ttl);
        required("held", reply.held);
        required("revision", reply.revision);
    }
    void fill(Renewed& reply) const {
        required("ttl_ms", reply.ttl);
        required("revision", reply.revision);
    }
    void fill(Transferred& reply) const { required("transferred", reply.transferred); }
    void fill(Issued& reply) const {
        required("first", reply.first);
        required("count", reply.count);
    }
    void fill(Cancelled& reply) const { required("cancelled", reply.cancelled); }
    void fill(Event& event) const {
        required("zone", event.zone);
        optional("numbers", event.numbers);
        optional("objects", event.objects);
        optional("cause", event.cause);
        optional("owner", event.owner);
        optional("to", event.to);
        optional("tag", event.tag);
        optional("sequence", event.sequence);
        optional("first", event.first);
        optional("count", event.count);
        optional("existing_numbers", event.existing);
        if (bool are_all = false; optional("existing", are_all) && are_all) {
            event.existing = event.numbers;
        }
    }

    const Json& json_;
};

void decode_one(const Fields& json, detail::Listener& listener) {
    if (Event event; json.optional("event", event.kind)) {
        json.fill_reply(event);
        return listener.on_event(std::move(event));
    }
    bool is_ok = false;
    json.required("ok", is_ok);
    detail::Answer answer;
    if (is_ok) {
        json.optional("seq", answer.seq);
    } else {
        json.fill_reply(answer.failure.emplace());
    }
    std::uint64_t id = 0;
    if (!json.optional("id", id)) {
        expect(!is_ok);
        throw std::runtime_error("the server refused a whole message: " + answer.failure->message);
    }
    if (RequestId{id} == detail::hello_id) {
        json.optional("store", answer.store);
    }
    if (AnyReply* const reply = listener.reply_for(RequestId{id})) {
        if (is_ok) {
            std::visit([&](auto& typed) { json.fill_reply(typed); }, *reply);
        }
        listener.on_answered(RequestId{id}, std::move(answer));
    }
}

}  // namespace

std::string_view to_string(Error error) noexcept {
    return error_names[static_cast<std::size_t>(error)];
}

std::optional<std::string> detail::decode(std::string& message, Listener& listener) try {
    rapidjson::Document json;
    json.ParseInsitu<rapidjson::kParseIterativeFlag>(message.data());
    expect(!json.HasParseError());
    if (!json.IsArray()) {
        decode_one(Fields(json), listener);
        return std::nullopt;
    }
    for (const rapidjson::Value& member : json.GetArray()) {
        decode_one(Fields(member), listener);
    }
    return std::nullopt;
} catch (const std::runtime_error& fault) {
    return fault.what();
}

}  // namespace numberhub::client
