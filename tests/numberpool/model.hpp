#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "numberpool/hub.hpp"

namespace numberpool::test {

/// The rules of a hub, in the plainest form: it goes through every number for every question.
struct Model {
    struct Held {
        std::string object;
        std::string tag;
        Holder holder{};
        Seq since = 0;
        Milliseconds stamp{0};

        friend bool operator==(const Held&, const Held&) = default;
    };

    struct Cool {
        Instant until;
        std::string owner;
    };

    /// Who may still be using a number, and until when.
    struct User {
        std::string owner;
        Instant deadline;
    };

    struct PoolState {
        bool suspended = false;
        std::optional<Number> place;
        PoolCounts counts;
        /// For each number drawn, those that have been free ever since.
        std::map<Number, std::set<Number>> passed_over;
    };

    /// What a draw may do: take one of `numbers` or, if there are none, refuse.
    struct Choice {
        std::set<Number> numbers;
        PoolId named{};
        bool is_early = false;
        Refusal refusal = Refusal::exhausted;
    };

    void set_layout(const Layout& next);
    void advance(Milliseconds time);
    void restart();

    [[nodiscard]] Choice choose(std::span<const PoolId> pools, Holder holder) const;
    /// Returns whether the selector's place moved.
    bool draw(const Choice& choice, Number number, std::string_view object, const Terms& terms);
    [[nodiscard]] std::optional<Refusal> refuse_claim(Number number, const Terms& terms) const;
    void take(Number number, std::string_view object, const Terms& terms);
    /// With an `owner`, that one may use it until `from`. Returns who may, all told.
    User release(Number number, Instant from, std::string_view owner);
    void commit();

    [[nodiscard]] std::optional<PoolId> pool_of(Number number) const;
    [[nodiscard]] const PoolLayout& settings(PoolId pool) const;
    [[nodiscard]] PoolState& state(PoolId pool) { return states.at(settings(pool).name); }
    [[nodiscard]] std::optional<Number> number_of(std::string_view object) const;
    [[nodiscard]] std::vector<Number> select(const Filter& filter, Number first) const;
    [[nodiscard]] std::vector<Number> stranded_by(const Layout& next) const;
    [[nodiscard]] std::uint64_t quota_left(PoolId pool, Holder holder) const;
    [[nodiscard]] bool can_draw(PoolId pool, Holder holder) const;
    [[nodiscard]] std::optional<Instant> next_thaw(PoolId pool) const;
    [[nodiscard]] PoolCounts counts(PoolId pool) const;
    [[nodiscard]] Milliseconds stamp() const;

    Layout layout;
    Instant now = Instant{} + std::chrono::hours{1};
    Seq seq = 0;
    std::map<Number, Held> held;
    std::map<Number, Cool> cooling;
    std::map<Number, User> users;
    std::map<std::string, PoolState> states;

private:
    [[nodiscard]] std::vector<Number> numbers_in(PoolId pool) const;
    /// All the pool's numbers, starting after its selector's place.
    [[nodiscard]] std::vector<Number> in_turn(PoolId pool) const;
    [[nodiscard]] std::vector<PoolId> chain(PoolId pool) const;
    [[nodiscard]] bool is_free(Number number) const;
    [[nodiscard]] bool serves(PoolId pool) const;
    [[nodiscard]] bool is_open(PoolId pool, Holder holder) const;
    [[nodiscard]] std::set<Number> drawable(PoolId pool) const;
    [[nodiscard]] std::set<Number> reusable(PoolId pool) const;
    [[nodiscard]] Choice search(std::span<const PoolId> pools, Holder holder) const;
    [[nodiscard]] Milliseconds cooldown_of(Number number) const;
};

}  // namespace numberpool::test
