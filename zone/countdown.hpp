#pragma once

#include <memory>
#include <utility>

#include "actors/function.hpp"

namespace numberhub::zone {

/// Runs a task when its last copy is gone, on that thread, whether the holders succeeded or not.
using Countdown = std::shared_ptr<void>;

[[nodiscard]] inline Countdown count_down_to(actors::Task task) {
    return {nullptr, [last = std::move(task)](void* /*nothing*/) { last(); }};
}

}  // namespace numberhub::zone
