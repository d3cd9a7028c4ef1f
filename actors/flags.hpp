#pragma once

#include <atomic>

namespace actors::detail {

/// Bits that any thread may change, and that one load tests together.
class Flags {
public:
    explicit Flags(unsigned bits = 0) : bits_(bits) {}

    [[nodiscard]] bool any(unsigned mask = ~0U) const { return (bits_.load() & mask) != 0; }

    /// Returns whether anything changed.
    bool set(unsigned mask, bool on = true) {
        return on ? (bits_.fetch_or(mask) & mask) != mask : (bits_.fetch_and(~mask) & mask) != 0;
    }

private:
    std::atomic<unsigned> bits_;
};

/// A value that any thread may read, but only one at a time writes, which spares a locked
/// instruction.
template <class T>
class Gauge {
public:
    [[nodiscard]] T get() const { return value_.load(std::memory_order_relaxed); }
    void set(T value) { value_.store(value, std::memory_order_relaxed); }
    void add(T amount) { set(get() + amount); }
    void subtract(T amount) { set(get() - amount); }

private:
    std::atomic<T> value_{};
};

}  // namespace actors::detail
