#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>

#include "http/connection.hpp"
#include "http/protocol.hpp"
#include "http/request_parser.hpp"

namespace numberhub::http {

/// Sends a backup as the connection's last response. A thread of its own reads the journal, no
/// faster than the client takes it. A failure ends the response before its last chunk.
class Download final : public Protocol {
public:
    /// Returns null if another backup is under way.
    [[nodiscard]] static std::unique_ptr<Download> start(Connection& connection,
                                                         const RequestHead& head);
    ~Download() override;

    [[nodiscard]] bool is_websocket() const override { return false; }
    [[nodiscard]] Progress read(const std::shared_ptr<Exchange>& exchange) override;
    void write(const Envelope& /*envelope*/, const zone::Reply& /*reply*/) override {}
    void on_waiting(std::chrono::milliseconds /*silence*/,
                    std::chrono::milliseconds /*tick*/) override {}
    void trim() override {}

private:
    Download(Connection& connection, const RequestHead& head);

    void produce(bool omits_body, bool is_chunked);
    /// Waits until the bytes before these are taken. Returns false if the connection has ended.
    bool hand_over(std::string bytes, bool is_last);

    Connection& connection_;
    const std::weak_ptr<Connection> weak_connection_;

    std::mutex mutex_;
    std::condition_variable taken_;
    std::string ready_;
    bool is_last_ready_ = false;
    bool is_abandoned_ = false;
    std::thread producer_;
};

}  // namespace numberhub::http
