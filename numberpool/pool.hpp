#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "numberpool/coolings.hpp"
#include "numberpool/free_numbers.hpp"
#include "numberpool/layout.hpp"
#include "numberpool/pool_access.hpp"
#include "numberpool/shuffle.hpp"

namespace numberpool {

/// A number that left a pool, with all that is needed to undo that.
struct Taking {
    Number number = 0;
    bool moved_place = false;
    std::optional<Number> place_before;
    Random random_before;
    /// The cooldown or quarantine that was cut short.
    std::unique_ptr<RemovedCooling> cooling;
};

struct PoolRequest {
    enum class Kind : std::uint8_t { draw, reuse, claim, undo, release };

    Kind kind = Kind::draw;
    /// The answer to draw, reuse and claim: whether the number was taken.
    bool granted = false;
    /// For a release, when the cooldown starts.
    Instant now;
    /// Filled in by draw, reuse and claim, and read by undo.
    Taking* taking = nullptr;
    /// Those to release, or the one to claim.
    std::span<const Number> numbers;
    /// Who claims, or for whom the released numbers are in quarantine.
    std::string_view owner;
};

class Pool {
public:
    /// `key` fixes the order of `shuffled`, and with `seq` the draws of `random`.
    Pool(std::uint64_t key, Seq seq) : key_(key), random_(Random{key + seq}()) {}

    /// Requires that the ranges cover all that is held or cooling.
    void configure(const PoolLayout& layout, Milliseconds cooldown, std::vector<Range> ranges);

    [[nodiscard]] const FreeNumbers& numbers() const { return free_; }
    [[nodiscard]] const Coolings& coolings() const { return coolings_; }
    [[nodiscard]] Milliseconds cooldown() const { return cooldown_; }
    [[nodiscard]] bool is_exact_only() const { return selector_ == Selector::specific; }
    [[nodiscard]] std::optional<Number> place() const { return place_; }

    // These three go by the last thaw().
    [[nodiscard]] bool can_draw() const;
    /// The cooling number that a draw may take early.
    [[nodiscard]] std::optional<Number> reusable() const;
    /// When a cooldown next gives the selector a number, or Instant::max().
    [[nodiscard]] Instant next_supply() const;

    void thaw(Instant now) {
        coolings_.thaw(now, [this](Number number) { give_back(number); });
    }

    bool draw(Taking& taking, Instant now);
    bool reuse(Taking& taking, Instant now);
    /// Requires that the number is not held. Fails if it is in quarantine for another owner.
    bool claim(Taking& taking, Number number, std::string_view owner, Instant now);
    void undo(const Taking& taking);
    void release(Number number, Instant from, std::string_view owner);

    // For a new layout, and for restoring.
    void take(Number number);
    void adopt(const Cooling& cooling);
    RemovedCooling disown(Number cooling);
    /// Moves to the nearest number before it, if it is not in the pool.
    void set_place(std::optional<Number> place);

private:
    /// The taken numbers of a `shuffled` pool once more, by their turn.
    struct Turns {
        Shuffle shuffle;
        NumberSet taken;
    };

    [[nodiscard]] bool keeps_place() const;
    [[nodiscard]] Number next_in_order() const;
    [[nodiscard]] Number turn_of(Number number) const;
    Number choose();
    Number choose_at_random();
    Number choose_next_turn();
    void start_taking(Taking& taking) const;
    void move_place(Taking& taking);
    void give_back(Number number);

    Selector selector_ = Selector::specific;
    WhenCooling when_cooling_ = WhenCooling::refuse;
    Milliseconds cooldown_{0};
    std::uint64_t key_;
    Random random_;
    std::optional<Number> place_;
    std::unique_ptr<Turns> turns_;
    FreeNumbers free_;
    Coolings coolings_;
};

}  // namespace numberpool
