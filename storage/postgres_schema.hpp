#pragma once

#include <string>
#include <vector>

#include "storage/postgres_connection.hpp"
#include "storage/shared_journal.hpp"

namespace numberhub::storage::postgres {

inline constexpr std::int64_t format_version = 2;

[[nodiscard]] bool has_schema(Connection& connection);
/// Whether it has zones or nodes. This changes nothing, whatever its format.
[[nodiscard]] bool is_in_use(Connection& connection);

/// Makes the schema `numberhub` unless it is there, also while other nodes do, and brings it to the
/// current format. Throws StorageError if it is of a newer format, a restore into it has not
/// finished, or nodes that know only an older format are running.
void set_up_schema(Connection& connection);

[[nodiscard]] std::string read_identity(Connection& connection);

/// While this is set, set_up_schema() refuses the database. Clearing it gives a new identity.
void set_is_being_restored(Connection& connection, bool is_being_restored);

/// Reads name, address, session and wants_zones from the first four columns.
[[nodiscard]] Node node_in(const Row& row);
[[nodiscard]] std::vector<Node> read_nodes(Connection& connection);
[[nodiscard]] std::vector<ZoneOwner> read_zones(Connection& connection, bool only_ownerless);

[[nodiscard]] inline std::int64_t value_of(Session session) {
    return static_cast<std::int64_t>(session);
}

}  // namespace numberhub::storage::postgres
