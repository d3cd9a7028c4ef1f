#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>

// The child of a fork() gets a copy of the client's memory and descriptors, but not its threads.
// The numbers in that copy are the parent's, and any lock in it may be held for ever.
namespace numberhub::client::detail {

/// Remembers the process in which it was made.
class Origin {
public:
    Origin();

    /// Whether this is a copy in a child. It reads one word of memory, and makes no system call.
    [[nodiscard]] bool is_inherited() const {
        return generation_ != current_generation.load(std::memory_order_relaxed);
    }

private:
    static void enter_child();

    /// One more in each child than in its parent.
    static inline std::atomic<std::uint32_t> current_generation = 0;
    std::uint32_t generation_ = current_generation;
};

/// fork() waits while this is held, so a child can always take it. Requires an earlier Origin.
[[nodiscard]] std::unique_lock<std::mutex> hold_off_fork();

/// Opens a TCP socket that no child keeps, whether it calls exec or not. A child's copy would hold
/// the connection open after the parent has closed it or died, and the server would go on serving
/// its waiting requests. Returns -1, and sets errno, if it fails.
[[nodiscard]] int open_private_socket(int family);
void close_private_socket(int descriptor);

}  // namespace numberhub::client::detail
