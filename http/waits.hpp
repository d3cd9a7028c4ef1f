#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <tuple>

#include "http/exchange.hpp"

namespace numberhub::http {

/// A connection's unanswered requests that may wait. Zones know each by a ticket, because a
/// client's ids may be absent or repeated.
class Waits {
public:
    struct Wait {
        std::uint64_t ticket = 0;
        const Operation* operation = nullptr;
        std::string id;
        bool id_is_string = false;
        std::string zone;
        std::chrono::steady_clock::time_point read_at;
        /// Whether the connection has gone on to the replies after it.
        bool is_passed = false;
        /// A late reply that came before its turn.
        std::optional<zone::Reply> reply;

        [[nodiscard]] Envelope envelope() const {
            return {.operation = operation, .id = {id, id_is_string}};
        }
    };

    /// Gives the call a ticket.
    void add(Exchange& exchange, std::size_t index);
    void remove(const Wait& wait);

    [[nodiscard]] bool empty() const { return waits_.empty(); }
    [[nodiscard]] Wait& at(std::uint64_t ticket) { return waits_.at(ticket); }
    /// By the name that zones have for it. Null if it has been answered.
    [[nodiscard]] Wait* find(std::string_view name);

    /// Points a `cancel` at the oldest wait with the id that it names, or answers it.
    void aim_cancel(Exchange& exchange, std::size_t index) const;

private:
    std::uint64_t last_ticket_ = 0;
    std::map<std::uint64_t, Wait> waits_;
    /// Whether the id is a string, its text, and the ticket.
    std::set<std::tuple<bool, std::string_view, std::uint64_t>> by_id_;
};

}  // namespace numberhub::http
