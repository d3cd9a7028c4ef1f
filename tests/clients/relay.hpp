#pragma once

#include <cstdint>
#include <list>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

namespace numberhub::client::testing {

/// A TCP relay on loopback that loses what it is told to. Each fault strikes the connections that
/// it has at that moment, and later ones are sound.
class Relay {
public:
    Relay();
    ~Relay();

    [[nodiscard]] std::string address() const { return "127.0.0.1:" + std::to_string(port_); }

    /// With no port, it closes new connections at once.
    void lead_to(std::optional<std::uint16_t> port);
    /// It accepts new connections and then says nothing, as a server that hangs.
    void play_dead();
    /// Closes new connections at once, wherever it leads, until it is told otherwise.
    void refuse(bool refuses);

    void cut();
    void lose_requests();
    void lose_replies();
    /// Only on the oldest connection.
    void lose_requests_of_first();
    /// Only on the newest connection.
    void lose_replies_of_last();

    /// Keeps the replies of every connection back, until it is told otherwise.
    void hold_replies(bool holds);
    [[nodiscard]] std::string held_replies();

    [[nodiscard]] std::size_t connections();
    /// All that the faults have swallowed. Replies can be read there; requests are masked.
    [[nodiscard]] std::string lost();

private:
    struct Pair {
        int client = -1;
        int server = -1;
        bool loses_requests = false;
        bool loses_replies = false;
        bool is_over = false;
        /// Read, but not yet written.
        std::string requests;
        std::string replies;
    };

    void run(const std::stop_token& stop);
    void accept();
    /// Returns false once `from` has closed.
    bool pass_on(int from, int to, std::string& waiting, bool loses, bool holds);

    int listener_;
    std::uint16_t port_ = 0;
    std::mutex mutex_;
    std::optional<std::uint16_t> target_;
    bool is_dead_ = false;
    bool refuses_ = false;
    bool holds_replies_ = false;
    std::list<Pair> pairs_;
    std::string lost_;
    std::jthread thread_;
};

}  // namespace numberhub::client::testing
