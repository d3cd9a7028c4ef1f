#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "numberpool/holding.hpp"
#include "numberpool/layout.hpp"
#include "numberpool/pool_access.hpp"
#include "numberpool/result.hpp"

namespace numberpool {

struct Registration {
    Number number = 0;
    PoolId pool{};
    /// The object had this number already, and nothing changed.
    bool existing = false;
};

struct Drawn {
    Number number = 0;
    PoolId pool{};
    /// The draw moved the place of that pool's selector to this number.
    bool moved_place = false;
};

/// How far a walk over the cooling numbers has come.
struct CoolingCursor {
    Number next = 0;
};

struct HubState;

/// The pools of one zone, and who holds which of their numbers. For one thread at a time.
class NumberPoolHub {
public:
    /// Throws std::invalid_argument for a layout with a fault. The seed fixes all random choices.
    explicit NumberPoolHub(const Layout& layout, std::uint64_t seed);
    NumberPoolHub(NumberPoolHub&&) noexcept;
    NumberPoolHub& operator=(NumberPoolHub&&) noexcept;
    ~NumberPoolHub();

    // Whole changes. Each that changes something adds one to seq().

    Result<Registration> register_object(std::string_view object, PoolId pool, Instant now);
    Result<Registration> register_exact(std::string_view object, Number number, Instant now);
    /// These two return whether it was held.
    bool unregister_object(std::string_view object, Instant now);
    bool unregister_number(Number number, Instant now);

    // Steps, for a change of several numbers. Each takes effect at once, and commit() or
    // roll_back() ends the change. A refused step changes nothing. A key that is registered
    // is refused, and without one the number is only reserved. A misused step throws
    // std::logic_error, and leaves the hub fit for use.

    /// Tries each of `pools`, then their fallbacks, and then early reuse in the same order. A pool
    /// that is suspended, exact-only or at the holder's quota is passed over. If it is one of
    /// `pools`, so are its fallbacks.
    Result<Drawn> draw(std::span<const PoolId> pools, const Key& key, const Terms& terms,
                       Instant now);
    /// Takes this very number, even while it cools or its pool is suspended. One that comes out of
    /// the owner's own quarantine is in doubt, as that owner's earlier process may still use it.
    Result<PoolId> claim(Number number, const Key& key, const Terms& terms, Instant now);
    /// Gives a reserved number its object, and a tag unless that is empty. It keeps its `since`.
    void bind(Number reserved, const Key& key, std::string_view tag);

    // These take held numbers, each once, and cannot be rolled back. Whichever way a number that is
    // in doubt is released, it goes into quarantine.
    void release(Number number, Instant now);
    void release(std::span<const Number> numbers, Instant now);
    /// Releases numbers that `owner` may go on using until `deadline`. They cool from then, and
    /// meanwhile only that owner can take them. A doubt that has ended counts here until a call
    /// that is given the time has dropped it.
    void quarantine(std::span<const Number> numbers, std::string_view owner, Instant deadline);
    /// Gives the number a new `since` and stamp too, even if `to` holds it already.
    void transfer(Number number, Holder to, Instant now);
    /// Joins it with the doubt that the number has, if any.
    void add_doubt(Number number, const Doubt& doubt, Instant now);

    /// Counts one change, even if it had no steps, and returns its seq.
    Seq commit();
    /// Undoes every draw, claim and bind since the last commit, down to cooldowns, the places of
    /// selectors and the state of the random source. Their numbers must still be held.
    void roll_back();

    // Look-ups.

    [[nodiscard]] Seq seq() const;
    [[nodiscard]] std::optional<Holding> find(const Key& key) const;
    [[nodiscard]] std::optional<Holding> find(Number number) const;
    /// These bring into the cache what coming calls will need, for up to `prefetch_run` holdings.
    /// They wait for memory once, where those calls would wait one after another.
    void prefetch(std::span<const Key> keys) const;
    void prefetch(std::span<const Number> numbers) const;
    [[nodiscard]] std::optional<Cooling> find_cooling(Number number, Instant now) const;
    /// Of a held number.
    [[nodiscard]] std::optional<Doubt> find_doubt(Number number, Instant now) const;
    /// Visits matches from `first` upwards until `visit` returns false. The cost follows the
    /// matches of the narrowest of pool, tag, holder (but for `nobody`) and `only_reserved`, not
    /// the size of the zone. With none but a pool, an age skips the stretches with nothing so old.
    void select(const Filter& filter, Number first,
                const std::function<bool(const Holding&)>& visit) const;
    [[nodiscard]] std::uint64_t held() const;
    [[nodiscard]] std::uint64_t held_by(Holder holder) const;
    /// How many more of this pool's numbers the holder may take. `nobody` has no limit.
    [[nodiscard]] std::uint64_t quota_left(PoolId pool, Holder holder) const;

    // Pools. A PoolId is a place in layout().pools.

    /// Normalised.
    [[nodiscard]] const Layout& layout() const;
    [[nodiscard]] std::optional<PoolId> pool_named(std::string_view name) const;
    /// Nothing for a number that is restricted or outside the layout.
    [[nodiscard]] std::optional<PoolId> pool_of(Number number) const {
        const PoolId* const pool = find_pool(number);
        return pool != nullptr ? std::optional{*pool} : std::nullopt;
    }
    /// Whether a draw for `named` could end in `actual`, as itself or as a fallback.
    [[nodiscard]] bool leads_to(PoolId named, PoolId actual) const;
    /// Whether the pool itself, without fallback or early reuse, would serve this holder a draw.
    [[nodiscard]] bool can_draw(PoolId pool, Holder holder, Instant now);
    [[nodiscard]] PoolCounts counts(PoolId pool, Instant now);
    /// A suspended pool serves no draws.
    void set_suspended(PoolId pool, bool suspended);
    [[nodiscard]] bool is_suspended(PoolId pool) const;

    /// Up to `limit` held numbers that `layout` would put outside the pool that they are in.
    [[nodiscard]] std::vector<Number> stranded_by(const Layout& layout, std::size_t limit) const;
    /// A step that cannot be rolled back. Requires that it strands nothing. No cooldown ends early,
    /// not even of a number that leaves the layout and comes back. A pool that keeps its name keeps
    /// its address, place, suspension and counters.
    void set_layout(const Layout& layout, Instant now);

    // Time.

    /// Frees what has cooled. Draws do so too; calling this now and then spreads the work.
    void thaw(Instant now);
    /// When the next cooldown ends: anywhere, or among the numbers that a draw for `pool` could
    /// get.
    [[nodiscard]] std::optional<Instant> next_thaw() const;
    [[nodiscard]] std::optional<Instant> next_thaw(PoolId pool) const;
    /// Time that passed while the hub was stopped. It adds to ages, but ends no cooldown.
    void set_downtime(Milliseconds downtime);
    /// `now` plus the downtime, in whole milliseconds since the clock's epoch.
    [[nodiscard]] Milliseconds stamp(Instant now) const;

    // For saving the state piece by piece, with select(). A Restorer reads it back.

    /// The last number that the pool's selector drew, if it goes on from there.
    [[nodiscard]] std::optional<Number> place(PoolId pool) const;
    /// Visits about `limit` more cooling numbers upwards, and returns whether any are left. The hub
    /// may change between the pieces of a walk.
    bool visit_cooling(CoolingCursor& cursor, std::size_t limit,
                       const std::function<void(const Cooling&)>& visit) const;

    // For a host that puts its own step between the hub and each pool.

    [[nodiscard]] Pool& pool(PoolId pool);
    /// Every request that takes numbers from a pool or gives them back then goes through `access`.
    void set_access(PoolAccess* access);

private:
    friend class Restorer;
    explicit NumberPoolHub(std::unique_ptr<HubState> state);

    /// An optional is written in parts and returned whole, which waits for all earlier writes.
    [[nodiscard]] const PoolId* find_pool(Number number) const;

    std::unique_ptr<HubState> state_;
};

}  // namespace numberpool
