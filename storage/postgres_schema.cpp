#include "storage/postgres_schema.hpp"

#include <fmt/format.h>

#include <thread>

#include "storage/new_store.hpp"

namespace numberhub::storage::postgres {
namespace {

// Format 1, from which every database is upgraded. A zone whose owner is not among the nodes is
// free.
constexpr const char* schema = R"(
    SELECT pg_advisory_xact_lock(hashtext('numberhub schema'));
    DO $$ BEGIN IF to_regclass('numberhub.format') IS NULL THEN
        IF to_regnamespace('numberhub') IS NULL THEN CREATE SCHEMA numberhub; END IF;
        CREATE TABLE numberhub.format AS SELECT 1::bigint AS version;
        CREATE TABLE numberhub.nodes (
            name text COLLATE "C" PRIMARY KEY,
            session bigint NOT NULL UNIQUE,
            address text NOT NULL,
            label text NOT NULL,
            timeout_ms bigint NOT NULL,
            wants_zones boolean NOT NULL DEFAULT false,
            beat bigint NOT NULL DEFAULT 0);
        CREATE TABLE numberhub.zones (
            name text COLLATE "C" PRIMARY KEY,
            owner bigint NOT NULL DEFAULT 0,
            epoch bigint NOT NULL DEFAULT 0,
            first_row bigint NOT NULL DEFAULT 1,
            last_row bigint NOT NULL DEFAULT 0,
            snapshot_begun bigint NOT NULL DEFAULT 0,
            is_live boolean NOT NULL DEFAULT false,
            fault text) WITH (fillfactor = 50);
        CREATE TABLE numberhub.journal (
            zone text COLLATE "C",
            place bigint,
            checksum bigint NOT NULL,
            bytes bytea NOT NULL,
            PRIMARY KEY (zone, place)) WITH (toast_tuple_target = 8160, vacuum_truncate = false,
                                             toast.vacuum_truncate = false);
        ALTER TABLE numberhub.journal ALTER bytes SET STORAGE EXTERNAL;
        CREATE UNLOGGED TABLE numberhub.mail (recipient bigint NOT NULL, bytes bytea NOT NULL);
    END IF; END $$)";

/// Changes with each heartbeat, and each node that comes or goes.
constexpr const char* pulse_query =
    "SELECT coalesce(string_agg(session || ':' || beat, ',' ORDER BY session), '') FROM "
    "numberhub.nodes";

// It does nothing if the pulse has changed. Format 1's nodes check the version only when they
// start, so one that was frozen is kept out by the constraint, and its writes by the epochs.
constexpr const char* upgrade_script = R"(
    SELECT pg_advisory_xact_lock(hashtext('numberhub schema'));
    DO $$ BEGIN IF (SELECT version FROM numberhub.format) = 1 AND ({0}) = '{1}' THEN
        PERFORM pg_terminate_backend(pid) FROM pg_stat_activity
        WHERE usename = current_user AND application_name IN (SELECT label FROM numberhub.nodes);
        LOCK numberhub.nodes;
        IF ({0}) = '{1}' THEN
            DELETE FROM numberhub.nodes;
            DELETE FROM numberhub.mail;
            UPDATE numberhub.zones SET owner = 0, epoch = epoch + 1;
            ALTER TABLE numberhub.nodes ADD format bigint NOT NULL DEFAULT 1
                CONSTRAINT the_database_is_upgraded_so_run_a_newer_numberhub CHECK (format >= 2);
            ALTER TABLE numberhub.format ADD identity text NOT NULL DEFAULT '', ADD PRIMARY KEY (version);
            UPDATE numberhub.format SET version = 2, identity = '{2}';
        END IF;
    END IF; END $$)";

std::string read_text(Connection& connection, const char* query) {
    std::string text;
    connection.run(query, {}, [&](const Row& row) { text = row.text(0); });
    return text;
}

std::int64_t read_integer(Connection& connection, const char* query) {
    std::int64_t value = 0;
    connection.run(query, {}, [&](const Row& row) { value = row.integer(0); });
    return value;
}

std::int64_t read_version(Connection& connection) {
    return read_integer(connection, "SELECT version FROM numberhub.format");
}

/// A node that was killed leaves its row behind, and only time shows that it is dead.
void upgrade_once_nodes_are_silent(Connection& connection) {
    const std::string pulse = read_text(connection, pulse_query);
    const std::chrono::milliseconds timeout{
        read_integer(connection, "SELECT max(timeout_ms) FROM numberhub.nodes")};
    for (const auto end = std::chrono::steady_clock::now() + timeout;
         std::chrono::steady_clock::now() < end && read_text(connection, pulse_query) == pulse;) {
        std::this_thread::sleep_for(std::chrono::milliseconds{50});
    }
    connection.run_script(
        fmt::format(upgrade_script, pulse_query, pulse, fresh_identity()).c_str());
}

}  // namespace

bool has_schema(Connection& connection) {
    return read_integer(connection,
                        "SELECT (to_regclass('numberhub.format') IS NOT NULL)::int::bigint") != 0;
}

bool is_in_use(Connection& connection) {
    // An unfinished restore has its own message, and a newer format may have other tables.
    const auto version = has_schema(connection) ? read_version(connection) : 0;
    return version > 0 && version <= format_version &&
           read_integer(connection, R"(
        SELECT (SELECT count(*) FROM numberhub.nodes WHERE name <> 'restore') +
               (SELECT count(*) FROM numberhub.zones WHERE last_row > 0 AND name NOT LIKE '.%'))") >
               0;
}

void set_up_schema(Connection& connection) {
    connection.run_script(schema);
    // The pulse also changes when the last old node leaves, which is no reason to give up.
    for (int attempt = 0; attempt < 3 && read_version(connection) == 1; ++attempt) {
        upgrade_once_nodes_are_silent(connection);
    }
    const auto version = read_version(connection);
    if (version == 0) {
        throw StorageError(
            "a restore into this database has not finished. If it failed, run DROP SCHEMA "
            "numberhub CASCADE, and restore again");
    }
    if (version < format_version) {
        throw StorageError(fmt::format(
            "nodes of an older numberhub are running on this database, and could not read what "
            "this one writes (format {} and {}). Stop them all, and then start the new ones",
            version, format_version));
    }
    if (version > format_version) {
        throw StorageError(fmt::format(
            "the database has format version {}, and this numberhub reads up to version {}. "
            "Run a newer numberhub",
            version, format_version));
    }
}

std::string read_identity(Connection& connection) {
    return read_text(connection, "SELECT identity FROM numberhub.format");
}

void set_is_being_restored(Connection& connection, bool is_being_restored) {
    const std::string identity = is_being_restored ? read_identity(connection) : fresh_identity();
    connection.run("UPDATE numberhub.format SET version = $1::bigint, identity = $2::text",
                   {is_being_restored ? 0 : format_version, identity});
}

Node node_in(const Row& row) {
    return {std::string{row.text(0)}, std::string{row.text(1)}, Session{row.integer(2)},
            row.integer(3) != 0};
}

std::vector<Node> read_nodes(Connection& connection) {
    std::vector<Node> nodes;
    connection.run(
        "SELECT name, address, session, wants_zones::int::bigint FROM numberhub.nodes ORDER BY "
        "name",
        {}, [&](const Row& row) { nodes.push_back(node_in(row)); });
    return nodes;
}

std::vector<ZoneOwner> read_zones(Connection& connection, bool only_ownerless) {
    std::vector<ZoneOwner> zones;
    connection.run(R"(
        SELECT name, CASE WHEN is_owned THEN owner END
        FROM (SELECT *, owner IN (SELECT session FROM numberhub.nodes) AS is_owned
              FROM numberhub.zones WHERE is_live) AS live
        WHERE $1::bigint = 0 OR NOT is_owned ORDER BY name)",
                   {std::int64_t{only_ownerless}}, [&](const Row& row) {
                       zones.push_back({std::string{row.text(0)}, Session{row.integer(1)}});
                   });
    return zones;
}

}  // namespace numberhub::storage::postgres
