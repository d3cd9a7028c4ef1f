#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "storage/journal.hpp"
#include "zone/environment.hpp"
#include "zone/history.hpp"
#include "zone/snapshot.hpp"
#include "zone/state.hpp"

namespace numberhub::zone {

/// The rows that a zone has written for its next commit: its changes, and between them the pieces
/// of a snapshot when one is due.
class Draft {
public:
    Draft(std::string zone, const Environment& environment)
        : zone_(std::move(zone)), environment_(&environment) {}

    /// Drops all rows, and goes on from a journal of this size.
    void reset(std::size_t change_bytes, std::size_t snapshot_bytes);

    /// One of the next two must follow.
    [[nodiscard]] RecordWriter begin_change(const ZoneState& state);
    void keep_change(const ZoneState& state);
    void drop_change();

    /// Records the zone's clock alone, and ties it to this node's.
    void note_time(const ZoneState& state);

    /// Adds a piece if a snapshot is due or under way, but only one to each commit.
    void continue_snapshot(const ZoneState& state);
    /// Makes the snapshot under way, if any, begin again.
    void restart_snapshot() { snapshot_.reset(); }
    /// Replaces the journal of a deleted zone by what outlives it, in one commit.
    void write_remains(const ZoneState& state);
    [[nodiscard]] bool is_taking_snapshot() const { return snapshot_.has_value(); }

    [[nodiscard]] const std::string& zone() const { return zone_; }
    [[nodiscard]] bool is_empty() const { return rows_.empty() && open_.bytes.empty(); }
    /// Moves the rows to the end of `rows`, and returns copies of those that hold changes.
    [[nodiscard]] std::vector<SharedRow> take(std::vector<storage::Append>& rows);

private:
    void start_row(const ZoneState& state, RecordWriter& writer) const;
    void close_row();
    void write_piece(const ZoneState& state, std::size_t least_numbers);

    std::string zone_;
    const Environment* environment_;

    std::vector<storage::Append> rows_;
    std::vector<SharedRow> change_rows_;
    ChangeRow open_;
    std::size_t kept_size_ = 0;
    Instant recorded_now_;
    bool zone_exists_ = false;
    std::size_t last_row_size_ = 0;

    std::optional<Snapshot> snapshot_;
    bool has_piece_ = false;
    std::size_t change_bytes_ = 0;
    std::size_t change_bytes_before_snapshot_ = 0;
    std::size_t snapshot_bytes_ = 0;
    std::size_t last_snapshot_bytes_ = 0;
};

}  // namespace numberhub::zone
