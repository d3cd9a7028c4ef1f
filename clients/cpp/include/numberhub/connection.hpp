#pragma once

#include <cstddef>
#include <functional>
#include <future>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "numberhub/requests.hpp"

namespace numberhub::client {

namespace detail {
class Engine;

template <class Reply>
Result<Reply> narrow(Result<AnyReply> result) noexcept {
    if (!result) {
        return result.failure();
    }
    return std::get<Reply>(std::move(*result));
}
}  // namespace detail

/// The server's certificate must be valid for the host that is dialled.
struct Tls {
    /// A PEM file of the authorities to trust, in place of the system's.
    std::string ca_file;
};

struct ConnectionOptions {
    /// Each is HOST:PORT, and all must lead to the same zones.
    std::vector<std::string> addresses{"127.0.0.1:7400"};
    std::string token;
    std::optional<Tls> tls;

    /// How long a request may take, with reconnects and repeats. A waiting register adds its wait.
    Milliseconds request_timeout{10'000};
    /// A server that has been silent for this long, despite a ping, is dialled again.
    Milliseconds silence_timeout{5'000};

    /// Past this many unanswered requests the next is `overloaded`, and past this many callbacks
    /// that wait for poll() a watch is lost.
    std::size_t max_pending = 100'000;

    /// Called by poll().
    std::function<void(const Event&)> on_event;
};

/// Pipelined requests to numberhub. It connects, and reconnects, in the background. Any thread may
/// call it, and copies are the same connection. When the last copy and the last Allocator on it are
/// gone, unanswered futures fail, and callbacks are dropped. In the child of a fork(), requests
/// fail at once as `unreachable`: the child must open a connection of its own.
class Connection {
public:
    /// Fails for bad options, or if threads cannot be started. It does not wait for the server.
    static Result<Connection> open(ConnectionOptions options = {}) noexcept;

    /// Has poll() give the outcome to `callback`, which must not throw.
    template <class Request>
    RequestId send(Request request,
                   std::function<void(Result<typename Request::Reply>)> callback) const noexcept {
        return submit(std::move(request), Delivery::by_poll,
                      [done = std::move(callback)](Result<AnyReply> result) {
                          if (done) {
                              done(detail::narrow<typename Request::Reply>(std::move(result)));
                          }
                      });
    }

    /// The future needs no poll(), and never holds an exception.
    template <class Request>
    std::future<Result<typename Request::Reply>> ask(Request request) const noexcept {
        auto promise = std::make_shared<std::promise<Result<typename Request::Reply>>>();
        auto future = promise->get_future();
        submit(std::move(request), Delivery::at_once, [promise](Result<AnyReply> result) {
            promise->set_value(detail::narrow<typename Request::Reply>(std::move(result)));
        });
        return future;
    }

    /// Runs the callbacks that are due, in order, and returns how many. It waits for nothing.
    std::size_t poll() const noexcept;

private:
    friend class Allocator;
    enum class Delivery : std::uint8_t { by_poll, at_once };

    explicit Connection(std::shared_ptr<detail::Engine> engine) : engine_(std::move(engine)) {}
    RequestId submit(AnyRequest request, Delivery delivery,
                     std::function<void(Result<AnyReply>)> done) const noexcept;

    std::shared_ptr<detail::Engine> engine_;
};

}  // namespace numberhub::client
