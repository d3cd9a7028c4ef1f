#pragma once

#include <deque>
#include <memory>

#include "tests/simulation/server.hpp"

namespace numberhub::simulation {

/// A request, and what its sender remembers of it. It lasts while any copy is on its way.
struct Errand {
    using Then = std::function<void(const Errand&, const zone::Reply&)>;

    Errand(World& its_world, const zone::Request& its_request)
        : world(its_world), request(its_request), first_sent(its_world.now()) {}
    Errand(const Errand&) = delete;
    Errand& operator=(const Errand&) = delete;
    ~Errand() {
        for (const auto& ask : asks) {
            ask->settled = world.now();
        }
    }

    World& world;
    zone::Request request;
    // The request may point to these two.
    std::vector<zone::Item> items;
    zone::Setting settings;
    /// What the referee was told of it.
    std::vector<std::shared_ptr<Ask>> asks;
    /// Gets the one reply that its sender hears, which is never `unavailable`.
    Then then;

    TimePoint first_sent;
    TimePoint last_sent;
    unsigned copies = 0;
};

/// A client's way to the server, over a network that is slow and breaks. It repeats what has no
/// answer, and has History check every reply.
class Link {
public:
    enum class Kind : std::uint8_t {
        /// Like WebSocket with `hello`: in order, and a new connection supersedes the old one.
        session,
        /// Like REST: in any order, and a copy that was given up on may arrive long after.
        no_session,
    };

    Link(World& world, Server& server, std::string_view name, Kind kind)
        : world_(world), server_(server), name_(name), kind_(kind), store_(server.store()) {}

    [[nodiscard]] bool has_session() const { return kind_ == Kind::session; }
    [[nodiscard]] std::size_t open_errands() const { return open_.size() + waiting_.size(); }
    /// Whether a request that has no answer yet names this object.
    [[nodiscard]] bool is_asking_for(std::string_view object) const;

    void send(std::shared_ptr<Errand> errand);
    /// Handles the replies that have come, and mends the connection.
    void poll();
    /// What is on its way still arrives.
    void close();

    // These are only for a session.
    /// Its `hello` met a restored store, and the open errands were dropped.
    std::function<void()> on_new_store;
    /// The connection is new, or has lost its watch.
    std::function<void()> on_no_watch;
    std::function<void(const zone::Event&)> on_event;

private:
    class Connection;
    struct Copy;

    void transmit(const std::shared_ptr<Copy>& copy);
    void poll_session();
    void poll_each();
    void connect();
    void deliver(const Copy& copy, const zone::Reply& reply);

    World& world_;
    Server& server_;
    std::string_view name_;
    Kind kind_;
    unsigned store_;

    std::shared_ptr<Connection> connection_;
    /// The server has not noticed that this one is broken.
    std::shared_ptr<Connection> abandoned_;
    std::deque<std::shared_ptr<Copy>> open_;
    /// Registers that wait, which later replies overtake.
    std::vector<std::shared_ptr<Copy>> waiting_;
    TimePoint last_arrival_;
    Seq last_seq_ = 0;
};

/// Null if the request succeeded.
[[nodiscard]] inline const zone::Refusal* refusal_in(const zone::Reply& reply) {
    return std::get_if<zone::Refusal>(&reply.outcome);
}

[[nodiscard]] inline bool is_refused(const zone::Reply& reply, zone::Error error) {
    return refusal_in(reply) != nullptr && refusal_in(reply)->error == error;
}

}  // namespace numberhub::simulation
