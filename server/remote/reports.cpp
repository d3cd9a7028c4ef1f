#include "server/remote/reports.hpp"

#include <algorithm>
#include <iostream>
#include <limits>
#include <stdexcept>
#include <utility>

#include "server/quoting.hpp"

namespace numberhub::server::remote {
namespace {

constexpr auto unlimited = std::numeric_limits<std::uint64_t>::max();

Value unless_zero(std::uint64_t number) {
    return number == 0 ? Value() : Value(number);
}

double fill_of(const client::PoolStatus& pool) {
    return pool.size == 0
               ? 0
               : static_cast<double>(pool.size - pool.free) / static_cast<double>(pool.size);
}

void show_pools(const Session& session, const std::vector<client::ZoneStatus>& zones) {
    struct Pool {
        const std::string* zone;
        const std::string* name;
        const client::PoolStatus* status;
    };
    std::vector<Pool> pools;
    for (const auto& zone : zones) {
        for (const auto& [name, status] : zone.pools) {
            pools.push_back({&zone.name, &name, &status});
        }
    }
    std::ranges::stable_sort(pools, std::greater{},
                             [](const Pool& pool) { return fill_of(*pool.status); });
    Table table(session.is_json());
    for (const auto& [zone, name, pool] : pools) {
        table.add({{"zone", *zone},
                   {"pool", *name},
                   {"fill", Share{fill_of(*pool)}},
                   {"size", pool->size},
                   {"registered", pool->registered},
                   {"reserved", pool->reserved},
                   {"cooling", pool->cooling},
                   {"free", pool->free},
                   {"waiting", pool->waiting},
                   {"suspended", pool->suspended}});
    }
    table.flush();
}

/// A further table, after a blank line, unless there are no items.
template <class Items, class Describe>
void show_section(const Session& session, const Items& items, const Describe& describe) {
    if (!items.empty() && !session.is_json()) {
        print("\n");
    }
    Table table(session.is_json());
    for (const auto& item : items) {
        table.add(describe(item));
    }
    table.flush();
}

void show_zone(const Session& session, client::ZoneStatus zone) {
    show_pools(session, {zone});
    std::ranges::stable_sort(zone.leases, std::greater{}, &client::LeaseStatus::held);
    show_section(session, zone.leases, [](const auto& lease) -> Row {
        return {{"owner", lease.owner},
                {"held", lease.held},
                {"ttl", lease.ttl},
                {"expires_in", lease.expires_in}};
    });
    show_section(session, zone.groups, [](const auto& group) -> Row {
        return {{"group", group.first},
                {"routing", group.second.routing},
                {"pools", group.second.pools}};
    });
    show_section(session, zone.sequences, [](const auto& sequence) -> Row {
        return {{"sequence", sequence.first},
                {"next", sequence.second.next},
                {"headroom", sequence.second.headroom}};
    });
}

Row describe(const client::Entry& entry, const std::string& zone) {
    static const std::vector<std::string> states{"free", "registered", "reserved", "cooling"};
    return {{"zone", zone},
            {"number", std::uint64_t{entry.number}},
            {"pool", entry.pool},
            {"state", states.at(static_cast<std::size_t>(entry.state))},
            {"since", unless_zero(entry.since)},
            {"age", entry.since == 0 ? Value() : Value(entry.age)},
            {"owner", entry.owner},
            {"tag", entry.tag},
            {"object", entry.object}};
}

Row describe(const client::Event& event) {
    return {{"seq", event.seq},
            {"event", event.kind},
            {"zone", event.zone},
            {"cause", event.cause},
            {"owner", event.owner},
            {"to", event.to},
            {"tag", event.tag},
            {"sequence", event.sequence},
            {"first", event.sequence.empty() ? Value() : Value(event.first)},
            {"count", unless_zero(event.count)},
            {"numbers", event.numbers},
            {"objects", event.objects}};
}

}  // namespace

void show_status(const Session& session, const std::string& zone) {
    if (!zone.empty()) {
        return show_zone(session, session.ask(client::GetZone{zone}));
    }
    const auto zones = session.ask(client::GetZones{}).zones;
    show_pools(session, zones);
    std::string missing;
    for (const auto& each : zones) {
        if (!each.available) {
            missing += " " + each.name;
        }
    }
    if (!missing.empty()) {
        throw std::runtime_error("these zones are unavailable:" + printable(missing));
    }
}

void show_entry(const Session& session, const client::Lookup& request) {
    if (request.zone == "*" && !request.number) {
        const auto entry = session.ask(client::Find{request.object});
        return session.show(describe(entry, entry.zone));
    }
    session.show(describe(session.ask(request), request.zone));
}

void show_entries(const Session& session, client::List request) {
    Table table(session.is_json());
    // Pages keep the server's own size, which fits its limit on items.
    for (std::uint64_t left = std::exchange(request.limit, {}).value_or(unlimited); left > 0;) {
        auto page = session.ask(request);
        page.entries.resize(std::min<std::uint64_t>(page.entries.size(), left));
        for (const auto& entry : page.entries) {
            table.add(describe(entry, request.zone));
        }
        table.flush();
        left = page.cursor ? left - page.entries.size() : 0;
        request.cursor = page.cursor;
    }
}

void show_events(Session& session, const client::Watch& request,
                 std::optional<std::uint64_t> count) {
    const auto now = session.ask(request).seq;
    std::cerr << "watching " << request.zone << " after seq " << request.after.value_or(now)
              << '\n';
    if (std::uint64_t left = count.value_or(unlimited); left > 0) {
        session.follow([&](const client::Event& event) {
            if (event.kind == "watch_lost") {
                throw std::runtime_error("the watch was lost after seq " +
                                         std::to_string(event.seq) + ": " + printable(event.cause));
            }
            print_line(describe(event), session.is_json());
            return --left > 0;
        });
    }
}

}  // namespace numberhub::server::remote
