#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <random>
#include <string>

#include "clients/cpp/src/codec.hpp"
#include "clients/cpp/src/socket.hpp"
#include "numberhub/connection.hpp"

namespace numberhub::client::detail {

/// One session with the server, over one socket after another, on a thread of its own. It first
/// connects when it is first called. But for home(), next_id() and stop(), it is for that thread.
class Link final : private Listener {
public:
    using Callback = actors::Function<void(Result<AnyReply>)>;
    /// With `never`, a call also fails as soon as an attempt to connect does.
    enum class Repeat : std::uint8_t { if_safe, never };

    struct Hooks {
        /// A new socket has been greeted.
        actors::Task on_connected;
        actors::Function<void(Event)> on_event;
    };

    /// `options` must outlive it.
    explicit Link(const ConnectionOptions& options, Hooks hooks = {});
    ~Link() { stop(); }

    [[nodiscard]] actors::Dispatcher& home() { return home_; }
    [[nodiscard]] RequestId next_id() { return RequestId{++last_id_}; }

    /// Runs what has been posted, fails what is unanswered, and ends the thread.
    void stop();

    /// `done` runs once, and never within this call.
    void call(RequestId id, const AnyRequest& request, Repeat repeat, Callback done);

    template <class Request, class Then>
    void call(Request request, Repeat repeat, Then then) {
        call(next_id(), std::move(request), repeat,
             [done = std::move(then)](Result<AnyReply> result) mutable {
                 done(narrow<typename Request::Reply>(std::move(result)));
             });
    }

    [[nodiscard]] bool is_open() const { return phase_ == Phase::open; }
    /// How many times it has connected.
    [[nodiscard]] std::uint64_t connections() const { return connections_; }

private:
    enum class Phase : std::uint8_t { unused, dialing, greeting, open, stopped };

    struct Call {
        Encoded request;
        Callback done;
        actors::TimePoint deadline;
        Repeat repeat = Repeat::never;
        bool was_sent = false;
    };

    void connect();
    void greet(std::unique_ptr<Socket> socket);
    void on_greeted(std::optional<Failure> failure);
    /// Lets go of the socket, keeps what can be sent on the next, and dials again after a pause.
    void break_off(const std::string& cause);
    void flush();
    void check_deadlines();
    /// Ends the chosen calls with `failure`, which becomes `unavailable` for one that was sent.
    template <class Choose>
    void fail_calls(const Failure& failure, Choose is_chosen);

    AnyReply* reply_for(RequestId id) override;
    void on_answered(RequestId id, std::optional<Failure> failure) override;
    void on_event(Event event) override;

    const ConnectionOptions& options_;
    Hooks hooks_;
    std::string hello_;
    std::minstd_rand jitter_;
    std::atomic<std::uint64_t> last_id_ = 0;
    actors::ThreadDispatcher home_;
    bool has_thread_ = true;

    Phase phase_ = Phase::unused;
    std::unique_ptr<Socket> socket_;
    AnyReply greeting_;
    std::string last_break_;
    Milliseconds pause_{0};
    std::uint64_t connections_ = 0;
    actors::Timer dial_timer_;
    actors::Timer deadline_timer_;

    std::map<RequestId, Call> calls_;
    /// Not yet sent on this socket. Some may have timed out.
    std::deque<RequestId> unsent_;
    bool is_flush_posted_ = false;
};

}  // namespace numberhub::client::detail
