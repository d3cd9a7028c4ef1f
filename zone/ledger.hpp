#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "actors/dispatcher.hpp"
#include "storage/committer.hpp"
#include "zone/draft.hpp"
#include "zone/watches.hpp"

namespace numberhub::zone {

/// Holds a zone's replies and events back until the changes that they show are on disk. It outlives
/// restarts of the zone's hub, and runs on the same thread.
class Ledger {
public:
    Ledger(const std::string& zone, const Environment& environment)
        : draft_(zone, environment), watches_(environment.limits.history_bytes) {}

    [[nodiscard]] Draft& draft() { return draft_; }
    [[nodiscard]] Watches& watches() { return watches_; }

    /// Runs `task` once all that is drafted so far is on disk, or destroys it unrun if that fails.
    void after_commit(actors::Task task);
    [[nodiscard]] bool is_settled() const { return !is_committing_ && draft_.is_empty(); }
    /// Drops what is drafted, and the tasks that wait for it. A commit under way goes on.
    void discard_draft();

    /// Gets the cause if a commit failed. The zone's memory must then not be used again.
    std::function<void(const std::optional<std::string>& failure)> on_commit_ended;

private:
    friend class CommitQueue;

    void begin_commit(std::vector<storage::Append>& rows);
    void end_commit(const std::optional<std::string>& failure);

    Draft draft_;
    Watches watches_;
    std::vector<actors::Task> after_draft_;
    bool is_queued_ = false;

    bool is_committing_ = false;
    std::vector<SharedRow> committing_;
    std::vector<actors::Task> after_committing_;
};

/// Commits the drafts of one thread's zones together, one commit at a time. There is no timer: what
/// is drafted during a commit goes into the next.
class CommitQueue {
public:
    CommitQueue(actors::Dispatcher& thread, storage::Committer& committer)
        : thread_(thread), committer_(committer) {}

    /// Does nothing if the ledger's draft is empty.
    void add(const std::shared_ptr<Ledger>& ledger);
    /// Runs `task` when the commit under way has ended, however it ends.
    void after_current(actors::Task task);

private:
    static constexpr unsigned most_looks = 4;

    void schedule();
    void gather(unsigned looks_left);
    void begin();
    void end(const std::optional<std::string>& failure, const std::set<std::string>& fenced);

    actors::Dispatcher& thread_;
    storage::Committer& committer_;
    std::vector<std::shared_ptr<Ledger>> queued_;
    std::vector<std::shared_ptr<Ledger>> committing_;
    std::vector<actors::Task> after_current_;
    bool is_scheduled_ = false;
    /// How many turns of hubs the next commit holds, and the last one held.
    std::size_t turns_ = 0;
    std::size_t last_turns_ = 0;
};

}  // namespace numberhub::zone
