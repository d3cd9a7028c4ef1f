#include "http/encoder.hpp"

#include <rapidjson/writer.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <concepts>
#include <variant>

#include "actors/dispatcher.hpp"
#include "actors/system.hpp"

namespace numberhub::http {
namespace {

// In the order of their enumerations.
constexpr std::array<std::string_view, 4> state_names{"free", "registered", "reserved", "cooling"};
constexpr std::array<std::string_view, 7> event_names{
    "registered", "reserved", "released", "transferred", "lease", "sequence", "layout"};

/// A buffer as an output stream of RapidJSON's.
struct Sink {
    using Ch = char;
    // NOLINTBEGIN(readability-identifier-naming): RapidJSON chooses these names.
    void Put(char byte) const { out->append({&byte, 1}); }
    static void Flush() {}
    // NOLINTEND(readability-identifier-naming)
    Buffer* out;
};

void write_value(Buffer& out, std::string_view text) {
    const auto is_plain = [](unsigned char byte) {
        return byte >= ' ' && byte != '"' && byte != '\\';
    };
    if (std::ranges::all_of(text, is_plain)) {
        out.append("\"");
        out.append(text);
        out.append("\"");
        return;
    }
    Sink sink{&out};
    rapidjson::Writer<Sink>(sink).String(text.data(),
                                         static_cast<rapidjson::SizeType>(text.size()));
}

template <std::integral Integer>
void write_value(Buffer& out, Integer value) {
    if constexpr (std::same_as<Integer, bool>) {
        out.append(value ? "true" : "false");
    } else {
        constexpr std::size_t longest = 20;
        char* const start = out.prepare(longest);
        out.commit(
            static_cast<std::size_t>(std::to_chars(start, start + longest, value).ptr - start));
    }
}

/// Writes one JSON object, from its construction to close(). The keys need no escapes.
class Object {
public:
    explicit Object(Buffer& out) : out_(out) { out_.append("{"); }
    Object(const Object&) = delete;
    Object& operator=(const Object&) = delete;

    /// A destructor could not do this, because it may run out of memory.
    void close() { out_.append("}"); }

    /// Writes the key, and leaves its value to the caller. Inlined, it copies constants.
    [[gnu::always_inline]] Buffer& key(std::string_view name) {
        if (!std::exchange(is_empty_, false)) {
            *out_.prepare(1) = ',';
            out_.commit(1);
        }
        char* const start = out_.prepare(name.size() + 3);
        start[0] = '"';
        std::memcpy(start + 1, name.data(), name.size());
        start[name.size() + 1] = '"';
        start[name.size() + 2] = ':';
        out_.commit(name.size() + 3);
        return out_;
    }

    template <typename Scalar>
    [[gnu::always_inline]] void add(std::string_view name, const Scalar& value) {
        write_value(key(name), value);
    }

    template <typename Scalar>
    [[gnu::always_inline]] void add(std::string_view name, const std::optional<Scalar>& value) {
        if (value) {
            add(name, *value);
        }
    }

    void add_if_any(std::string_view name, std::string_view text) {
        if (!text.empty()) {
            add(name, text);
        }
    }

    template <typename List, typename Write>
    void add_list(std::string_view name, const List& list, const Write& write) {
        key(name).append("[");
        for (const auto& member : list) {
            if (&member != list.data()) {
                out_.append(",");
            }
            write(out_, member);
        }
        out_.append("]");
    }

    template <typename List>
    void add_list(std::string_view name, const List& list) {
        add_list(name, list, [](Buffer& out, const auto& member) { write_value(out, member); });
    }

    /// As a list of objects, each filled by `fill`.
    template <typename List, typename Fill>
    void add_objects(std::string_view name, const List& list, const Fill& fill) {
        add_list(name, list, [&](Buffer& out, const auto& member) {
            Object object(out);
            fill(object, member);
            object.close();
        });
    }

    /// As an object with a key for each member's name.
    template <typename List, typename Fill>
    void add_by_name(std::string_view name, const List& list, const Fill& fill) {
        Object members(key(name));
        for (const auto& member : list) {
            Object object(members.key(member.name));
            fill(object, member);
            object.close();
        }
        members.close();
    }

private:
    Buffer& out_;
    bool is_empty_ = true;
};

// The fields of each outcome.

void fill(Object& /*json*/, const zone::Done& /*done*/) {}
void fill(Object& /*json*/, const zone::Waiting& /*waiting*/) {}

void fill(Object& json, const zone::Refusal& refusal) {
    json.add("error", kind_of(refusal.error).name);
    json.add("message", refusal.message);
    json.add("retry_after_ms", refusal.retry_after_ms);
    json.add_if_any("address", refusal.address);
    json.add("since", refusal.since);
    if (!refusal.conflicts.empty()) {
        json.add_objects("conflicts", refusal.conflicts, [](Object& one, const auto& conflict) {
            one.add("error", kind_of(conflict.error).name);
            one.add_if_any("object", conflict.object);
            one.add("number", conflict.number);
            one.add("since", conflict.since);
        });
    }
}

void fill(Object& json, const zone::Registered& registered) {
    json.add("number", registered.number);
    json.add("pool", registered.pool);
    if (registered.existing) {
        json.add("existing", true);
    }
}

void fill(Object& json, const zone::Numbers& numbers) {
    json.add_list("numbers", numbers.numbers);
}

void fill(Object& json, const zone::Released& released) {
    json.add("released", released.released);
}

void fill(Object& json, const zone::Entry& entry) {
    json.add_if_any("zone", entry.zone);
    json.add("state", state_names.at(static_cast<std::size_t>(entry.state)));
    json.add("number", entry.number);
    json.add("pool", entry.pool);
    if (entry.state == zone::State::registered || entry.state == zone::State::reserved) {
        json.add("since", entry.since);
        json.add("age_ms", entry.age_ms);
    }
    json.add_if_any("object", entry.object);
    json.add_if_any("owner", entry.owner);
    json.add_if_any("tag", entry.tag);
}

void fill(Object& json, const zone::Page& page) {
    json.add_objects("entries", page.entries,
                     [](Object& one, const zone::Entry& entry) { fill(one, entry); });
    json.add("cursor", page.cursor);
}

/// What `zone` and `zones` have in common.
void fill_figures(Object& json, const zone::ZoneStatus& status) {
    json.add("min", status.min);
    json.add("max", status.max);
    json.add_by_name("pools", status.pools, [](Object& one, const zone::PoolStatus& pool) {
        one.add("size", pool.size);
        one.add("registered", pool.registered);
        one.add("reserved", pool.reserved);
        one.add("cooling", pool.cooling);
        one.add("free", pool.free);
        one.add("waiting", pool.waiting);
        one.add("suspended", pool.suspended);
        one.add("high_water", pool.high_water);
    });
    json.add_by_name("groups", status.groups, [](Object& one, const zone::GroupStatus& group) {
        one.add_list("pools", group.pools);
        one.add("routing", group.routing);
    });
    json.add_by_name("sequences", status.sequences, [](Object& one, const auto& sequence) {
        one.add("next", sequence.next);
        one.add("headroom", sequence.headroom);
    });
    json.add("watchers", status.watchers);
}

void fill(Object& json, const zone::ZoneStatus& status) {
    json.add("name", status.name);
    fill_figures(json, status);
    json.add_objects("leases", status.leases, [](Object& one, const zone::LeaseStatus& lease) {
        one.add("owner", lease.owner);
        one.add("ttl_ms", lease.ttl_ms);
        one.add("expires_in_ms", lease.expires_in_ms);
        one.add("held", lease.held);
    });
}

void fill(Object& json, const zone::Zones& zones) {
    json.add_objects("zones", zones.zones, [](Object& one, const zone::ZoneStatus& status) {
        one.add("name", status.name);
        one.add("available", status.available);
        if (status.available) {
            one.add("seq", status.seq);
            fill_figures(one, status);
            one.add("lease_count", status.lease_count);
        }
    });
}

void fill(Object& json, const zone::Leased& leased) {
    json.add("lease", leased.lease);
    json.add("ttl_ms", leased.ttl_ms);
    json.add("held", leased.held);
    json.add("revision", leased.revision);
}

void fill(Object& json, const zone::Renewed& renewed) {
    json.add("ttl_ms", renewed.ttl_ms);
    json.add("revision", renewed.revision);
}

void fill(Object& json, const zone::Transferred& transferred) {
    json.add("transferred", transferred.transferred);
}

void fill(Object& json, const zone::Swept& swept) {
    json.add("released", swept.released);
    json.add("skipped", swept.skipped);
}

void fill(Object& json, const zone::Issued& issued) {
    json.add("first", issued.first);
    json.add("count", issued.count);
}

void fill(Object& json, const zone::Cancelled& cancelled) {
    json.add("cancelled", cancelled.cancelled);
}

void add_id(Object& json, const Id& id) {
    if (id.is_string) {
        json.add("id", id.text);
    } else if (id.is_given()) {
        json.key("id").append(id.text);
    }
}

template <typename Fill>
std::string page_of(const Fill& fill_page) {
    Buffer out;
    Object json(out);
    json.add("ok", true);
    fill_page(json);
    json.close();
    out.append("\n");
    return std::string(out.view());
}

}  // namespace

void write_reply(Buffer& out, const Id& id, const zone::Reply& reply) {
    Object json(out);
    add_id(json, id);
    json.add("ok", !std::holds_alternative<zone::Refusal>(reply.outcome));
    json.add("seq", reply.seq);
    std::visit([&](const auto& outcome) { fill(json, outcome); }, reply.outcome);
    json.close();
}

void write_greeting(Buffer& out, const Id& id, std::string_view version, std::string_view store) {
    Object json(out);
    add_id(json, id);
    json.add("ok", true);
    json.add("version", version);
    json.add_if_any("store", store);
    json.close();
}

void write_event(Buffer& out, const zone::Event& event) {
    Object json(out);
    json.add("event", event_names.at(static_cast<std::size_t>(event.kind)));
    json.add("zone", event.zone);
    json.add("seq", event.seq);
    if (event.kind <= zone::EventKind::transferred) {
        json.add_list("numbers", event.numbers);
        json.add_list("objects", event.objects, [](Buffer& list, std::string_view object) {
            object.empty() ? list.append("null") : write_value(list, object);
        });
    }
    if (!event.existing.empty()) {
        event.existing.size() == event.numbers.size()
            ? json.add("existing", true)
            : json.add_list("existing_numbers", event.existing);
    }
    json.add_if_any("cause", event.cause);
    json.add_if_any("owner", event.owner);
    json.add_if_any("to", event.to);
    json.add_if_any("tag", event.tag);
    if (event.kind == zone::EventKind::sequence) {
        json.add("sequence", event.sequence);
        json.add("first", event.first);
        json.add("count", event.count);
    }
    json.close();
}

void write_watch_lost(Buffer& out, std::string_view zone) {
    Object json(out);
    json.add("event", "watch_lost");
    json.add("zone", zone);
    json.add("ok", false);
    fill(json, zone::Refusal{zone::Error::overloaded,
                             "this watcher fell too far behind, or its zone has moved: connect "
                             "again, and watch after the last seq that you saw"});
    json.close();
}

std::string actors_page(const actors::System& system, const zone::Scope& scope) {
    auto tree = system.snapshot();
    std::erase_if(tree, [&](const auto& actor) { return !may_see_actor(scope, actor.path); });
    return page_of([&](Object& json) {
        json.add_objects("actors", tree, [](Object& one, const auto& actor) {
            one.add("path", actor.path);
            one.add("state", to_string(actor.state));
            one.add("mailbox", actor.mailbox);
            one.add("handled", actor.handled);
            one.add("restarts", actor.restarts);
        });
    });
}

std::string dead_letters_page(const actors::System& system, const zone::Scope& scope) {
    auto letters = system.dead_letters();
    std::erase_if(letters, [&](const auto& letter) {
        return !may_see_actor(scope, letter.sender) || !may_see_actor(scope, letter.recipient);
    });
    const auto now = system.dispatcher().now();
    return page_of([&](Object& json) {
        json.add("total", system.dead_letter_total());
        json.add_objects("dead_letters", letters, [&](Object& one, const auto& letter) {
            one.add("subject", letter.subject);
            one.add_if_any("sender", letter.sender);
            one.add("recipient", letter.recipient);
            one.add("reason", letter.reason);
            one.add("age_ms", (now - letter.time) / std::chrono::milliseconds(1));
        });
    });
}

std::string cluster_page(zone::ClusterStatus cluster, const zone::Scope& scope) {
    const auto is_hidden = [&](const std::string& zone) { return !scope.has(zone); };
    std::erase_if(cluster.ownerless_zones, is_hidden);
    for (zone::NodeStatus& node : cluster.nodes) {
        std::erase_if(node.zones, is_hidden);
    }
    return page_of([&](Object& json) {
        json.add_if_any("node", cluster.node);
        json.add_objects("nodes", cluster.nodes, [](Object& one, const auto& node) {
            one.add("name", node.name);
            one.add("address", node.address);
            one.add("serving", node.wants_zones);
            one.add_list("zones", node.zones);
        });
        json.add_list("ownerless_zones", cluster.ownerless_zones);
    });
}

void write_integer(Buffer& out, std::uint64_t integer) {
    write_value(out, integer);
}

}  // namespace numberhub::http
