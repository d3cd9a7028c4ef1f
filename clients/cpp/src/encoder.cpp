#include <rapidjson/memorystream.h>
#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

#include <algorithm>
#include <concepts>

#include "clients/cpp/src/codec.hpp"

namespace numberhub::client::detail {
namespace {

/// The server's default.
constexpr std::size_t max_message_bytes = std::size_t{4} << 20U;

/// Writes the fields of JSON objects, and leaves out those that are absent.
class Fields {
public:
    template <class Value>
    void add(std::string_view name, const Value& value) {
        if (is_given(value)) {
            write(name);
            write(value);
        }
    }

    /// For a list whose being empty has a meaning.
    template <class Value>
    void add_always(std::string_view name, const Value& value) {
        write(name);
        write(value);
    }

    template <class Fill>
    void object(const Fill& fill) {
        writer_.StartObject();
        fill();
        writer_.EndObject();
    }

    void add_layout(const PoolLayout& pool) {
        add("ranges", pool.ranges);
        add("selector", pool.selector);
        add("cooldown_ms", pool.cooldown);
        add("fallback", pool.fallback);
        add("when_cooling", pool.when_cooling);
        add("max_per_owner", pool.max_per_owner);
    }

    [[nodiscard]] std::string_view text() const { return {buffer_.GetString(), buffer_.GetSize()}; }

private:
    template <class Value>
    static bool is_given(const Value& value) {
        if constexpr (requires { value.empty(); }) {
            return !value.empty();
        } else if constexpr (requires { value.has_value(); }) {
            return value.has_value();
        } else if constexpr (std::same_as<Value, bool>) {
            return value;
        } else {
            return true;
        }
    }

    void write(std::string_view text) {
        // One byte past the limit is enough to have the request refused.
        writer_.String(text.data(), static_cast<rapidjson::SizeType>(
                                        std::min(text.size(), max_message_bytes + 1)));
    }
    void write(std::same_as<bool> auto flag) { writer_.Bool(flag); }
    void write(Number number) { writer_.Uint(number); }
    void write(std::uint64_t integer) { writer_.Uint64(integer); }
    void write(RequestId id) { write(static_cast<std::uint64_t>(id)); }
    void write(Milliseconds time) { writer_.Int64(time.count()); }
    void write(const Range& range) { write(std::vector{range.first, range.last}); }
    void write(const PoolLayout& pool) {
        object([&] { add_layout(pool); });
    }
    void write(const GroupLayout& group) {
        object([&] {
            add("pools", group.pools);
            add("routing", group.routing);
        });
    }
    void write(const SequenceLayout& sequence) {
        object([&] {
            add("start", sequence.start);
            add("max", sequence.max);
        });
    }
    [[gnu::flatten]] void write(const Item& item) {
        object([&] {
            add("object", item.object);
            add("pool", item.pool);
            add("number", item.number);
        });
    }

    template <class Value>
    void write(const std::optional<Value>& value) {
        write(*value);
    }

    template <class Value>
    void write(const std::vector<Value>& list) {
        writer_.StartArray();
        for (const Value& value : list) {
            write(value);
        }
        writer_.EndArray();
    }

    template <class Value>
    void write(const std::map<std::string, Value>& table) {
        object([&] {
            for (const auto& [name, value] : table) {
                add_always(name, value);
            }
        });
    }

    rapidjson::StringBuffer buffer_;
    rapidjson::Writer<rapidjson::StringBuffer> writer_{buffer_};
};

struct Operation {
    std::string_view name;
    /// Whether applying it twice, with other clients' requests between, can do no harm.
    bool is_repeatable;
};

void add_targets(Fields& json, const std::vector<std::string>& objects,
                 const std::vector<Number>& numbers) {
    if (!objects.empty() || numbers.empty()) {
        json.add_always("objects", objects);
    }
    json.add("numbers", numbers);
}

Operation describe(Fields& json, const Register& request) {
    json.add("object", request.object);
    json.add("pool", request.pool);
    json.add("number", request.number);
    json.add("lease", request.lease);
    json.add("tag", request.tag);
    json.add("hash_key", request.hash_key);
    json.add("wait_ms", request.wait);
    json.add("reclaim", request.reclaim);
    // A repeat moves `since`, but the caller sees only the repeat's reply, and its seq is the
    // guard.
    return {"register", true};
}

Operation describe(Fields& json, const RegisterAll& request) {
    json.add_always("objects", request.objects);
    json.add("pool", request.pool);
    json.add("lease", request.lease);
    json.add("tag", request.tag);
    json.add("hash_key", request.hash_key);
    json.add("reclaim", request.reclaim);
    return {"register", true};
}

Operation describe(Fields& json, const Unregister& request) {
    add_targets(json, request.objects, request.numbers);
    json.add("pool", request.pool);
    json.add("if_seq", request.if_seq);
    json.add("lease", request.lease);
    json.add("force", request.force);
    // Unguarded, a repeat could release what another client has registered under the same key.
    return {"unregister", request.if_seq || (request.lease && !request.force)};
}

Operation describe(Fields& json, const Lookup& request) {
    json.add("object", request.object);
    json.add("number", request.number);
    return {"lookup", true};
}

Operation describe(Fields& json, const Find& request) {
    json.add("object", request.object);
    return {"find", true};
}

Operation describe(Fields& json, const List& request) {
    json.add("pool", request.pool);
    json.add("owner", request.owner);
    json.add("tag", request.tag);
    json.add("older_than_ms", request.older_than);
    json.add("cursor", request.cursor);
    json.add("limit", request.limit);
    return {"list", true};
}

Operation describe(Fields& /*json*/, const GetZone& /*request*/) {
    return {"zone", true};
}

Operation describe(Fields& /*json*/, const GetZones& /*request*/) {
    return {"zones", true};
}

Operation describe(Fields& json, const Lease& request) {
    json.add("owner", request.owner);
    json.add("ttl_ms", request.ttl);
    if (request.takeover != Takeover::none) {
        json.add("takeover", request.takeover == Takeover::keep ? "keep" : "release");
    }
    return {"lease", false};
}

Operation describe(Fields& json, const Renew& request) {
    json.add("lease", request.lease);
    return {"renew", true};
}

Operation describe(Fields& json, const Revoke& request) {
    json.add("lease", request.lease);
    return {"revoke", true};
}

Operation describe(Fields& json, const Reserve& request) {
    json.add("lease", request.lease);
    json.add("pool", request.pool);
    json.add("count", request.count);
    json.add("numbers", request.numbers);
    json.add("hash_key", request.hash_key);
    return {"reserve", false};
}

Operation describe(Fields& json, const Transfer& request) {
    add_targets(json, request.objects, request.numbers);
    json.add("lease", request.lease);
    json.add("to", request.to);
    json.add("if_seq", request.if_seq);
    // Unguarded, a repeat could move what has been transferred back meanwhile.
    return {"transfer", request.if_seq.has_value()};
}

Operation describe(Fields& json, const Sweep& request) {
    json.add("tag", request.tag);
    json.add("owner", request.owner);
    json.add("pool", request.pool);
    json.add("older_than_ms", request.older_than);
    json.add("keep", request.keep);
    json.add("if_seq", request.if_seq);
    json.add("lease", request.lease);
    json.add("force", request.force);
    json.add("dry_run", request.dry_run);
    return {"sweep", request.if_seq || request.dry_run};
}

Operation describe(Fields& json, const Next& request) {
    json.add("sequence", request.sequence);
    json.add("count", request.count);
    return {"next", true};
}

Operation describe(Fields& json, const Watch& request) {
    json.add("after", request.after);
    return {"watch", false};
}

Operation describe(Fields& /*json*/, const Unwatch& /*request*/) {
    return {"unwatch", true};
}

Operation describe(Fields& json, const Cancel& request) {
    json.add("request", request.request);
    return {"cancel", true};
}

Operation describe(Fields& json, const CreateZone& request) {
    json.add("template", request.template_name);
    json.add("min", request.min);
    json.add("max", request.max);
    json.add("restricted", request.restricted);
    json.add("cooldown_ms", request.cooldown);
    json.add("pools", request.pools);
    json.add("groups", request.groups);
    json.add("sequences", request.sequences);
    return {"create_zone", true};
}

Operation describe(Fields& json, const DeleteZone& request) {
    json.add("force", request.force);
    return {"delete_zone", false};
}

Operation describe(Fields& json, const SetPool& request) {
    json.add("pool", request.pool);
    json.add_layout(request.layout);
    return {"set_pool", false};
}

Operation describe(Fields& json, const RemovePool& request) {
    json.add("pool", request.pool);
    return {"remove_pool", false};
}

Operation describe(Fields& json, const Suspend& request) {
    json.add("pool", request.pool);
    return {"suspend", false};
}

Operation describe(Fields& json, const Resume& request) {
    json.add("pool", request.pool);
    json.add("force", request.force);
    return {"resume", false};
}

}  // namespace

bool is_utf8(std::string_view text) {
    unsigned char bits = 0;
    for (const char byte : text) {
        bits |= static_cast<unsigned char>(byte);
    }
    if (bits < 0x80U) {
        return true;
    }
    rapidjson::MemoryStream stream(text.data(), text.size());
    for (unsigned code_point = 0; stream.Tell() < text.size();) {
        if (!rapidjson::UTF8<>::Decode(stream, &code_point)) {
            return false;
        }
    }
    return true;
}

Result<Encoded> encode(RequestId id, const AnyRequest& request) {
    Encoded encoded;
    Fields json;
    const auto add_fields = [&]<class Request>(const Request& typed) {
        if constexpr (requires { typed.zone; }) {
            json.add("zone", typed.zone);
            encoded.zone = typed.zone;
        }
        if constexpr (requires { typed.wait; }) {
            encoded.wait = typed.wait;
        }
        if constexpr (requires { typed.if_seq; }) {
            encoded.names_seq = typed.if_seq.has_value();
        } else if constexpr (requires { typed.after; }) {
            encoded.names_seq = typed.after.has_value();
        }
        encoded.reply.emplace<typename Request::Reply>();
        return describe(json, typed);
    };
    json.object([&] {
        json.add("id", id);
        const Operation operation = std::visit(add_fields, request);
        json.add("op", operation.name);
        encoded.is_repeatable = operation.is_repeatable;
    });
    if (json.text().size() > max_message_bytes) {
        return Failure{Error::too_large, "the request is longer than 4 MiB"};
    }
    if (!is_utf8(json.text())) {
        return Failure{Error::bad_request, "the request has a text that is not UTF-8"};
    }
    encoded.text = json.text();
    return encoded;
}

std::string encode_hello(std::string_view session, std::string_view token) {
    Fields json;
    json.object([&] {
        json.add("id", hello_id);
        json.add("op", "hello");
        json.add("session", session);
        json.add("token", token);
    });
    return std::string{json.text()};
}

}  // namespace numberhub::client::detail
