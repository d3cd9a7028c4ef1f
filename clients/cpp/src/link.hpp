#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <string>

#include "clients/cpp/src/line.hpp"

namespace numberhub::client::detail {

/// One session with the server, or with the nodes of a cluster, on a thread of its own. It first
/// connects when it is first called. But for home(), next_id() and stop(), it is for that thread.
class Link final : private Line::Owner {
public:
    using Callback = actors::Function<void(Result<AnyReply>)>;
    /// With `never`, a call also fails as soon as an attempt to connect does. Such a call, and one
    /// that names a seq, fails rather than go to a store that has replaced the one of its time.
    enum class Repeat : std::uint8_t { if_safe, never };

    struct Hooks {
        /// A socket has been greeted, or has taken over from one that broke.
        actors::Task on_connected;
        actors::Function<void(Event)> on_event;
    };

    /// `options` and `store` must outlive it.
    Link(const ConnectionOptions& options, KnownStore& store, Hooks hooks = {});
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

    [[nodiscard]] bool is_open() const { return main_->is_open(); }
    /// How many times on_connected has been due.
    [[nodiscard]] std::uint64_t connections() const { return connections_; }

private:
    [[nodiscard]] std::size_t pending() const;
    void watch_deadlines();
    void announce_new_way();

    void on_opened(Line& line) override;
    void on_broken(Line& line) override;
    void on_moved(Line& line, const std::string& zone, const std::string& address,
                  Calls calls) override;
    void on_event(Event event) override;

    Hooks hooks_;
    std::atomic<std::uint64_t> last_id_ = 0;
    actors::ThreadDispatcher home_;
    bool has_thread_ = true;

    Line::Commons commons_;
    /// By the address that a `moved` gave. The first has none, and dials those of the options.
    std::map<std::string, Line> lines_;
    /// Gets the calls for every zone that has no route.
    Line* main_;
    std::map<std::string, Line*> routes_;

    std::uint64_t connections_ = 0;
    bool is_watching_deadlines_ = false;
    actors::Timer deadline_timer_;
};

}  // namespace numberhub::client::detail
