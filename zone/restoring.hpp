#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "storage/journal.hpp"
#include "zone/state.hpp"

namespace numberhub::zone {

/// How far a restore moves `seq` and the sequences forward.
struct Gaps {
    /// By default it grows with the backup's age, so that a second restore starts beyond the first.
    std::optional<std::uint64_t> all;
    /// By "ZONE/SEQUENCE", or by "SEQUENCE" for that one in every zone.
    std::map<std::string, std::uint64_t> sequences;
};

/// Copies a backup to an empty journal, made safe for a world that has gone on since: leases end,
/// `seq` and the sequences move forward, and pools are suspended.
class Restoration {
public:
    /// Checks the gaps against the backup, which must outlive this. `wall` is the time since 1970.
    /// Throws StorageError, and std::invalid_argument for a gap that will not do.
    Restoration(storage::Journal& backup, Gaps gaps, Milliseconds wall);

    /// For all but the sequences that have their own.
    [[nodiscard]] std::uint64_t gap() const { return gap_; }
    /// How long a process may go on trusting the store that was backed up.
    [[nodiscard]] Milliseconds longest_ttl() const { return longest_ttl_; }

    void write_to(storage::Journal& target) const;

private:
    struct Outline;

    void check(const std::map<std::string, Outline>& zones) const;
    [[nodiscard]] std::uint64_t gap_of(const std::string& zone, const std::string& sequence) const;
    void end_leases_and_suspend(ZoneState& state) const;

    storage::Journal& backup_;
    std::map<std::string, std::uint64_t> sequence_gaps_;
    Milliseconds wall_;
    std::uint64_t gap_ = 0;
    Milliseconds longest_ttl_{0};
};

}  // namespace numberhub::zone
