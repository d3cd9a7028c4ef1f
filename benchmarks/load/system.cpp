#include "benchmarks/load/system.hpp"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <memory>
#include <stdexcept>
#include <system_error>
#include <utility>

namespace numberhub::load {
namespace {

volatile std::sig_atomic_t interrupted = 0;

using Addresses = std::unique_ptr<addrinfo, decltype(&::freeaddrinfo)>;

Addresses resolve(const std::string& address) {
    const auto colon = address.rfind(':');
    if (colon == std::string::npos) {
        throw std::runtime_error("the address " + address + " is not HOST:PORT");
    }
    auto host = address.substr(0, colon);
    std::erase_if(host, [](char c) { return c == '[' || c == ']'; });
    const addrinfo hints{.ai_socktype = SOCK_STREAM};
    addrinfo* found = nullptr;
    if (const int status = ::getaddrinfo(host.c_str(), &address[colon + 1], &hints, &found)) {
        throw std::runtime_error("cannot resolve " + address + ": " + ::gai_strerror(status));
    }
    return {found, &::freeaddrinfo};
}

Descriptor open_socket(const addrinfo& address) {
    return Descriptor(checked(::socket(address.ai_family, SOCK_STREAM, 0), "open a socket"));
}

template <class Value>
void set_option(const Descriptor& socket, int level, int name, Value value) {
    checked(::setsockopt(socket.get(), level, name, &value, sizeof value), "set up a socket");
}

void watch(int poller, int operation, int descriptor, std::size_t token, std::uint32_t events) {
    epoll_event event{.events = events, .data = {.u64 = token}};
    checked(::epoll_ctl(poller, operation, descriptor, &event), "watch a socket");
}

}  // namespace

long checked(long result, std::string_view action) {
    if (result < 0) {
        throw std::system_error(errno, std::generic_category(), "cannot " + std::string(action));
    }
    return result;
}

void catch_interrupt() {
    struct sigaction action{};
    action.sa_handler = [](int /*signal*/) { interrupted = 1; };
    action.sa_flags = static_cast<int>(SA_RESETHAND);
    checked(::sigaction(SIGINT, &action, nullptr), "catch SIGINT");
}

bool is_interrupted() {
    return interrupted != 0;
}

Descriptor::Descriptor(Descriptor&& other) noexcept
    : descriptor_(std::exchange(other.descriptor_, -1)) {}

Descriptor::~Descriptor() {
    if (descriptor_ >= 0) {
        ::close(descriptor_);
    }
}

Socket Socket::connect(const std::string& address) {
    const auto addresses = resolve(address);
    for (const auto* next = addresses.get();; next = next->ai_next) {
        auto descriptor = open_socket(*next);
        const int status = ::connect(descriptor.get(), next->ai_addr, next->ai_addrlen);
        if (status == 0 || next->ai_next == nullptr) {
            checked(status, "connect to " + address);
            return Socket(std::move(descriptor));
        }
    }
}

Socket::Socket(Descriptor descriptor) : descriptor_(std::move(descriptor)) {
    set_option(descriptor_, IPPROTO_TCP, TCP_NODELAY, 1);
    set_option(descriptor_, SOL_SOCKET, SO_RCVTIMEO, timeval{.tv_sec = patience.count()});
}

std::size_t Socket::send_some(std::string_view bytes) const {
    const auto count =
        ::send(descriptor(), bytes.data(), bytes.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
    return count < 0 && errno == EAGAIN ? 0 : static_cast<std::size_t>(checked(count, "send"));
}

void Socket::send_all(std::string_view bytes) const {
    while (!bytes.empty()) {
        const auto count = ::send(descriptor(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
        bytes.remove_prefix(static_cast<std::size_t>(checked(count, "send")));
    }
}

std::string_view Socket::receive() const {
    static std::array<char, std::size_t{256} * 1024> buffer;
    const auto count = checked(::recv(descriptor(), buffer.data(), buffer.size(), 0), "receive");
    if (count == 0) {
        throw std::runtime_error("the server closed the connection");
    }
    return {buffer.data(), static_cast<std::size_t>(count)};
}

Descriptor listen_on(const std::string& address) {
    const auto found = resolve(address);
    auto socket = open_socket(*found);
    set_option(socket, SOL_SOCKET, SO_REUSEADDR, 1);
    checked(::bind(socket.get(), found->ai_addr, found->ai_addrlen), "bind to " + address);
    checked(::listen(socket.get(), SOMAXCONN), "listen");
    return socket;
}

Poller::Poller() : descriptor_(checked(::epoll_create1(0), "make a poller")) {}

void Poller::add(int descriptor, std::size_t token) const {
    watch(descriptor_.get(), EPOLL_CTL_ADD, descriptor, token, EPOLLIN);
}

void Poller::await_writable(int descriptor, std::size_t token, bool wanted) const {
    watch(descriptor_.get(), EPOLL_CTL_MOD, descriptor, token,
          wanted ? EPOLLIN | EPOLLOUT : EPOLLIN);
}

std::span<const epoll_event> Poller::wait(std::chrono::milliseconds timeout) {
    int count = 0;
    do {
        count = ::epoll_wait(descriptor_.get(), events_.data(), static_cast<int>(events_.size()),
                             static_cast<int>(timeout.count()));
    } while (count < 0 && errno == EINTR);
    return {events_.data(), static_cast<std::size_t>(checked(count, "poll"))};
}

}  // namespace numberhub::load
