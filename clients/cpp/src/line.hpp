#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <random>
#include <string>
#include <vector>

#include "clients/cpp/src/codec.hpp"
#include "clients/cpp/src/known_store.hpp"
#include "clients/cpp/src/socket.hpp"
#include "numberhub/connection.hpp"

namespace numberhub::client::detail {

struct Call {
    Encoded request;
    actors::Function<void(Result<AnyReply>)> done;
    actors::TimePoint deadline;
    /// Without it, a call also fails as soon as an attempt to connect does.
    bool may_repeat = false;
    /// If it has one, it is sent only to the store of that era.
    std::optional<Era> era;
    /// What its zone's seq was known to have reached when it was sent.
    Seq least_seq = 0;
    bool is_in_flight = false;
    /// It was in flight when a socket broke.
    bool is_in_doubt = false;
};

/// In the order in which they were made.
using Calls = std::map<RequestId, Call>;

/// Carries calls to one server, over one socket after another. It dials while it has calls.
class Line final : private Listener {
public:
    class Owner {
    public:
        virtual void on_opened(Line& line) = 0;
        /// The line has no socket, and keeps the calls that can be sent on another.
        virtual void on_broken(Line& line) = 0;
        /// These are all of the line's calls for the zone, and none is in flight.
        virtual void on_moved(Line& line, const std::string& zone, const std::string& address,
                              Calls calls) = 0;
        virtual void on_event(Event event) = 0;

    protected:
        ~Owner() = default;
    };

    /// What all lines of a link share.
    struct Commons {
        Owner& owner;
        actors::IoDispatcher& home;
        const ConnectionOptions& options;
        KnownStore& store;
        std::string hello;
    };

    /// Without an `address`, it takes any of the options'.
    explicit Line(const Commons& commons, std::optional<std::string> address = {});

    [[nodiscard]] bool is_open() const { return phase_ == Phase::open; }
    [[nodiscard]] std::size_t size() const { return calls_.size(); }

    void add(RequestId id, Call call);
    void add(Calls calls);
    [[nodiscard]] Calls take_calls();
    /// Dials, after a pause if the last socket broke, unless it has or is getting a socket.
    void connect();
    void fail_overdue_calls();
    /// Fails all calls, and never dials again.
    void stop();

private:
    enum class Phase : std::uint8_t { idle, dialing, greeting, probing, open, stopped };

    void greet(std::unique_ptr<Socket> socket);
    void on_message(std::string& message);
    void on_greeted(const Answer& answer);
    void probe_or_open();
    void on_probed(const Answer& answer);
    /// Whether the store has been found replaced since this socket was greeted.
    [[nodiscard]] bool is_outdated() const { return is_open() && era_ != commons_.store.era(); }
    void break_off(const std::string& cause);
    void flush();
    void hand_over_moved_zones();
    /// Ends the chosen calls with `failure`, which becomes `unavailable` for one that was sent.
    template <class Choose>
    void fail_calls(const Failure& failure, Choose is_chosen);

    AnyReply* reply_for(RequestId id) override;
    void on_answered(RequestId id, Answer answer) override;
    void on_event(Event event) override;

    const Commons& commons_;
    std::vector<std::string> addresses_;
    Milliseconds longest_pause_;
    std::minstd_rand jitter_;

    Phase phase_ = Phase::idle;
    std::unique_ptr<Socket> socket_;
    AnyReply greeting_;
    Era era_{};
    /// The zones whose seq is still to be checked on this socket, with the least that it may be.
    std::map<std::string, Seq> unprobed_;
    /// For the first so many of them, in their order.
    std::size_t probes_in_flight_ = 0;
    std::string last_break_;
    Milliseconds pause_{0};
    actors::Timer dial_timer_;
    /// The server has answered `unavailable`, and another may do better.
    bool is_server_troubled_ = false;

    Calls calls_;
    /// Not yet sent on this socket.
    std::deque<RequestId> unsent_;
    bool is_flush_posted_ = false;
    /// Where zones have gone whose calls are still in flight here.
    std::map<std::string, std::string> moved_zones_;
};

}  // namespace numberhub::client::detail
