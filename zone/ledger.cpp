#include "zone/ledger.hpp"

#include <utility>

namespace numberhub::zone {

void Ledger::after_commit(actors::Task task) {
    if (!draft_.is_empty()) {
        after_draft_.push_back(std::move(task));
    } else if (is_committing_) {
        after_committing_.push_back(std::move(task));
    } else {
        task();
    }
}

void Ledger::discard_draft() {
    draft_.reset(0, 0);
    after_draft_.clear();
}

void Ledger::begin_commit(std::vector<storage::Append>& rows) {
    is_committing_ = true;
    committing_ = draft_.take(rows);
    after_committing_.swap(after_draft_);
}

void Ledger::end_commit(const std::optional<std::string>& failure) {
    is_committing_ = false;
    auto rows = std::exchange(committing_, {});
    if (failure) {
        after_committing_.clear();
        discard_draft();
    } else {
        watches_.publish(std::move(rows));
        for (const actors::Task& task : std::exchange(after_committing_, {})) {
            task();
        }
    }
    if (on_commit_ended) {
        on_commit_ended(failure);
    }
}

void CommitQueue::add(const std::shared_ptr<Ledger>& ledger) {
    if (ledger->draft_.is_empty()) {
        return;
    }
    ++turns_;
    if (!std::exchange(ledger->is_queued_, true)) {
        queued_.push_back(ledger);
        schedule();
    }
}

void CommitQueue::after_current(actors::Task task) {
    if (committing_.empty()) {
        task();
    } else {
        after_current_.push_back(std::move(task));
    }
}

// Posting lets the requests that have been read already join this commit.
void CommitQueue::schedule() {
    if (!is_scheduled_ && committing_.empty() && !queued_.empty()) {
        is_scheduled_ = true;
        gather(most_looks);
    }
}

// The clients that the last commit answered are about to ask again. Without them, a few stragglers
// would cost a whole sync and hold those up. Each post lets the thread look at its sockets once.
void CommitQueue::gather(unsigned looks_left) {
    thread_.post([this, looks_left] {
        looks_left > 0 && 2 * turns_ < last_turns_ ? gather(looks_left - 1) : begin();
    });
}

void CommitQueue::begin() {
    is_scheduled_ = false;
    last_turns_ = std::exchange(turns_, 0);
    std::vector<storage::Append> rows;
    for (auto& ledger : queued_) {
        ledger->is_queued_ = false;
        if (!ledger->draft_.is_empty()) {
            ledger->begin_commit(rows);
            committing_.push_back(std::move(ledger));
        }
    }
    queued_.clear();
    if (!rows.empty()) {
        committer_.submit(std::move(rows), [this](const std::vector<storage::Append>& written,
                                                  std::optional<std::string> failure) {
            std::set<std::string> fenced;
            for (const storage::Append& row : written) {
                if (row.is_fenced) {
                    fenced.insert(row.zone);
                }
            }
            thread_.post(
                [this, cause = std::move(failure), lost = std::move(fenced)] { end(cause, lost); });
        });
    }
}

void CommitQueue::end(const std::optional<std::string>& failure,
                      const std::set<std::string>& fenced) {
    const auto ended = std::exchange(committing_, {});
    // Ahead of the replies, so that the disk works while they are written.
    schedule();
    for (const auto& ledger : ended) {
        ledger->end_commit(fenced.contains(ledger->draft_.zone()) ? "this node has lost the zone"
                                                                  : failure);
    }
    for (const actors::Task& task : std::exchange(after_current_, {})) {
        task();
    }
}

}  // namespace numberhub::zone
