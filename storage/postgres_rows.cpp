#include "storage/postgres_rows.hpp"

#include <fmt/format.h>
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <optional>
#include <set>

#include "storage/postgres_schema.hpp"

namespace numberhub::storage::postgres {
namespace {

/// How many obsolete rows of a zone one commit deletes. It adds far fewer.
constexpr std::int64_t deletion_step = 64;

// The epoch shuts out a former owner, and last_row shows a database that has gone back in time.
constexpr const char* append_statement = R"(
    WITH accepted AS (
        UPDATE numberhub.zones AS zone
        SET first_row = head.first_row, last_row = head.last_row,
            snapshot_begun = head.snapshot_begun, is_live = head.is_live <> 0
        FROM unnest($1::text[], $2::bigint[], $3::bigint[], $4::bigint[], $5::bigint[],
                    $6::bigint[], $7::bigint[], $8::bigint[], $9::bigint[])
             AS head(name, epoch, after, first_row, last_row, snapshot_begun, is_live, oldest, new_oldest)
        WHERE zone.name = head.name AND zone.epoch = head.epoch AND zone.last_row = head.after
        RETURNING zone.name, head.oldest, head.new_oldest),
    added AS (
        INSERT INTO numberhub.journal
        SELECT * FROM unnest($10::text[], $11::bigint[], $12::bigint[], $13::bytea[]) AS new(zone)
        WHERE (zone IN (SELECT name FROM accepted)) IS TRUE),
    deleted AS (
        DELETE FROM numberhub.journal USING accepted
        WHERE oldest < new_oldest AND zone = name AND place >= oldest AND place < new_oldest)
    SELECT name FROM accepted)";

std::int64_t checksum_of(std::string_view zone, std::int64_t place, std::string_view bytes) {
    const auto seed =
        XXH3_64bits_withSeed(zone.data(), zone.size(), static_cast<XXH64_hash_t>(place));
    return static_cast<std::int64_t>(XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed));
}

[[noreturn]] void throw_damage(std::string_view zone, std::int64_t place, std::string_view fault) {
    throw DamageError(
        fmt::format("row {} of zone {} in the database {}. Restore a backup into an empty database",
                    place, zone, fault));
}

}  // namespace

bool Rows::take(Connection& connection, const std::string& zone, std::int64_t epoch,
                Session session) {
    std::optional<Tenure> tenure;
    connection.run(R"(
        INSERT INTO numberhub.zones AS zone (name, owner, epoch)
        SELECT $1::text, session, $3::bigint + 1 FROM numberhub.nodes WHERE session = $2::bigint
        ON CONFLICT (name) DO UPDATE SET owner = excluded.owner, epoch = excluded.epoch
        WHERE zone.epoch = $3::bigint AND zone.fault IS NULL
        RETURNING epoch, (SELECT min(place) FROM numberhub.journal WHERE journal.zone = $1::text),
                  first_row, last_row, snapshot_begun, is_live::int::bigint)",
                   {zone, value_of(session), epoch}, [&](const Row& row) {
                       tenure = {row.integer(0), row.integer(1), row.integer(2),
                                 row.integer(3), row.integer(4), row.integer(5) != 0};
                   });
    if (!tenure) {
        return false;
    }
    std::unique_lock lock{mutex_};
    if (const auto known = stored_.find(zone);
        known != stored_.end() && known->second > tenure->last) {
        const std::map<std::string, std::int64_t> last_row{*known};
        lock.unlock();
        stop_if_shorter(connection, last_row);
        return false;
    }
    note_stored(zone, tenure->last);
    tenures_[zone] = *tenure;
    return true;
}

void Rows::release(Connection& connection, const std::string& zone, Session session) {
    {
        const std::scoped_lock lock{mutex_};
        if (const auto tenure = tenures_.extract(zone); tenure && !tenure.mapped().is_live) {
            stored_.erase(zone);
        }
    }
    connection.run(R"(
        WITH freed AS (
            UPDATE numberhub.zones SET owner = 0, epoch = epoch + 1
            WHERE name = $1::text AND owner = $2::bigint RETURNING first_row, is_live),
        deleted AS (
            DELETE FROM numberhub.journal USING freed
            WHERE NOT is_live AND zone = $1::text AND place < first_row)
        SELECT pg_notify('numberhub', '') FROM freed WHERE is_live)",
                   {zone, value_of(session)});
}

void Rows::append(Connection& connection, std::span<const Append> rows) {
    using Of = Array::Of;
    std::map<std::string, std::pair<Tenure, Tenure>> changes;
    Array zones{Of::text}, places{Of::bigint}, checksums{Of::bigint}, bytes{Of::bytea};
    std::unique_lock lock{mutex_};
    for (const Append& row : rows) {
        const auto found = tenures_.find(row.zone);
        // No zone's row ever has this epoch.
        const Tenure before = found != tenures_.end() ? found->second : Tenure{.epoch = -1};
        Tenure& after = changes.try_emplace(row.zone, before, before).first->second.second;
        ++after.last;
        after.snapshot_begun = row.begins_snapshot ? after.last : after.snapshot_begun;
        after.first = std::max(after.first, row.ends_snapshot ? after.snapshot_begun : 0);
        after.is_live = row.zone_exists;
    }
    lock.unlock();

    std::map<std::string_view, std::int64_t> added;
    for (const Append& row : rows) {
        const auto place = changes.at(row.zone).first.last + ++added[row.zone];
        zones.add(row.zone);
        places.add(place);
        checksums.add(checksum_of(row.zone, place, row.bytes));
        bytes.add(row.bytes);
    }
    Array names{Of::text};
    std::vector<Array> heads(8, Array{Of::bigint});
    for (auto& [zone, change] : changes) {
        auto& [before, after] = change;
        // This statement cannot see the rows that it adds, so it leaves them for the next.
        after.oldest = std::min({after.first, before.oldest + deletion_step, before.last + 1});
        names.add(zone);
        const std::array fields{before.epoch,  before.last,          after.first,
                                after.last,    after.snapshot_begun, std::int64_t{after.is_live},
                                before.oldest, after.oldest};
        for (std::size_t field = 0; field < fields.size(); ++field) {
            heads[field].add(fields.at(field));
        }
    }
    std::vector<Parameter> parameters{names.bytes()};
    for (const Array& head : heads) {
        parameters.emplace_back(head.bytes());
    }
    parameters.insert(parameters.end(),
                      {zones.bytes(), places.bytes(), checksums.bytes(), bytes.bytes()});
    std::set<std::string> accepted;
    connection.run(append_statement, parameters,
                   [&](const Row& row) { accepted.emplace(row.text(0)); });

    std::set<std::string> refused;
    lock.lock();
    for (const auto& [zone, change] : changes) {
        if (accepted.contains(zone)) {
            tenures_[zone] = change.second;
            note_stored(zone, change.second.last);
        } else {
            refused.insert(zone);
        }
    }
    if (!refused.empty()) {
        throw FencedError(std::move(refused));
    }
}

void Rows::replay(Connection& connection, std::string_view zone,
                  const std::function<void(std::string_view)>& visit) {
    std::optional<std::int64_t> next;
    std::int64_t last = 0;
    const auto check_and_visit = [&](const Row& row) {
        next = next.value_or(row.integer(0));
        last = row.integer(1);
        if (last == 0) {
            return;
        }
        if (row.integer(2) != *next) {
            throw_damage(zone, *next, "is missing");
        }
        if (row.integer(3) != checksum_of(zone, *next, row.text(4))) {
            throw_damage(zone, *next, "fails its checksum");
        }
        visit(row.text(4));
        ++*next;
    };
    connection.run(R"(
        SELECT first_row, last_row, place, checksum, bytes
        FROM numberhub.zones LEFT JOIN LATERAL (
            SELECT * FROM numberhub.journal WHERE zone = $1::text AND place >= first_row
            ORDER BY place OFFSET 0) AS kept ON true
        WHERE name = $1::text)",
                   {zone}, check_and_visit);
    if (next && *next != last + 1) {
        throw_damage(zone, *next, "is missing");
    }
}

// The server's own journals come to no harm if they lose their last rows.
void Rows::note_stored(const std::string& zone, std::int64_t last_row) {
    if (is_zone(zone)) {
        stored_[zone] = last_row;
    }
}

void Rows::stop_shortened_zones(Connection& connection) {
    std::unique_lock lock{mutex_};
    const auto last_rows = stored_;
    lock.unlock();
    stop_if_shorter(connection, last_rows);
}

void Rows::stop_if_shorter(Connection& connection,
                           const std::map<std::string, std::int64_t>& last_rows) {
    Array names{Array::Of::text}, places{Array::Of::bigint};
    for (const auto& [zone, last] : last_rows) {
        names.add(zone);
        places.add(last);
    }
    connection.run(R"(
        INSERT INTO numberhub.zones AS zone (name, is_live, fault)
        SELECT name, true, format('its journal ends at row %s, but row %s was acknowledged',
                                  coalesce(last_row, 0), place)
        FROM unnest($1::text[], $2::bigint[]) AS seen(name, place)
             LEFT JOIN numberhub.zones USING (name)
        WHERE coalesce(last_row, 0) < place AND fault IS NULL
        ON CONFLICT (name) DO UPDATE SET fault = excluded.fault, epoch = zone.epoch + 1)",
                   {names.bytes(), places.bytes()});
}

}  // namespace numberhub::storage::postgres
