#pragma once

#include "tests/simulation/habits.hpp"
#include "tests/simulation/holdings.hpp"
#include "tests/simulation/link.hpp"

namespace numberhub::simulation {

inline constexpr std::array<std::string_view, 3> owners{"ann", "bob", "cat"};
/// An object's name starts with its tag.
inline constexpr std::array<std::string_view, 2> tags{"red", "blue"};

/// One zone, with the referee of those who use it.
struct Stage {
    World& world;
    Server& server;
    std::string_view zone;
    Referee referee{world};
};

/// One run of a game server, with a lease or without. It keeps the documented rules, and is no more
/// careful than they ask.
class Process {
public:
    /// With no `owner` it has no lease. It may claim what its `predecessor` is using.
    Process(Stage& stage, std::string_view owner, const Process* predecessor);
    Process(const Process&) = delete;
    Process& operator=(const Process&) = delete;

    [[nodiscard]] std::string_view owner() const { return owner_; }
    [[nodiscard]] bool is_dead() const { return is_dead_; }
    /// Whether the game has this object, or is registering it.
    [[nodiscard]] bool has_object(std::string_view object) const;

    void act();
    /// From now on it only waits for its replies. Then it dies, and releases nothing.
    void retire() { is_retired_ = true; }
    void die();

private:
    struct Object {
        std::string_view name;
        std::string_view tag;
        std::string_view pool;
    };
    struct Renewal {
        Seq revision;
        TimePoint deadline;
    };

    // Its life and its lease: process.cpp.
    [[nodiscard]] std::shared_ptr<Errand> errand(zone::Op op) const;
    /// `then` runs only if the lease that the request was sent under is still trusted.
    void send(std::shared_ptr<Errand> errand, Errand::Then then = {});
    void ask_for_lease();
    void on_lease(const Errand& errand, const zone::Reply& reply);
    void keep_lease();
    void on_list(const Errand& errand, const zone::Page& page, Seq seq);
    void extend_trust();
    void on_lease_ended();
    void lose_lease();
    void remember(const Holdings& holdings);
    void revoke();
    void exit();

    // What it does with numbers: process_habits.cpp.
    [[nodiscard]] Habits<Process> habits() const;
    [[nodiscard]] Object any_object();
    [[nodiscard]] std::string_view party(std::string_view object) const;
    void send_taking(std::shared_ptr<Errand> taking);
    void on_taken(const Errand& errand, const zone::Reply& reply);
    void claim(Number number, std::string_view object, bool is_reclaim);
    void release(const Belief& belief);
    void transfer(const Belief& belief);
    void sweep(const zone::Page& page, Seq seq);

    void draw();
    void draw_bundle();
    void wait();
    void claim_any();
    void claim_remembered();
    void repeat();
    void reserve();
    void bind();
    void release_any();
    void release_several();
    void release_unguarded();
    void transfer_any();
    void tidy();
    void take_values();
    void look();

    Stage& stage_;
    World& world_;
    std::string_view owner_;
    Link link_;
    Habits<Process> habits_;
    /// It acts in one tick of so many.
    std::uint64_t pace_;
    TimePoint frozen_until_;
    bool is_retired_ = false;
    bool is_dead_ = false;

    /// Empty while it has no lease that it trusts, if it needs one.
    std::optional<Holdings> holdings_;
    std::optional<std::uint64_t> token_;
    Milliseconds ttl_;
    zone::Takeover takeover_ = zone::Takeover::none;
    unsigned refusals_of_lease_ = 0;
    /// The next request for a lease, or the next renewal.
    TimePoint next_lease_call_;
    /// It knows that the lease has ended, but plays on until its deadline.
    bool is_playing_on_ = false;

    /// All that others did to the lease up to this seq has been applied.
    Seq applied_ = 0;
    /// The latest renewal, which counts once its revision has been applied.
    std::optional<Renewal> renewal_;
    bool is_listing_ = false;

    /// Objects whose numbers it wants back: its predecessor's, or its own from a lost lease.
    std::map<Number, std::string_view> remembered_;
    bool is_reclaiming_ = false;
};

}  // namespace numberhub::simulation
