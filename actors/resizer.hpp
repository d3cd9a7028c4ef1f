#pragma once

#include <cstddef>
#include <span>

#include "actors/ref.hpp"

namespace actors {

/// Decides a pool's size: at its start, and after every so many routed messages.
class Resizer {
public:
    virtual ~Resizer() = default;
    [[nodiscard]] virtual std::size_t messages_per_resize() const = 0;

    /// Runs on the router's thread.
    [[nodiscard]] virtual std::size_t size_for(std::span<const ActorInfo> routees) const = 0;
};

struct ResizerSettings {
    int lower_bound = 1;
    int upper_bound = 10;

    /// When a routee is under pressure. 0: it is in a handler. 1: it has mail that it could be
    /// handling, or is paused with mail. More: it has at least that many messages pending.
    int pressure_threshold = 1;

    /// The share by which the pool grows when every routee is under pressure.
    double rampup_rate = 0.2;

    /// When less than this share is under pressure, the pool shrinks by `backoff_rate`.
    double backoff_threshold = 0.3;
    double backoff_rate = 0.1;

    int messages_per_resize = 10;
};

/// Grows a pool that is all under pressure, and shrinks one that is mostly idle.
class PressureResizer final : public Resizer {
public:
    /// Throws std::invalid_argument for settings that are out of range.
    explicit PressureResizer(ResizerSettings settings = {});

    [[nodiscard]] std::size_t messages_per_resize() const override;
    [[nodiscard]] std::size_t size_for(std::span<const ActorInfo> routees) const override;

private:
    [[nodiscard]] bool is_under_pressure(const ActorInfo& routee) const;

    ResizerSettings settings_;
};

}  // namespace actors
