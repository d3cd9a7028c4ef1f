#include "numberhub/connection.hpp"

#include <exception>

#include "clients/cpp/src/engine.hpp"

namespace numberhub::client {
namespace {

std::optional<std::string> find_fault(const ConnectionOptions& options) {
    if (options.addresses.empty()) {
        return "'addresses' is empty";
    }
    for (const std::string& address : options.addresses) {
        if (!detail::Address::parse(address)) {
            return "the address '" + address + "' is not HOST:PORT";
        }
    }
    if (!detail::is_utf8(options.token)) {
        return "'token' is not UTF-8";
    }
    for (const Milliseconds timeout : {options.request_timeout, options.silence_timeout}) {
        if (timeout <= Milliseconds{0} || timeout > std::chrono::hours{24}) {
            return "'request_timeout' and 'silence_timeout' must be from 1 ms to a day";
        }
    }
    if (options.max_pending == 0) {
        return "'max_pending' must be at least 1";
    }
    return options.tls ? detail::find_fault(*options.tls) : std::nullopt;
}

}  // namespace

Result<Connection> Connection::open(ConnectionOptions options) noexcept try {
    if (auto fault = find_fault(options)) {
        return Failure{Error::bad_request, std::move(*fault)};
    }
    return Connection{detail::Engine::start(std::move(options))};
} catch (const std::exception& error) {
    return Failure{Error::unreachable, std::string{"cannot start the client: "} + error.what()};
}

std::size_t Connection::poll() const noexcept {
    // A callback may destroy this copy.
    const auto engine = engine_;
    return engine->poll();
}

RequestId Connection::submit(AnyRequest request, Delivery delivery,
                             std::function<void(Result<AnyReply>)> done) const noexcept {
    if (delivery == Delivery::at_once) {
        return engine_->submit(std::move(request), std::move(done));
    }
    auto leave = [&engine = *engine_, callback = std::move(done)](Result<AnyReply> reply) mutable {
        engine.leave_for_poll([then = std::move(callback), outcome = std::move(reply)]() mutable {
            then(std::move(outcome));
        });
    };
    return engine_->submit(std::move(request), std::move(leave));
}

}  // namespace numberhub::client
