#pragma once

#include <algorithm>
#include <deque>
#include <map>
#include <utility>

#include "storage/committer.hpp"
#include "tests/simulation/world.hpp"

namespace numberhub::simulation {

/// A journal in memory, whose commits take time, and may fail before or after they are stored.
class Disk final : public storage::Journal, public storage::Committer {
public:
    using Observer = std::function<void(const storage::Append&)>;

    Disk(World& world, Observer on_stored) : world_(world), on_stored_(std::move(on_stored)) {}

    std::vector<std::string> zones() override {
        std::vector<std::string> names;
        names.reserve(rows_.size());
        for (const auto& [name, rows] : rows_) {
            names.push_back(name);
        }
        return names;
    }

    void replay(std::string_view zone,
                const std::function<void(std::string_view)>& visit) override {
        if (!is_instant && world_.has_fault(10)) {
            throw storage::StorageError("the read failed");
        }
        for (const storage::Append& row : rows_[std::string{zone}]) {
            visit(row.bytes);
        }
    }

    void commit(std::span<const storage::Append> rows) override {
        for (const storage::Append& row : rows) {
            auto& kept = rows_[row.zone];
            kept.push_back(row);
            if (row.ends_snapshot) {
                const auto first = std::find_if(kept.rbegin(), kept.rend(), [](const auto& one) {
                    return one.begins_snapshot;
                });
                kept.erase(kept.begin(), std::prev(first.base()));
            }
            on_stored_(row);
        }
    }

    void submit(std::vector<storage::Append> rows, Done done) override {
        pending_.emplace_back(std::move(rows), std::move(done));
        if (!has_power || is_instant) {
            end_first(has_power, has_power);
            return;
        }
        world_.at(world_.now() + world_.latency(), [this] {
            const bool works = !world_.has_fault(150);
            end_first(works || world_.one_in(2), works);
        });
    }

    /// Each commit under way is stored or not, and later ones are lost.
    void cut_power() {
        has_power = false;
        while (!pending_.empty()) {
            end_first(world_.one_in(2), false);
        }
    }

    bool has_power = true;
    /// For starting a server, which the simulation does in one step.
    bool is_instant = true;

private:
    void end_first(bool is_stored, bool says_so) {
        if (pending_.empty()) {
            return;
        }
        auto [rows, done] = std::move(pending_.front());
        pending_.pop_front();
        if (is_stored) {
            commit(rows);
        }
        done(std::move(rows), says_so ? std::nullopt : std::optional<std::string>{"it failed"});
    }

    World& world_;
    Observer on_stored_;
    std::map<std::string, std::vector<storage::Append>> rows_;
    std::deque<std::pair<std::vector<storage::Append>, Done>> pending_;
};

}  // namespace numberhub::simulation
