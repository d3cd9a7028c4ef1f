#include "storage/group_committer.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

namespace numberhub::storage {

GroupCommitter::GroupCommitter(Journal& journal, Observer observer)
    : journal_(journal), observer_(std::move(observer)), writer_([this] { run(); }) {}

GroupCommitter::~GroupCommitter() {
    close();
}

void GroupCommitter::submit(std::vector<Append> rows, Done done) {
    std::unique_lock lock(mutex_);
    if (closed_) {
        lock.unlock();
        done(std::move(rows), "the journal is closed");
        return;
    }
    waiting_.push_back({std::move(rows), std::move(done)});
    lock.unlock();
    wake_.notify_one();
}

void GroupCommitter::close() {
    {
        const std::lock_guard lock(mutex_);
        closed_ = true;
    }
    wake_.notify_one();
    if (writer_.joinable()) {
        writer_.join();
    }
}

void GroupCommitter::run() {
    std::vector<Submission> group;
    while (true) {
        {
            std::unique_lock lock(mutex_);
            wake_.wait(lock, [this] { return closed_ || !waiting_.empty(); });
            if (waiting_.empty()) {
                return;
            }
            group.swap(waiting_);
        }
        commit(group);
        group.clear();
    }
}

void GroupCommitter::commit(std::vector<Submission>& group) {
    merged_.clear();
    for (auto& submission : group) {
        std::move(submission.rows.begin(), submission.rows.end(), std::back_inserter(merged_));
    }

    std::optional<std::string> failure;
    const auto start = std::chrono::steady_clock::now();
    try {
        journal_.commit(merged_);
    } catch (const FencedError& error) {
        for (Append& row : merged_) {
            row.is_fenced = error.zones.contains(row.zone);
        }
    } catch (const std::exception& error) {
        failure = error.what();
    }
    if (observer_ && !failure) {
        observer_(std::chrono::steady_clock::now() - start);
    }

    auto next = merged_.begin();
    for (auto& submission : group) {
        for (auto& row : submission.rows) {
            row = std::move(*next++);
        }
        submission.done(std::move(submission.rows), failure);
    }
}

}  // namespace numberhub::storage
