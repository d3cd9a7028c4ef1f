#pragma once

#include <chrono>
#include <cstdint>
#include <list>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "http/buffer.hpp"
#include "http/exchange.hpp"
#include "http/protocol.hpp"
#include "http/socket.hpp"
#include "http/station.hpp"
#include "http/waits.hpp"

namespace numberhub::http {

/// Carries a client's requests to the zones and their replies back, in order. What one read brings
/// travels as one exchange, and what is ready leaves in one write. While too much is unanswered or
/// unwritten, it does not read.
///
/// Whatever calls it from outside, be it the station, the socket or a zone, runs through guard().
/// So an exception in its work ends this connection, and reaches nothing else on the thread.
class Connection final : public zone::Caller,
                         public Socket::Owner,
                         public std::enable_shared_from_this<Connection> {
public:
    Connection(Station& its_station, std::unique_ptr<Socket> socket);

    // For the station.
    void start(std::unique_ptr<Protocol> protocol, Station::Seat seat);
    void tick(std::chrono::milliseconds period);
    void drain();
    /// Takes its token's new grant from the station, or is dismissed if that allows less.
    void renew_grant();
    /// Drops the requests that have not been applied, and says no more.
    void dismiss(std::string_view reason);
    /// Closes a stranger, whose place another client needs.
    void make_room();
    /// Lets go of all that belongs to the thread, which has stopped.
    void abandon();
    [[nodiscard]] bool is_websocket() const { return protocol_->is_websocket(); }

    // For the protocol.
    /// Takes effect when Protocol::read() returns.
    void switch_to(std::unique_ptr<Protocol> protocol) { next_protocol_ = std::move(protocol); }
    /// Takes no more requests, and closes when those that were taken are answered.
    void finish();
    void time_out();
    void end_waits_and_watches();
    /// Holds the exchange's replies until the session's earlier connection has been dismissed.
    void join(std::string session, const std::shared_ptr<Exchange>& exchange);
    [[nodiscard]] const std::string& session() const { return session_; }
    /// On a server with tokens: it now acts for this one. With null, it is a stranger.
    void act_for(std::shared_ptr<const Grant> grant);
    [[nodiscard]] const std::shared_ptr<const Grant>& grant() const { return grant_; }
    [[nodiscard]] bool is_stranger() const { return is_stranger_; }
    [[nodiscard]] bool is_open() const { return state_ == State::open; }
    [[nodiscard]] bool owes_replies() const { return !exchanges_.empty() || !waits.empty(); }
    /// Writes as much of the output as the socket takes now.
    void flush();

    /// Does whatever can be done now. The caller must hold a reference to the connection.
    void advance();

    Station& station;
    Buffer input;
    Buffer output;
    Waits waits;

private:
    enum class State : std::uint8_t {
        open,
        /// It answers what it has taken.
        finishing,
        /// Its last bytes are in the output.
        leaving,
        /// It waits for the client to close, because closing first could reset the connection and
        /// destroy replies on their way.
        lingering,
        closed,
        retired,
    };

    void on_read(bool has_bytes) override;
    void on_writable() override;
    void on_exception() noexcept override;
    void on_late_reply(std::string id, zone::Reply reply) override;
    void on_event(const zone::Event& event) override;
    bool on_events(std::string_view zone, const zone::SharedRow& row) override;
    void on_watch_lost(std::string_view zone) override;

    /// Does the work, unless earlier work has thrown.
    template <typename Work>
    void guard(const Work& work) noexcept {
        try {
            if (!has_thrown_) {
                work();
            }
        } catch (...) {
            on_exception();
        }
    }
    /// Ends a connection whose work has thrown. If that fails too, the next tick tries again.
    void clean_up() noexcept;

    /// advance(), for work that is inside guard() already.
    void proceed();
    void advance_soon();
    void submit(std::shared_ptr<Exchange> exchange) noexcept;
    void check_timeouts(std::chrono::milliseconds period);
    [[nodiscard]] bool has_room() const;
    void take_requests();
    void read();
    void write_replies();
    /// Returns false if it had to stop at a request that waits.
    bool write_replies_of(Exchange& exchange);
    void wind_down();
    void close();
    void retire();
    void turn_out_stranger(std::string_view reason);
    void leave_strangers();

    std::unique_ptr<Socket> socket_;
    std::unique_ptr<Protocol> protocol_;
    std::unique_ptr<Protocol> next_protocol_;
    Station::Seat seat_;
    /// Its place in Station::strangers.
    std::optional<std::list<Connection*>::iterator> among_strangers_;
    std::string session_;
    std::shared_ptr<const Grant> grant_;

    /// Submitted and not yet written, oldest first, with their totals.
    std::vector<std::shared_ptr<Exchange>> exchanges_;
    std::size_t weight_ = 0;
    std::size_t bytes_ = 0;

    State state_ = State::open;
    bool is_stranger_ = !station.keyring.empty();
    bool is_reading_ = false;
    bool is_write_blocked_ = false;
    bool is_advance_posted_ = false;
    bool has_input_ended_ = false;
    bool is_disconnected_ = false;
    bool has_thrown_ = false;

    /// Whether it has read or written since the last tick.
    bool was_busy_ = false;
    /// For how long the client has sent nothing, has taken no output, and has not left.
    std::chrono::milliseconds silence_{};
    std::chrono::milliseconds blockage_{};
    std::chrono::milliseconds farewell_{};
    /// For how long it has been a stranger.
    std::chrono::milliseconds stay_{};
};

}  // namespace numberhub::http
