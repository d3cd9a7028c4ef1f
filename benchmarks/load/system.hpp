#pragma once

#include <sys/epoll.h>

#include <array>
#include <chrono>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace numberhub::load {

using Clock = std::chrono::steady_clock;

/// Returns the result of a system call, or throws if it is negative.
long checked(long result, std::string_view action);

/// Makes the first SIGINT set `is_interrupted`, so that a run can end in good order.
void catch_interrupt();
[[nodiscard]] bool is_interrupted();

class Descriptor {
public:
    explicit Descriptor(long descriptor) : descriptor_(static_cast<int>(descriptor)) {}
    Descriptor(Descriptor&& other) noexcept;
    ~Descriptor();

    [[nodiscard]] int get() const { return descriptor_; }

private:
    int descriptor_;
};

/// A TCP connection that sends small messages at once.
class Socket {
public:
    /// `address` is HOST:PORT.
    [[nodiscard]] static Socket connect(const std::string& address);
    explicit Socket(Descriptor descriptor);

    /// Sends what fits without waiting, and returns how much that was.
    [[nodiscard]] std::size_t send_some(std::string_view bytes) const;
    void send_all(std::string_view bytes) const;

    /// Waits for some bytes, which stay valid until any socket next receives. Throws if the peer
    /// has closed or stays silent.
    [[nodiscard]] std::string_view receive() const;

    [[nodiscard]] int descriptor() const { return descriptor_.get(); }

private:
    Descriptor descriptor_;
};

/// How long a server may say nothing before a run fails.
inline constexpr std::chrono::seconds patience{10};

[[nodiscard]] Descriptor listen_on(const std::string& address);

class Poller {
public:
    Poller();

    /// Reports `token` whenever the descriptor can be read.
    void add(int descriptor, std::size_t token) const;
    /// Reports it when it can be written too, or no longer.
    void await_writable(int descriptor, std::size_t token, bool wanted) const;
    [[nodiscard]] std::span<const epoll_event> wait(std::chrono::milliseconds timeout);

private:
    Descriptor descriptor_;
    std::array<epoll_event, 256> events_{};
};

}  // namespace numberhub::load
