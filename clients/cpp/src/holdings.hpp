#pragma once

#include <cstdint>
#include <deque>
#include <limits>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "clients/cpp/src/number_map.hpp"
#include "numberhub/allocator.hpp"

namespace numberhub::client::detail {

/// The keeper's record of what the game does with each number, and what the server must still be
/// told. It does no I/O.
///
/// A number stays here from before the game first sees it until the game has released it, even if
/// the server takes it away meanwhile. So it is never given to the game twice, and never given back
/// to the server while the game may have it.
class Holdings {
public:
    /// What the game must be told after a comparison.
    struct Differences {
        /// What the game may have, and the lease has lost. Ascending.
        std::vector<Number> withdrawn;
        std::vector<Binding> adopted;
    };

    explicit Holdings(std::size_t pools) : at_hand_(pools) {}

    // From the game.
    void acquire(Number number, std::string_view object);
    void release(Number number);

    // For the server. Send the releases first: an object may have been released and acquired again.
    // If the outcome of either is unknown, only compare() brings it up again.
    [[nodiscard]] std::vector<Number> take_releases();
    /// Overwrites `items`, so that their keys' memory is used again.
    void take_binds(std::size_t most, std::vector<Item>& items);

    // From the server. `seq` is that of its reply.
    /// Takes out of `block` what the game must not be given.
    void on_reserved(std::size_t pool, std::vector<Number>& block, Seq seq);
    void on_released(const std::vector<Number>& numbers);
    void on_bound(const std::vector<Number>& numbers, Seq seq);
    /// Gives up those of a bundle that the conflicts name, and returns them in their order. The
    /// others are to be bound again.
    std::vector<Notice> on_bind_refused(const std::vector<Number>& numbers, const Failure& failure);
    /// Every object is to be claimed again.
    void on_new_lease();
    /// `entries` is all that the lease holds.
    Differences compare(const std::vector<Entry>& entries);

    [[nodiscard]] std::size_t at_hand(std::size_t pool) const { return at_hand_[pool]; }
    /// Whether a comparison would adopt something that the last one had to pass by.
    [[nodiscard]] bool has_adoption_due() const { return has_adoption_due_; }
    [[nodiscard]] bool has_binds() const { return !to_bind_.empty(); }

private:
    enum class Use : std::uint8_t {
        at_hand,
        unbound,
        bound,
        /// The game has been told to give it up.
        lost,
        released,
    };

    static constexpr Seq unknown_since = std::numeric_limits<Seq>::max();

    struct Holding {
        std::string object;
        /// The server's `since` for this holding is no greater. An entry with a greater one shows
        /// that the number has left the lease and come back.
        Seq since = unknown_since;
        std::uint32_t pool = 0;
        Use use = Use::lost;
        /// Whether the lease holds it.
        bool is_held = false;
        /// Within compare().
        bool was_held = false;
    };

    /// Returns whether the number is new too.
    std::pair<Holding&, bool> add(Number number);
    void remove(Number number);
    void set_use(Holding& holding, Use use);
    void match(const Entry& entry, Differences& differences);

    NumberMap<Holding> holdings_;
    std::vector<std::size_t> at_hand_;
    /// Some of these may have been released since.
    std::deque<Number> to_bind_;
    std::vector<Number> to_release_;
    /// Numbers that have come back to the lease while the game still has them from before.
    std::set<Number> returned_;
    bool has_adoption_due_ = false;
};

}  // namespace numberhub::client::detail
