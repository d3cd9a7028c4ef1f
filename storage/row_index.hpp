#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "storage/journal.hpp"

namespace numberhub::storage {

/// Which stored rows each zone needs, and which a snapshot has made obsolete.
///
/// It is kept in memory and rebuilt at each opening, because an index in the database would make a
/// commit write one more page for every zone in it.
class RowIndex {
public:
    struct Entry {
        std::int64_t id;
        std::size_t size;
    };

    /// Ids must rise.
    void add(std::string_view zone, Entry entry, bool begins_snapshot, bool ends_snapshot) {
        auto found = zones_.find(zone);
        if (found == zones_.end()) {
            found = zones_.emplace(zone, Zone{}).first;
        }
        auto& [rows, snapshot_start] = found->second;
        if (begins_snapshot) {
            snapshot_start = rows.size();
        }
        rows.push_back(entry);
        if (ends_snapshot && snapshot_start) {
            const auto start = rows.begin() + static_cast<std::ptrdiff_t>(*snapshot_start);
            obsolete_.insert(obsolete_.end(), rows.begin(), start);
            rows = std::vector(start, rows.end());
            snapshot_start.reset();
        }
        last_id_ = entry.id;
        tally_ += static_cast<std::uint64_t>(entry.id);
    }

    /// Forgets the oldest obsolete rows until either amount is reached, and returns their ids.
    [[nodiscard]] std::vector<std::int64_t> take_obsolete(std::size_t count, std::size_t bytes) {
        std::vector<std::int64_t> ids;
        for (std::size_t taken = 0; !obsolete_.empty() && ids.size() < count && taken < bytes;) {
            const auto [id, size] = obsolete_.front();
            obsolete_.pop_front();
            ids.push_back(id);
            taken += size;
            tally_ -= static_cast<std::uint64_t>(id);
        }
        return ids;
    }

    /// The rows that `zone` needs.
    [[nodiscard]] std::vector<Entry> rows_of(std::string_view zone) const {
        const auto found = zones_.find(zone);
        return found == zones_.end() ? std::vector<Entry>{} : found->second.rows;
    }

    [[nodiscard]] std::vector<std::string> zones() const {
        std::vector<std::string> names;
        names.reserve(zones_.size());
        for (const auto& [name, zone] : zones_) {
            if (is_zone(name)) {
                names.push_back(name);
            }
        }
        return names;
    }

    [[nodiscard]] std::int64_t last_id() const { return last_id_; }

    /// The sum of the ids of all stored rows, obsolete or not. It changes if any row is lost.
    [[nodiscard]] std::int64_t tally() const { return static_cast<std::int64_t>(tally_); }

private:
    struct Zone {
        std::vector<Entry> rows;
        /// The place in `rows` of a snapshot that has begun and not ended.
        std::optional<std::size_t> snapshot_start;
    };

    std::map<std::string, Zone, std::less<>> zones_;
    std::deque<Entry> obsolete_;
    std::int64_t last_id_ = 0;
    std::uint64_t tally_ = 0;
};

}  // namespace numberhub::storage
