#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "actors/ref.hpp"
#include "actors/routing_logic.hpp"
#include "zone/state.hpp"

namespace numberhub::zone {

using numberpool::PoolId;

/// What a request can name as its `pool`: one pool, or a group of them.
struct Target {
    std::string name;
    std::vector<PoolId> pools;
    /// Only a group has one.
    std::unique_ptr<actors::RoutingLogic> logic;

    [[nodiscard]] bool is_group() const { return logic != nullptr; }
    [[nodiscard]] std::string_view kind() const { return is_group() ? "group" : "pool"; }
    [[nodiscard]] bool has(PoolId pool) const {
        return std::find(pools.begin(), pools.end(), pool) != pools.end();
    }
};

/// A request to a pool's accessor. Without one, it stands for a register that waits for the pool.
struct AccessorMail {
    numberpool::PoolRequest* request = nullptr;
    static constexpr std::string_view subject = "register";
};

/// A waiting register's place in an accessor's mailbox.
struct Parked {
    actors::ActorRef accessor;
    actors::Ticket ticket{};
};

/// A zone's accessor actors, which are the only way to its free numbers, and the groups that route
/// draws among them. It runs on the hub's thread, as they do.
class Pools final : public numberpool::PoolAccess {
public:
    /// The accessors live under `<hub>/pools`, and any failure of theirs is the hub's.
    Pools(actors::ActorRef hub, std::size_t max_waiters);
    Pools(const Pools&) = delete;
    Pools& operator=(const Pools&) = delete;

    /// Brings accessors and groups into line with the layout. No Target outlasts this.
    void follow(ZoneState& state);

    /// Stops the accessors. It must not be used again.
    void close() const { parent_.stop(); }

    [[nodiscard]] Target* find(std::string_view name);
    [[nodiscard]] Target& generic() { return *generic_; }

    /// The pools that a draw should try, in order. It lasts until the next call.
    [[nodiscard]] std::span<const PoolId> route(Target& target, std::string_view hash_key,
                                                Holder holder, Instant now) {
        return target.is_group() ? route_in_group(target, hash_key, holder, now) : target.pools;
    }
    /// A refused request must not move a group's turn, so one of these ends every change.
    void keep_routes() { places_.clear(); }
    void undo_routes();

    [[nodiscard]] std::vector<Parked> park(const Target& target);
    [[nodiscard]] std::uint64_t waiting_for(PoolId pool) const;
    void count_exhausted(const Target& target);
    [[nodiscard]] std::uint64_t times_exhausted(PoolId pool) const;

    void send(PoolId pool, numberpool::PoolRequest& request) override;

private:
    struct Member {
        actors::Ref<AccessorMail> accessor;
        std::uint64_t times_exhausted = 0;
    };

    [[nodiscard]] const Member& member(PoolId pool) const {
        return members_[static_cast<std::size_t>(pool)];
    }
    void follow_pools(const ZoneState& state);
    [[nodiscard]] Target make_group(const GroupLayout& group, std::uint64_t seed);
    std::span<const PoolId> route_in_group(Target& group, std::string_view hash_key, Holder holder,
                                           Instant now);

    actors::ActorRef hub_;
    actors::ActorRef parent_;
    std::size_t max_waiters_;
    numberpool::NumberPoolHub* numbers_ = nullptr;
    /// By PoolId, which is by name.
    std::vector<Member> members_;
    /// By name.
    std::vector<Target> targets_;
    Target* generic_ = nullptr;
    std::vector<std::pair<actors::RoutingLogic*, std::uint64_t>> places_;
    std::vector<PoolId> route_;
};

}  // namespace numberhub::zone
