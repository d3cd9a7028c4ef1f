#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "storage/journal.hpp"
#include "zone/records.hpp"

namespace numberhub::zone {

/// What a restored store knows about the things that its backup lacked, as they were made later.
struct PastRestores {
    /// The sum of their gaps. A sequence that the store does not know may have issued this much.
    std::uint64_t gap = 0;
    /// Until the configuration file has been applied once: how long a process may go on using the
    /// numbers of a zone that the file has and the backup lacks.
    std::optional<Milliseconds> longest_ttl;

    // The row holds the gap as an `issued` record, and the ttl as a `restored` one. Both block, and
    // throw storage::StorageError.

    [[nodiscard]] static PastRestores read(storage::Journal& journal) {
        struct Reader final : RecordVisitor {
            void issued(std::string_view /*sequence*/, std::uint64_t first,
                        std::uint64_t /*count*/) override {
                found = {std::min(first, max_safe_integer)};
            }
            void restored(Instant until) override {
                found.longest_ttl = std::chrono::ceil<Milliseconds>(until.time_since_epoch());
            }
            PastRestores found;
        } reader;
        journal.replay(storage::journal_of_restores(),
                       [&](std::string_view row) { read_records(row, reader); });
        return reader.found;
    }

    void write(storage::Journal& journal) const {
        storage::Append row{.zone = storage::journal_of_restores(),
                            .begins_snapshot = true,
                            .ends_snapshot = true,
                            .zone_exists = false};
        RecordWriter writer{row.bytes};
        writer.issued({}, gap, 0);
        if (longest_ttl) {
            writer.restored(Instant{*longest_ttl});
        }
        journal.commit({&row, 1});
    }
};

}  // namespace numberhub::zone
