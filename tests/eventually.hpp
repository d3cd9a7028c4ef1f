#pragma once

#include <chrono>
#include <functional>
#include <thread>

namespace numberhub {

/// For what must happen soon, even on a machine that is busy.
inline constexpr std::chrono::milliseconds patience = std::chrono::minutes{1};

/// Tries until it holds, and returns false if it does not within `patience`.
[[nodiscard]] inline bool eventually(const std::function<bool()>& holds) {
    const auto deadline = std::chrono::steady_clock::now() + patience;
    while (!holds()) {
        if (std::chrono::steady_clock::now() > deadline) {
            return false;
        }
        std::this_thread::sleep_for(std::chrono::milliseconds{2});
    }
    return true;
}

}  // namespace numberhub
