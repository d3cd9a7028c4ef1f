#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "clients/cpp/src/link.hpp"

namespace numberhub::client::detail {

/// What the copies of a Connection, and its allocators, share.
class Engine {
public:
    explicit Engine(ConnectionOptions options);
    ~Engine();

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
        bool is_confirmed = false;
    };

    /// Keeps `watches_` in step with a request, and returns what should get its reply.
    Link::Callback follow_watches(RequestId id, const AnyRequest& request, Link::Callback done);
    void resume_watches();
    void on_event(Event event);
    void lose_watch(const std::string& zone, const std::string& cause);
    void deliver(Event event);
    [[nodiscard]] bool is_backlog_full();

    ConnectionOptions options_;
    std::mutex mutex_;
    std::vector<actors::Task> due_;
    std::map<std::string, Watched> watches_;
    Link traffic_;
    Link renewals_;
    actors::Timer resume_timer_;
};

}  // namespace numberhub::client::detail
