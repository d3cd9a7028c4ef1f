#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <span>
#include <string>

#include "storage/postgres_connection.hpp"
#include "storage/shared_journal.hpp"

namespace numberhub::storage::postgres {

/// The zones' rows, and this node's right to add to them. Any thread may call it, each with a
/// connection of its own.
class Rows {
public:
    /// Raises the zone's epoch, if that is still `epoch` and the session is still a member.
    bool take(Connection& connection, const std::string& zone, std::int64_t epoch, Session session);
    void release(Connection& connection, const std::string& zone, Session session);

    void append(Connection& connection, std::span<const Append> rows);
    static void replay(Connection& connection, std::string_view zone,
                       const std::function<void(std::string_view)>& visit);

    /// Stops, for all nodes, each zone that has fewer rows than this node has seen stored.
    void stop_shortened_zones(Connection& connection);

private:
    struct Tenure {
        std::int64_t epoch = 0;
        /// Replay starts at `first`. Rows from `oldest` up to there are still to be deleted.
        std::int64_t oldest = 0;
        std::int64_t first = 0;
        std::int64_t last = 0;
        std::int64_t snapshot_begun = 0;
        bool is_live = false;
    };

    /// Requires the lock.
    void note_stored(const std::string& zone, std::int64_t last_row);
    static void stop_if_shorter(Connection& connection,
                                const std::map<std::string, std::int64_t>& last_rows);

    std::mutex mutex_;
    std::map<std::string, Tenure> tenures_;
    /// The last row known to be stored, also of zones that have moved on.
    std::map<std::string, std::int64_t> stored_;
};

}  // namespace numberhub::storage::postgres
