#include "zone/draft.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "zone/node_clock.hpp"

namespace numberhub::zone {
namespace {

/// Roughly what the store adds to a row.
constexpr std::size_t row_overhead = 48;

/// Pieces grow with the load, so that a snapshot ends long before the next is due.
constexpr std::size_t change_bytes_per_number = 16;

}  // namespace

void Draft::reset(std::size_t change_bytes, std::size_t snapshot_bytes) {
    *this = Draft{std::move(zone_), *environment_};
    change_bytes_ = change_bytes;
    last_snapshot_bytes_ = snapshot_bytes;
}

RecordWriter Draft::begin_change(const ZoneState& state) {
    RecordWriter writer{open_.bytes};
    if (open_.bytes.empty()) {
        open_.after = state.seq;
        open_.bytes.reserve(last_row_size_);
        start_row(state, writer);
    } else if (state.now != recorded_now_) {
        writer.clock(state.now);
    }
    return writer;
}

void Draft::keep_change(const ZoneState& state) {
    open_.last = state.seq;
    kept_size_ = open_.bytes.size();
    recorded_now_ = state.now;
    zone_exists_ = state.exists();
}

void Draft::drop_change() {
    open_.bytes.resize(kept_size_);
    if (kept_size_ == 0) {
        open_.bytes.shrink_to_fit();
        last_row_size_ = 0;
    }
}

void Draft::note_time(const ZoneState& state) {
    static_cast<void>(begin_change(state));
    keep_change(state);
}

void Draft::continue_snapshot(const ZoneState& state) {
    // Disk and replay time matter for a large zone, and the cost of its snapshots for a small one.
    const std::size_t least = environment_->snapshot_bytes;
    const bool is_due =
        change_bytes_ >
        std::max(std::clamp(16 * last_snapshot_bytes_, least, 8 * least), 2 * last_snapshot_bytes_);
    if (!has_piece_ && (snapshot_ || is_due)) {
        write_piece(state, environment_->snapshot_piece);
    }
}

void Draft::write_remains(const ZoneState& state) {
    snapshot_.reset();
    do {
        write_piece(state, Snapshot::large_piece);
    } while (snapshot_);
}

std::vector<SharedRow> Draft::take(std::vector<storage::Append>& rows) {
    close_row();
    std::move(rows_.begin(), rows_.end(), std::back_inserter(rows));
    rows_.clear();
    has_piece_ = false;
    return std::exchange(change_rows_, {});
}

void Draft::start_row(const ZoneState& state, RecordWriter& writer) const {
    writer.row_start({state.seq, state.now, state.downtime, environment_->wall()});
    if (const auto reading = environment_->node_clock->read()) {
        writer.anchor(*reading);
    }
}

void Draft::close_row() {
    // An exception may have cut a change short, and a commit can start before the hub restarts.
    open_.bytes.resize(kept_size_);
    if (open_.bytes.empty()) {
        return;
    }
    if (open_.last != open_.after) {
        change_rows_.push_back(std::make_shared<const ChangeRow>(open_));
    }
    last_row_size_ = open_.bytes.size();
    change_bytes_ += last_row_size_ + row_overhead;
    rows_.push_back(
        {.zone = zone_, .bytes = std::exchange(open_.bytes, {}), .zone_exists = zone_exists_});
    kept_size_ = 0;
}

void Draft::write_piece(const ZoneState& state, std::size_t least_numbers) {
    close_row();
    storage::Append row{
        .zone = zone_, .begins_snapshot = !snapshot_, .zone_exists = state.exists()};
    RecordWriter writer{row.bytes};
    start_row(state, writer);
    if (row.begins_snapshot) {
        snapshot_.emplace(state, writer);
        snapshot_bytes_ = 0;
        change_bytes_before_snapshot_ = change_bytes_;
    }
    const auto limit = std::max(least_numbers, last_row_size_ / change_bytes_per_number);
    row.ends_snapshot = snapshot_->write_piece(state, limit, writer);
    snapshot_bytes_ += row.bytes.size();
    if (row.ends_snapshot) {
        snapshot_.reset();
        last_snapshot_bytes_ = snapshot_bytes_;
        change_bytes_ -= change_bytes_before_snapshot_;
    }
    rows_.push_back(std::move(row));
    has_piece_ = true;
}

}  // namespace numberhub::zone
