#pragma once

#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "numberpool/restorer.hpp"

namespace numberpool::test {

/// What a host would store: outcomes, with the pieces of snapshots between them.
class Recording {
public:
    using Entry = std::function<void(Restorer&)>;

    void add(Entry entry) { entries_.push_back(std::move(entry)); }

    void add_held(const NumberPoolHub& hub, Number number, Instant now) {
        const Holding holding = hub.find(number).value();
        add([copy = holding, object = std::string{holding.object},
             tag = std::string{holding.tag}](Restorer& restorer) {
            restorer.hold({copy.number, object, tag, copy.holder, copy.since, copy.stamp});
        });
        if (const auto doubt = hub.find_doubt(number, now)) {
            add([number, owner = std::string{doubt->owner}, deadline = doubt->deadline](
                    Restorer& restorer) { restorer.doubt(number, {owner, deadline}); });
        }
    }

    /// Drops a snapshot that is under way.
    void add_layout(const Layout& layout) {
        add([layout](Restorer& restorer) { restorer.set_layout(layout); });
        snapshot_.reset();
    }

    /// Starts a snapshot or goes on with it, and returns whether it is complete.
    bool add_piece(const NumberPoolHub& hub, std::size_t limit, Instant now) {
        if (!snapshot_) {
            begin_snapshot(hub);
        }
        if (snapshot_->cooling && hub.visit_cooling(*snapshot_->cooling, limit, cooling_writer())) {
            return false;
        }
        snapshot_->cooling.reset();
        bool is_complete = true;
        hub.select({}, snapshot_->next_held, [&](const Holding& holding) {
            snapshot_->next_held = holding.number;
            is_complete = limit-- != 0;
            if (is_complete) {
                add_held(hub, holding.number, now);
            }
            return is_complete;
        });
        if (is_complete) {
            entries_.erase(entries_.begin(), entries_.begin() + snapshot_->first_entry);
            snapshot_.reset();
        }
        return is_complete;
    }

    [[nodiscard]] NumberPoolHub restore(std::uint64_t seed, Seq seq, Instant now) {
        snapshot_.reset();
        Restorer restorer;
        for (const Entry& entry : entries_) {
            entry(restorer);
        }
        return std::move(restorer).finish(seed, seq, now);
    }

private:
    struct Snapshot {
        std::ptrdiff_t first_entry = 0;
        std::optional<CoolingCursor> cooling;
        Number next_held = 0;
    };

    void begin_snapshot(const NumberPoolHub& hub) {
        const auto first_entry = std::ssize(entries_);
        add_layout(hub.layout());
        snapshot_ = Snapshot{first_entry, CoolingCursor{}};
        for (std::uint32_t pool = 0; pool < hub.layout().pools.size(); ++pool) {
            if (const auto place = hub.place(PoolId{pool})) {
                add([place](Restorer& restorer) { restorer.set_place(*place); });
            }
        }
    }

    std::function<void(const Cooling&)> cooling_writer() {
        return [this](const Cooling& cooling) {
            add([copy = cooling, owner = std::string{cooling.owner}](Restorer& restorer) {
                restorer.cool({copy.number, copy.until, owner, copy.deadline});
            });
        };
    }

    std::vector<Entry> entries_;
    std::optional<Snapshot> snapshot_;
};

}  // namespace numberpool::test
