#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "numberpool/hub.hpp"

namespace numberpool {

/// Builds a hub from recorded outcomes, given in the order in which they happened. The latest word
/// on a number wins, so pieces of a snapshot may lie between the changes made while it was taken.
class Restorer {
public:
    Restorer();
    ~Restorer();

    /// Comes first, and again whenever the layout changed.
    void set_layout(const Layout& layout);

    void hold(const Holding& holding);
    /// These three pass by a number that is not held: a later piece of the snapshot has it.
    void bind(Number reserved, std::string_view object, std::string_view tag);
    void transfer(Number number, Holder to, Seq since, Milliseconds stamp);
    void doubt(Number number, const Doubt& doubt);
    /// The number cools from `from`, in quarantine if there is an owner.
    void release(Number number, Instant from, std::string_view owner);
    void cool(const Cooling& cooling);
    /// The place of the selector of the pool that this number is in.
    void set_place(Number last_drawn);

    /// Cooldowns and doubts go on with what they had left at `now`, which is on the recorded clock.
    /// Throws std::runtime_error if a held number is outside the layout, or an object has two.
    [[nodiscard]] NumberPoolHub finish(std::uint64_t seed, Seq seq, Instant now) &&;

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace numberpool
