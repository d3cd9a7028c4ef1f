#pragma once

#include <cstdint>
#include <utility>

namespace numberpool {

enum class Refusal : std::uint8_t {
    /// No pool that was tried has a number to draw.
    exhausted,
    suspended,
    /// The holder has its whole share of the pool.
    quota,
    /// The pool's selector is `specific`.
    exact_only,
    /// Outside the layout, or restricted.
    out_of_range,
    number_taken,
    /// The number is in quarantine for another owner.
    quarantined,
    already_registered,
    /// An object's key is empty or too long.
    bad_key,
};

/// A value, or the reason why there is none.
template <typename Value>
class [[nodiscard]] Result {
public:
    Result(Value value) : value_(std::move(value)), has_value_(true) {}
    Result(Refusal refusal) : refusal_(refusal) {}

    [[nodiscard]] bool has_value() const { return has_value_; }
    explicit operator bool() const { return has_value_; }
    const Value& operator*() const { return value_; }
    const Value* operator->() const { return &value_; }
    [[nodiscard]] Refusal error() const { return refusal_; }

private:
    Value value_{};
    Refusal refusal_{};
    // The gap makes a result too large for registers, which are slow to fill from small fields.
    alignas(8) bool has_value_ = false;
};

}  // namespace numberpool
