#pragma once

#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace numberhub::client {

using Number = std::uint32_t;
using Seq = std::uint64_t;
using Milliseconds = std::chrono::milliseconds;

/// The server's errors, and one of the client's own.
enum class Error : std::uint8_t {
    bad_request,
    out_of_range,
    unauthorized,
    forbidden,
    unknown_zone,
    unknown_pool,
    not_found,
    exhausted,
    number_taken,
    already_registered,
    not_owner,
    stale,
    owner_busy,
    quota,
    in_use,
    suspended,
    cancelled,
    lease_expired,
    too_old,
    too_large,
    /// The client follows this by itself, unless the address is not HOST:PORT.
    moved,
    overloaded,
    /// The request may or may not have been applied. After any other error it has not.
    unavailable,
    /// The request was never sent.
    unreachable,
};

[[nodiscard]] std::string_view to_string(Error error) noexcept;

/// One target that stood in a request's way.
struct Conflict {
    Error error = Error::bad_request;
    std::string object;
    std::optional<Number> number;
    /// For `stale`.
    std::optional<Seq> since;
};

struct Failure {
    Error error = Error::unavailable;
    std::string message;
    std::optional<Milliseconds> retry_after;
    std::vector<Conflict> conflicts;
    std::string address;
    /// For `stale`: the seq at which the target was last given to anyone.
    std::optional<Seq> since;
};

struct Done {
    /// 0 if no zone was concerned.
    Seq seq = 0;
};

/// A value, or why there is none. Reading the wrong one aborts: a made-up number would be worse.
template <class Value, class Cause = Failure>
class [[nodiscard]] Result {
public:
    Result(Value value) noexcept : held_(std::in_place_index<0>, std::move(value)) {}
    Result(Cause cause) noexcept : held_(std::in_place_index<1>, std::move(cause)) {}

    explicit operator bool() const noexcept { return held_.index() == 0; }

    Value& operator*() noexcept { return checked(std::get_if<0>(&held_)); }
    const Value& operator*() const noexcept { return checked(std::get_if<0>(&held_)); }
    Value* operator->() noexcept { return &**this; }
    const Value* operator->() const noexcept { return &**this; }

    [[nodiscard]] const Cause& failure() const noexcept { return checked(std::get_if<1>(&held_)); }

private:
    template <class Held>
    static Held& checked(Held* held) noexcept {
        if (held == nullptr) {
            std::abort();
        }
        return *held;
    }

    std::variant<Value, Cause> held_;
};

}  // namespace numberhub::client
