#include "tests/clients/relay.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <system_error>
#include <vector>

namespace numberhub::client::testing {
namespace {

sockaddr_in loopback(std::uint16_t port) {
    return {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

void send_at_once(int socket) {
    const int on = 1;
    ::setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
}

}  // namespace

Relay::Relay() : listener_(::socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0)) {
    sockaddr_in address = loopback(0);
    auto* const general = reinterpret_cast<sockaddr*>(&address);
    socklen_t size = sizeof address;
    if (::bind(listener_, general, size) != 0 || ::listen(listener_, SOMAXCONN) != 0 ||
        ::getsockname(listener_, general, &size) != 0) {
        throw std::system_error(errno, std::generic_category(), "the relay cannot listen");
    }
    port_ = ntohs(address.sin_port);
    thread_ = std::jthread([this](const std::stop_token& stop) { run(stop); });
}

Relay::~Relay() {
    thread_.request_stop();
    thread_.join();
    for (const Pair& pair : pairs_) {
        ::close(pair.client);
        ::close(pair.server);
    }
    ::close(listener_);
}

void Relay::lead_to(std::optional<std::uint16_t> port) {
    const std::lock_guard lock(mutex_);
    target_ = port;
}

void Relay::play_dead() {
    const std::lock_guard lock(mutex_);
    is_dead_ = true;
}

void Relay::refuse(bool refuses) {
    const std::lock_guard lock(mutex_);
    refuses_ = refuses;
}

void Relay::cut() {
    const std::lock_guard lock(mutex_);
    for (Pair& pair : pairs_) {
        pair.is_over = true;
    }
}

void Relay::lose_requests() {
    const std::lock_guard lock(mutex_);
    for (Pair& pair : pairs_) {
        pair.loses_requests = true;
    }
}

void Relay::lose_replies() {
    const std::lock_guard lock(mutex_);
    for (Pair& pair : pairs_) {
        pair.loses_replies = true;
    }
}

void Relay::lose_requests_of_first() {
    const std::lock_guard lock(mutex_);
    pairs_.front().loses_requests = true;
}

void Relay::lose_replies_of_last() {
    const std::lock_guard lock(mutex_);
    pairs_.back().loses_replies = true;
}

void Relay::hold_replies(bool holds) {
    const std::lock_guard lock(mutex_);
    holds_replies_ = holds;
}

std::string Relay::held_replies() {
    const std::lock_guard lock(mutex_);
    std::string held;
    for (const Pair& pair : pairs_) {
        held += pair.replies;
    }
    return held;
}

std::size_t Relay::connections() {
    const std::lock_guard lock(mutex_);
    return pairs_.size();
}

std::string Relay::lost() {
    const std::lock_guard lock(mutex_);
    return lost_;
}

void Relay::accept() {
    const int client = ::accept(listener_, nullptr, nullptr);
    if (client < 0) {
        return;
    }
    Pair& pair = pairs_.emplace_back(Pair{.client = client, .loses_requests = is_dead_});
    if (is_dead_) {
        return;
    }
    pair.server = ::socket(AF_INET, SOCK_STREAM, 0);
    const sockaddr_in address = loopback(target_.value_or(0));
    pair.is_over =
        !target_ || refuses_ ||
        ::connect(pair.server, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0;
    send_at_once(pair.client);
    send_at_once(pair.server);
}

bool Relay::pass_on(int from, int to, std::string& waiting, bool loses, bool holds) {
    std::array<char, 65'536> buffer;
    const ssize_t size = ::recv(from, buffer.data(), buffer.size(), MSG_DONTWAIT);
    if (size == 0 || (size < 0 && errno != EAGAIN)) {
        return false;
    }
    (loses ? lost_ : waiting).append(buffer.data(), static_cast<std::size_t>(std::max(size, 0L)));
    if (!waiting.empty() && !holds) {
        const ssize_t sent =
            ::send(to, waiting.data(), waiting.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
        waiting.erase(0, static_cast<std::size_t>(std::max(sent, 0L)));
    }
    return true;
}

void Relay::run(const std::stop_token& stop) {
    for (std::vector<pollfd> sockets; !stop.stop_requested();) {
        ::poll(sockets.data(), sockets.size(), 5);
        const std::lock_guard lock(mutex_);
        accept();
        sockets = {{listener_, POLLIN}};
        for (Pair& pair : pairs_) {
            pair.is_over =
                pair.is_over ||
                !pass_on(pair.client, pair.server, pair.requests, pair.loses_requests, false) ||
                (pair.server >= 0 && !pass_on(pair.server, pair.client, pair.replies,
                                              pair.loses_replies, holds_replies_));
            if (pair.is_over) {
                ::close(pair.client);
                ::close(pair.server);
            } else {
                sockets.insert(sockets.end(), {{pair.client, POLLIN}, {pair.server, POLLIN}});
            }
        }
        pairs_.remove_if([](const Pair& pair) { return pair.is_over; });
    }
}

}  // namespace numberhub::client::testing
