#pragma once

#include <vector>

#include "storage/postgres_connection.hpp"
#include "storage/shared_journal.hpp"

namespace numberhub::storage::postgres {

/// Makes the schema `numberhub` unless it is there, also while other nodes do. Throws StorageError
/// if it is of a newer format, or a restore into it has not finished.
void set_up_schema(Connection& connection);

/// While this is set, set_up_schema() refuses the database.
void set_is_being_restored(Connection& connection, bool is_being_restored);

/// Reads name, address, session and wants_zones from the first four columns.
[[nodiscard]] Node node_in(const Row& row);
[[nodiscard]] std::vector<Node> read_nodes(Connection& connection);
[[nodiscard]] std::vector<ZoneOwner> read_zones(Connection& connection, bool only_ownerless);

[[nodiscard]] inline std::int64_t value_of(Session session) {
    return static_cast<std::int64_t>(session);
}

}  // namespace numberhub::storage::postgres
