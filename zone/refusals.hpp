#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "zone/reply.hpp"

namespace numberhub::zone {

template <typename... Arguments>
[[nodiscard]] Refusal refuse(Error error, fmt::format_string<Arguments...> format,
                             Arguments&&... arguments) {
    return {error, fmt::format(format, std::forward<Arguments>(arguments)...)};
}

[[nodiscard]] inline Refusal no_such_zone(std::string_view zone) {
    return refuse(Error::unknown_zone, "there is no zone '{}'", zone);
}

[[nodiscard]] inline Refusal no_such_pool(std::string_view zone, std::string_view pool) {
    return refuse(Error::unknown_pool, "zone '{}' has no pool '{}'", zone, pool);
}

[[nodiscard]] inline Refusal too_many_zones(std::size_t limit) {
    return refuse(Error::too_large, "that would take the server past its limit of {} zones", limit);
}

[[nodiscard]] inline Refusal not_registered(std::string_view zone, std::string_view object) {
    return refuse(Error::not_found, "object '{}' is not registered in zone '{}'", object, zone);
}

[[nodiscard]] inline Refusal zone_unavailable(std::string_view zone) {
    return refuse(Error::unavailable,
                  "zone '{}' is being rebuilt from its journal, and the request may or may not "
                  "have been applied",
                  zone);
}

[[nodiscard]] inline bool is_refusal(const Outcome& outcome, Error error) {
    const auto* refusal = std::get_if<Refusal>(&outcome);
    return refusal != nullptr && refusal->error == error;
}

[[nodiscard]] inline Refusal server_stopping() {
    return refuse(Error::unavailable, "the server is stopping");
}

[[nodiscard]] inline Refusal session_superseded() {
    return refuse(Error::cancelled, "a later connection has taken over this session");
}

/// Gathers what stands in the way of a request. The first of them gives it its error.
class Conflicts {
public:
    void add(Refusal refusal, std::string_view object, std::optional<std::int64_t> number) {
        Conflict conflict{refusal.error, std::string{object}, number, refusal.since};
        if (!first_) {
            first_ = std::move(refusal);
        }
        first_->conflicts.push_back(std::move(conflict));
    }

    [[nodiscard]] bool any() const { return first_.has_value(); }
    [[nodiscard]] std::size_t size() const { return first_ ? first_->conflicts.size() : 0; }

    /// Lists the conflicts only if the request had a list of targets.
    [[nodiscard]] Refusal take(bool had_list = true) {
        if (const auto more = first_->conflicts.size() - 1; more > 0) {
            first_->message += fmt::format(" (and {} more, listed in conflicts)", more);
        }
        if (!had_list) {
            first_->conflicts.clear();
        }
        return std::move(*first_);
    }

private:
    std::optional<Refusal> first_;
};

}  // namespace numberhub::zone
