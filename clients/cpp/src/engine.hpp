#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "clients/cpp/src/fork.hpp"
#include "clients/cpp/src/link.hpp"

namespace numberhub::client::detail {

/// What the copies of a Connection, and its allocators, share.
class Engine {
public:
    /// The child of a fork() never destroys its copy. That would wait for threads that the child
    /// does not have, and take the sockets out of the epoll set that it shares with the parent.
    static std::shared_ptr<Engine> start(ConnectionOptions options);

    [[nodiscard]] const Origin& origin() const { return origin_; }
    [[nodiscard]] const KnownStore& store() const { return store_; }
    [[nodiscard]] Link& traffic() { return traffic_; }
    /// Carries nothing else, so that no traffic can hold a renewal up.
    [[nodiscard]] Link& renewals() { return renewals_; }

    // Any thread may call these three.
    RequestId submit(AnyRequest request, Link::Callback done);
    void leave_for_poll(actors::Task callback);
    std::size_t poll();

private:
    struct Watched {
        RequestId request{};
        /// The last seq delivered. Events may come before the reply that tells where they start.
        std::optional<Seq> last;
        /// The era in which the server confirmed it, once it has.
        std::optional<Era> confirmed_in;
    };

    explicit Engine(ConnectionOptions options);
    ~Engine();

    /// Keeps `watches_` in step with a request, and returns what should get its reply.
    Link::Callback follow_watches(RequestId id, const AnyRequest& request, Link::Callback done);
    /// Returns what should get the reply: for a Next, it refuses values that may be repeats.
    Link::Callback guard_sequence(const AnyRequest& request, Link::Callback done);
    void resume_watches();
    void on_event(Event event);
    void lose_watch(const std::string& zone, const std::string& cause);
    void deliver(Event event);
    [[nodiscard]] bool is_backlog_full();

    KnownStore store_;
    Origin origin_;
    ConnectionOptions options_;
    std::mutex mutex_;
    std::vector<actors::Task> due_;
    /// Takes the place of `due_` in the child of a fork(), and is guarded by hold_off_fork().
    std::vector<actors::Task> due_in_child_;
    /// The highest value given out, by zone and sequence. It outlasts the store.
    std::map<std::pair<std::string, std::string>, std::uint64_t> highest_values_;
    std::map<std::string, Watched> watches_;
    Link traffic_;
    Link renewals_;
    actors::Timer resume_timer_;
};

/// What anything that is asked of an inherited engine fails with.
[[nodiscard]] Failure inherited_failure();

}  // namespace numberhub::client::detail
