#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "server/configuration.hpp"

namespace numberhub::server {

/// The journal, the zones and the listener, on threads of their own. One other thread owns it and
/// makes all calls. They block until they are done, and throw a std::runtime_error fit to print.
class Server {
public:
    /// Locks the data folder and binds the port. It ignores the catalogue.
    /// `on_stopping` is called, on any thread, when the shutdown begins for whatever reason.
    Server(const Configuration& configuration, std::function<void()> on_stopping);
    /// Stops the server, unless stop() has.
    ~Server();

    Server(const Server&) = delete;
    Server& operator=(const Server&) = delete;

    /// The store's identity.
    [[nodiscard]] std::string store() const;

    /// Comes before all the calls below.
    void load_zones();

    /// Applies all of it or nothing.
    void configure(zone::Catalogue catalogue);
    void ensure_zone(std::string name);
    /// As http::Listener::reload().
    void set_credentials(http::Credentials credentials);

    /// Starts to take requests, and returns the address as HOST:PORT.
    std::string open();

    /// Runs the shutdown's phases, once. Returns false if the journal was not closed in time: then
    /// a thread is stuck, and the destructor would wait for it.
    [[nodiscard]] bool stop(std::string_view reason);

private:
    class Parts;
    std::unique_ptr<Parts> parts_;
};

}  // namespace numberhub::server
