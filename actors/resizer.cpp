#include "actors/resizer.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <string>

namespace actors {
namespace {

void require(bool holds, const char* rule) {
    if (!holds) {
        throw std::invalid_argument(std::string("a resizer's ") + rule);
    }
}

/// Rounds up, but not for the error by which 0.1 * 30 exceeds 3.
double share_of(double routees, double rate) {
    return std::ceil(routees * rate - 1e-9);
}

bool is_rate(double value) {
    return value >= 0 && std::isfinite(value);
}

}  // namespace

PressureResizer::PressureResizer(ResizerSettings settings) : settings_(settings) {
    require(settings.lower_bound >= 0, "lower_bound must not be negative");
    require(settings.upper_bound >= settings.lower_bound,
            "upper_bound must not be below its lower_bound");
    require(settings.pressure_threshold >= 0, "pressure_threshold must not be negative");
    require(is_rate(settings.rampup_rate), "rampup_rate must be a number from 0 up");
    require(is_rate(settings.backoff_rate), "backoff_rate must be a number from 0 up");
    require(settings.backoff_threshold <= 1, "backoff_threshold must be at most 1");
    require(settings.messages_per_resize >= 1, "messages_per_resize must be at least 1");
}

std::size_t PressureResizer::messages_per_resize() const {
    return static_cast<std::size_t>(settings_.messages_per_resize);
}

std::size_t PressureResizer::size_for(std::span<const ActorInfo> routees) const {
    const auto count = static_cast<double>(routees.size());
    const auto pressure = static_cast<double>(
        std::count_if(routees.begin(), routees.end(),
                      [this](const ActorInfo& routee) { return is_under_pressure(routee); }));
    double size = count;
    if (pressure >= count) {
        size += share_of(count, settings_.rampup_rate);
    } else if (pressure / count < settings_.backoff_threshold) {
        size -= share_of(count, settings_.backoff_rate);
    }
    return static_cast<std::size_t>(
        std::clamp<double>(size, settings_.lower_bound, settings_.upper_bound));
}

bool PressureResizer::is_under_pressure(const ActorInfo& routee) const {
    if (settings_.pressure_threshold == 0) {
        return routee.busy;
    }
    if (settings_.pressure_threshold == 1) {
        return routee.mailbox > 0 && (routee.active || routee.state == State::paused);
    }
    return routee.mailbox >= static_cast<std::size_t>(settings_.pressure_threshold);
}

}  // namespace actors
