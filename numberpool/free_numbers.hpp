#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "numberpool/number_set.hpp"

namespace numberpool {

/// The numbers of some ranges, less those that are taken. Only the taken ones use memory.
/// Every number passed in must be in the ranges, unless a method says otherwise.
class FreeNumbers {
public:
    /// Requires ascending ranges that cover all that is taken. Takes time for each range only.
    void set_ranges(std::vector<Range> ranges);

    [[nodiscard]] const std::vector<Range>& ranges() const { return ranges_; }
    [[nodiscard]] const NumberSet& taken() const { return taken_; }
    /// Free and taken together.
    [[nodiscard]] std::uint64_t size() const { return size_; }
    [[nodiscard]] std::uint64_t count() const { return size_ - taken_.size(); }
    [[nodiscard]] bool is_free(Number number) const { return !taken_.contains(number); }

    // These go by all numbers of the ranges, free or not, and wrap round.
    [[nodiscard]] Number at(std::uint64_t index) const;
    [[nodiscard]] std::uint64_t index_of(Number number) const;
    [[nodiscard]] Number after(Number number) const;
    /// Takes any number.
    [[nodiscard]] Number at_or_before(Number number) const;

    // These require that some number is free.
    [[nodiscard]] Number lowest_free() const;
    /// Wraps round.
    [[nodiscard]] Number next_free(Number first) const;
    [[nodiscard]] Number nth_free(std::uint64_t index) const;

    void take(Number number);
    void give_back(Number number);

private:
    [[nodiscard]] std::size_t range_of(Number number) const;
    void add_free(std::size_t range, std::int64_t change);
    [[nodiscard]] std::uint64_t free_before(std::size_t range) const;
    /// The range with the free number of this index, and the index within it.
    [[nodiscard]] std::pair<std::size_t, std::uint64_t> locate_free(std::uint64_t index) const;
    [[nodiscard]] Number first_free_in(std::size_t range) const;

    NumberSet taken_;
    std::uint64_t size_ = 0;
    std::vector<Range> ranges_;
    /// The index of each range's first number.
    std::vector<std::uint64_t> starts_;
    /// A Fenwick tree of how many numbers are free in each range.
    std::vector<std::uint64_t> free_sums_;
};

}  // namespace numberpool
