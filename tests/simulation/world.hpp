#pragma once

#include <array>
#include <chrono>
#include <functional>
#include <map>
#include <optional>
#include <random>
#include <string>
#include <string_view>
#include <unordered_set>

#include "actors/manual_dispatcher.hpp"
#include "numberpool/number.hpp"

namespace numberhub::simulation {

using namespace std::chrono_literals;
using actors::TimePoint;
using numberpool::Milliseconds;
using numberpool::Number;
using numberpool::Seq;

inline constexpr TimePoint never = TimePoint::max();

/// How often each thing of interest has happened. The names are literals.
using Tally = std::map<std::string_view, std::uint64_t>;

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
    const auto& any_of(const auto& choices) {
        return *std::next(choices.begin(), static_cast<std::ptrdiff_t>(below(choices.size())));
    }

    /// How much this run likes a kind of action or fault, where 0 is never. Runs that leave some
    /// kinds out and overdo others reach states that an even mix would always disturb too soon.
    unsigned taste_for(std::string_view kind) {
        const auto [taste, is_new] = tastes_.try_emplace(kind);
        if (is_new) {
            taste->second = any_of(std::array{0U, 1U, 1U, 4U});
        }
        return taste->second;
    }

    /// How long a packet or a commit takes.
    Milliseconds latency() { return up_to(has_fault(200) ? 700ms : 6ms); }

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

    /// For making up names that are used only once.
    std::string next_serial() { return std::to_string(++serial_); }

    /// Returns a copy that lasts for the whole run, since requests only point to their texts.
    std::string_view keep(std::string text) { return *texts_.insert(std::move(text)).first; }

    /// Notes the first promise that is broken. It does not throw, as an actor would catch that.
    void promise(bool is_kept, std::string_view what) {
        if (!is_kept && !broken_promise) {
            broken_promise = what;
        }
    }

    void count(std::string_view what) { ++tally[what]; }

    actors::ManualClock clock;
    std::mt19937_64 random;
    bool is_faulty = false;
    bool is_traced = false;
    std::optional<std::string> broken_promise;
    Tally tally;

private:
    std::uint64_t serial_ = 0;
    std::map<std::string_view, unsigned> tastes_;
    std::unordered_set<std::string> texts_;
    std::multimap<TimePoint, std::function<void()>> agenda_;
};

}  // namespace numberhub::simulation
