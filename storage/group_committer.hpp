#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "storage/committer.hpp"

namespace numberhub::storage {

/// Commits on a thread of its own. All that is submitted during one commit goes into the next, and
/// nothing waits for a timer. `done` runs on that thread, in the order of submission.
///
/// A failed commit does not stop the next. So that it leaves no hole in a zone's rows, a zone must
/// wait for `done` before it submits again.
class GroupCommitter final : public Committer {
public:
    /// Told, on the writer's thread, how long each successful commit took.
    using Observer = std::function<void(std::chrono::nanoseconds)>;

    explicit GroupCommitter(Journal& journal, Observer observer = {});
    ~GroupCommitter() override;

    void submit(std::vector<Append> rows, Done done) override;

    /// Returns once all that was submitted is done. Later submissions fail at once, on the thread
    /// that makes them. Only the committer's owner may call this.
    void close();

private:
    struct Submission {
        std::vector<Append> rows;
        Done done;
    };

    void run();
    void commit(std::vector<Submission>& group);

    Journal& journal_;
    Observer observer_;
    std::vector<Append> merged_;

    std::mutex mutex_;
    std::condition_variable wake_;
    std::vector<Submission> waiting_;
    bool closed_ = false;
    std::thread writer_;
};

}  // namespace numberhub::storage
