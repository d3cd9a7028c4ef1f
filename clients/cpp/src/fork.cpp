#include "clients/cpp/src/fork.hpp"

#include <pthread.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstdlib>
#include <vector>

namespace numberhub::client::detail {
namespace {

constinit std::mutex fork_mutex;
/// Guarded by `fork_mutex`. It is never destroyed, as a game's static Connection may outlive it.
constinit std::vector<int>* private_sockets = nullptr;

}  // namespace

Origin::Origin() {
    // Unlike the guard of a static variable, pthread_once survives a fork that interrupts it.
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    ::pthread_once(&once, [] {
        private_sockets = new std::vector<int>;
        if (::pthread_atfork([] { fork_mutex.lock(); }, [] { fork_mutex.unlock(); }, enter_child) !=
            0) {
            std::abort();  // It fails only when memory has run out.
        }
    });
}

void Origin::enter_child() {
    ++current_generation;
    // Closing a copy sends nothing, and leaves the socket in the parent's epoll set.
    for (const int descriptor : *private_sockets) {
        ::close(descriptor);
    }
    private_sockets->clear();
    fork_mutex.unlock();
}

std::unique_lock<std::mutex> hold_off_fork() {
    return std::unique_lock{fork_mutex};
}

int open_private_socket(int family) {
    const auto lock = hold_off_fork();
    const int descriptor = ::socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (descriptor >= 0) {
        private_sockets->push_back(descriptor);
    }
    return descriptor;
}

void close_private_socket(int descriptor) {
    const auto lock = hold_off_fork();
    std::erase(*private_sockets, descriptor);
    ::close(descriptor);
}

}  // namespace numberhub::client::detail
