#include "storage/postgres_schema.hpp"

#include <fmt/format.h>

namespace numberhub::storage::postgres {
namespace {

constexpr std::int64_t format_version = 1;

// A zone whose owner is not among the nodes is free.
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

}  // namespace

void set_up_schema(Connection& connection) {
    connection.run_script(schema);
    connection.run("SELECT version FROM numberhub.format", {}, [](const Row& row) {
        if (row.integer(0) == 0) {
            throw StorageError(
                "a restore into this database has not finished. If it failed, run DROP SCHEMA "
                "numberhub CASCADE, and restore again");
        }
        if (row.integer(0) > format_version) {
            throw StorageError(fmt::format(
                "the database has format version {}, and this numberhub reads up to version {}. "
                "Run a newer numberhub",
                row.integer(0), format_version));
        }
    });
}

void set_is_being_restored(Connection& connection, bool is_being_restored) {
    connection.run("UPDATE numberhub.format SET version = $1::bigint",
                   {is_being_restored ? 0 : format_version});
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
