// The ways in which a connection ends: an exception, a successor, a dismissal, a drain or a
// timeout.

#include <spdlog/spdlog.h>

#include <algorithm>
#include <exception>
#include <utility>

#include "http/connection.hpp"

namespace numberhub::http {
namespace {

using namespace std::chrono_literals;

constexpr auto farewell_when_draining = 2s;

constexpr std::string_view session_taken = "a later connection has taken over the session";

void log_current_exception() {
    try {
        throw;
    } catch (const std::exception& error) {
        spdlog::error("closed a connection whose work failed: {}", error.what());
    } catch (...) {
        spdlog::error("closed a connection whose work failed");
    }
}

}  // namespace

// The output may end in half a frame, the protocol may be in any state, and a reply or an event may
// be missing. So nothing more is sent, not even a goodbye, and no exchange is used again.
void Connection::on_exception() noexcept {
    has_thrown_ = true;
    supersede();
    input = {};
    output = {};
    exchanges_.clear();
    station.draft.release();
    log_current_exception();
    clean_up();
}

void Connection::clean_up() noexcept {
    if (state_ == State::retired) {
        return;
    }
    try {
        close();
        retire();
    } catch (...) {
        // The socket is closed, and only the zones are yet to be told.
        return;
    }
}

void Connection::join(std::string session, const std::shared_ptr<Exchange>& exchange) {
    session_ = std::move(session);
    Commons& commons = station.commons;
    const auto earlier =
        std::static_pointer_cast<Connection>(commons.sessions.take(session_, shared_from_this()));
    if (!earlier) {
        return;
    }
    ++exchange->awaited;
    std::function<void()> answer = [exchange] { exchange->on_answered(); };
    commons.post(earlier->thread(),
                 [&commons, earlier, home = thread(), then = std::move(answer)]() mutable {
                     earlier->dismiss(session_taken);
                     commons.post(home, std::move(then));
                 });
}

void Connection::dismiss(std::string_view reason) {
    guard([&] {
        supersede();
        if (is_websocket()) {
            protocol_->on_dismissed(reason);
        } else if (state_ < State::closed) {
            close();
        }
        proceed();
    });
}

void Connection::make_room() {
    guard([this] {
        turn_out_stranger("the server is full, and no token has come");
        proceed();
    });
}

void Connection::turn_out_stranger(std::string_view reason) {
    if (is_open()) {
        protocol_->on_dismissed(reason);
        flush();
    }
    close();
}

void Connection::finish() {
    state_ = std::max(state_, State::finishing);
}

void Connection::time_out() {
    ++station.connections_timed_out;
    end_waits_and_watches();
    finish();
}

void Connection::end_waits_and_watches() {
    if (!is_disconnected_) {
        station.commons.gateway.disconnect(shared_from_this());
        is_disconnected_ = true;
    }
}

void Connection::drain() {
    guard([this] {
        // A client keeps an idle HTTP connection without watching it, and would never close its
        // end.
        if (is_open() && !is_websocket() && !owes_replies() && output.empty()) {
            close();
        }
        finish();
        proceed();
    });
}

void Connection::wind_down() {
    if (state_ == State::finishing && !owes_replies()) {
        end_waits_and_watches();
        protocol_->say_goodbye();
        state_ = State::leaving;
        flush();
    }
    if (state_ == State::leaving && output.empty()) {
        socket_->end_output();
        state_ = State::lingering;
    }
    if (state_ == State::lingering && has_input_ended_) {
        close();
    }
    if (state_ < State::closed) {
        // A client may be stuck in a write, and read only after it.
        input.clear();
        read();
    } else if (state_ == State::closed && exchanges_.empty()) {
        retire();
    }
}

void Connection::retire() {
    state_ = State::retired;
    if (!session_.empty()) {
        station.commons.sessions.leave(session_, *this);
    }
    station.retire(seat_);
}

void Connection::close() {
    state_ = State::closed;
    leave_strangers();
    socket_->close();
    output = {};
    end_waits_and_watches();
}

void Connection::tick(std::chrono::milliseconds period) {
    if (has_thrown_) {
        clean_up();
    } else if (is_open() && is_superseded()) {
        // Its successor may have failed before it could say so.
        dismiss(session_taken);
    } else if (state_ < State::closed) {
        guard([&] { check_timeouts(period); });
    }
}

void Connection::check_timeouts(std::chrono::milliseconds period) {
    if (!std::exchange(was_busy_, false)) {
        input.trim();
        output.trim();
        protocol_->trim();
    }
    // Each count is tested before it grows, because its first tick was only part of a period.
    const auto has_passed = [period](auto& time, std::chrono::milliseconds limit) {
        return std::exchange(time, time + period) >= limit;
    };
    const Limits& limits = station.commons.options.limits;
    if (is_stranger_ &&
        has_passed(stay_, std::min(limits.request_timeout, longest_stranger_stay))) {
        station.connections_timed_out += is_open() ? 1 : 0;
        turn_out_stranger("no token came in time");
    } else if (is_write_blocked_ && has_passed(blockage_, limits.idle_timeout)) {
        time_out();
        close();
    } else if (state_ == State::lingering || (state_ == State::leaving && station.is_draining())) {
        if (has_passed(farewell_,
                       station.is_draining() ? farewell_when_draining : limits.request_timeout)) {
            close();
        }
    } else if (is_open() && is_reading_ && exchanges_.empty()) {
        protocol_->on_waiting(std::exchange(silence_, silence_ + period), period);
    }
    if (!is_open() || !output.empty()) {
        proceed();
    }
}

void Connection::abandon() {
    exchanges_.clear();
    protocol_.reset();
    socket_.reset();
}

}  // namespace numberhub::http
