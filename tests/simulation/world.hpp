#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <random>
#include <stdexcept>
#include <string>

#include "actors/manual_dispatcher.hpp"

namespace numberhub::simulation {

using namespace std::chrono_literals;
using actors::TimePoint;
using Milliseconds = std::chrono::milliseconds;

inline void promise(bool is_kept, const char* what) {
    if (!is_kept) {
        throw std::logic_error(std::string{"broken promise: "} + what);
    }
}

/// The time, the luck and the things to come of one run. The seed decides them all.
class World {
public:
    explicit World(std::uint64_t seed) : random(seed) {}

    [[nodiscard]] TimePoint now() const { return clock.now(); }
    std::uint64_t below(std::uint64_t limit) { return random() % limit; }
    bool one_in(std::uint64_t chances) { return below(chances) == 0; }
    bool has_fault(std::uint64_t one_of) { return is_faulty && one_in(one_of); }
    Milliseconds up_to(Milliseconds most) {
        return Milliseconds{below(static_cast<std::uint64_t>(most.count()) + 1)};
    }

    /// How long a packet or a commit takes.
    Milliseconds latency() { return up_to(has_fault(100) ? 700ms : 6ms); }

    /// Things that are due at one time happen in the order of these calls.
    void at(TimePoint time, std::function<void()> happen) {
        agenda_.emplace(time, std::move(happen));
    }

    /// Returns false if nothing was due.
    bool run_one() {
        if (agenda_.empty() || agenda_.begin()->first > now()) {
            return false;
        }
        agenda_.extract(agenda_.begin()).mapped()();
        return true;
    }

    actors::ManualClock clock;
    std::mt19937_64 random;
    bool is_faulty = false;

private:
    std::multimap<TimePoint, std::function<void()>> agenda_;
};

}  // namespace numberhub::simulation
