#pragma once

#include <algorithm>
#include <deque>
#include <map>
#include <utility>

#include "storage/committer.hpp"
#include "tests/simulation/world.hpp"

namespace numberhub::simulation {

/// A journal in memory.
class Rows final : public storage::Journal {
public:
    std::vector<std::string> zones() override {
        std::vector<std::string> names;
        for (const auto& [name, rows] : rows_) {
            if (storage::is_zone(name)) {
                names.push_back(name);
            }
        }
        return names;
    }

    void replay(std::string_view zone,
                const std::function<void(std::string_view)>& visit) override {
        if (const auto found = rows_.find(zone); found != rows_.end()) {
            for (const storage::Append& row : found->second) {
                visit(row.bytes);
            }
        }
    }

    void commit(std::span<const storage::Append> rows) override {
        for (const storage::Append& row : rows) {
            auto& kept = rows_[row.zone];
            kept.push_back(row);
            if (row.ends_snapshot) {
                const auto first =
                    std::ranges::find_last_if(kept, &storage::Append::begins_snapshot);
                kept.erase(kept.begin(), first.begin());
            }
        }
    }

    [[nodiscard]] Rows backup() const {
        Rows copy = *this;
        std::erase_if(copy.rows_, [](const auto& one) {
            return !storage::is_zone(one.first) && one.first != storage::journal_of_restores();
        });
        return copy;
    }

private:
    std::map<std::string, std::vector<storage::Append>, std::less<>> rows_;
};

/// Its reads may fail. Its commits take time, and may fail before or after they are stored.
class Disk final : public storage::Journal, public storage::Committer {
public:
    using Observer = std::function<void(const storage::Append&)>;

    Disk(World& world, Observer on_stored) : world_(world), on_stored_(std::move(on_stored)) {}

    std::vector<std::string> zones() override { return contents.zones(); }

    void replay(std::string_view zone,
                const std::function<void(std::string_view)>& visit) override {
        if (!is_instant_ && world_.has_fault(10)) {
            world_.count("failed read");
            throw storage::StorageError("the read failed");
        }
        contents.replay(zone, visit);
    }

    void commit(std::span<const storage::Append> rows) override {
        contents.commit(rows);
        std::ranges::for_each(rows, std::ref(on_stored_));
    }

    void submit(std::vector<storage::Append> rows, Done done) override {
        pending_.emplace_back(std::move(rows), std::move(done));
        if (!has_power_ || is_instant_) {
            end_first(has_power_, has_power_);
            return;
        }
        world_.at(world_.now() + world_.latency(), [this] {
            const bool works = !world_.has_fault(300);
            if (!works) {
                world_.count("failed commit");
            }
            end_first(works || world_.one_in(2), works);
        });
    }

    /// Each commit under way is stored or not, and later ones are lost.
    void cut_power() {
        has_power_ = false;
        while (!pending_.empty()) {
            end_first(world_.one_in(2), false);
        }
    }

    /// For starting and stopping a server, which the simulation does in one step.
    void work_instantly() {
        has_power_ = is_instant_ = true;
        while (!pending_.empty()) {
            end_first(true, true);
        }
    }
    void work_slowly() { is_instant_ = false; }

    Rows contents;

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
    bool has_power_ = true;
    bool is_instant_ = true;
    std::deque<std::pair<std::vector<storage::Append>, Done>> pending_;
};

}  // namespace numberhub::simulation
