#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <thread>

#include "storage/postgres_connection.hpp"
#include "storage/postgres_journal.hpp"

namespace numberhub::storage::postgres {

/// Keeps this node in the cluster with heartbeats, and removes the nodes whose heartbeats stop.
///
/// No two clocks are compared. A node trusts its zones for nine tenths of its timeout from when it
/// sent its last heartbeat that was stored. The others remove it once they have seen that same
/// heartbeat for the whole of that timeout.
class Membership {
public:
    /// `on_connect` runs before the first heartbeat on each new connection, and before it joins
    /// anew. This returns once the node has joined.
    Membership(ClusterSettings settings, std::string label,
               std::function<void(Connection&)> on_connect);
    Membership(const Membership&) = delete;
    Membership& operator=(const Membership&) = delete;
    ~Membership();

    void listen(SharedJournal::Listener listener);
    [[nodiscard]] Session session() const { return session_; }
    [[nodiscard]] bool holds(Session session) const;
    void want_zones(std::string address);
    void stop_wanting_zones();
    void leave();

private:
    using Time = std::chrono::nanoseconds;

    struct Sighting {
        std::int64_t beat = 0;
        Time since{0};
    };

    void join();
    void run();
    void wake() const;
    void beat();
    /// Removes those that have been silent for too long, and returns the rest.
    std::vector<Node> call_roll();
    void remove(Session session, std::int64_t beat);
    void take_mail();
    void notice(const std::string& text);

    ClusterSettings settings_;
    std::string label_;
    std::function<void(Connection&)> on_connect_;
    Connection connection_;

    std::atomic<Session> session_;
    std::atomic<Time> trusted_until_{};
    std::atomic<bool> wants_zones_ = false;
    std::atomic<bool> is_stopping_ = false;

    bool has_joined_ = false;
    bool has_announced_wanting_ = false;
    Time next_beat_{0};
    std::map<Session, Sighting> sightings_;

    /// Guards the listener and the address.
    std::mutex mutex_;
    SharedJournal::Listener listener_;
    int wake_ = -1;
    std::thread thread_;
};

}  // namespace numberhub::storage::postgres
