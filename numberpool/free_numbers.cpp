#include "numberpool/free_numbers.hpp"

#include <algorithm>
#include <bit>

namespace numberpool {

void FreeNumbers::set_ranges(std::vector<Range> ranges) {
    ranges_ = std::move(ranges);
    starts_.assign(ranges_.size(), 0);
    free_sums_.assign(ranges_.size(), 0);
    size_ = 0;
    for (std::size_t index = 0; const Range range : ranges_) {
        starts_[index] = size_;
        size_ += range.size();
        add_free(index++, static_cast<std::int64_t>(range.size() - taken_.count_in(range)));
    }
}

Number FreeNumbers::at(std::uint64_t index) const {
    const std::size_t range =
        std::upper_bound(starts_.begin() + 1, starts_.end(), index) - starts_.begin() - 1;
    return static_cast<Number>(ranges_[range].first + index - starts_[range]);
}

std::uint64_t FreeNumbers::index_of(Number number) const {
    const std::size_t range = range_of(number);
    return starts_[range] + number - ranges_[range].first;
}

Number FreeNumbers::after(Number number) const {
    const std::size_t range = range_of(number);
    return number < ranges_[range].last ? number + 1 : ranges_[(range + 1) % ranges_.size()].first;
}

Number FreeNumbers::at_or_before(Number number) const {
    return number < ranges_.front().first ? ranges_.back().last
                                          : std::min(number, ranges_[range_of(number)].last);
}

Number FreeNumbers::lowest_free() const {
    return first_free_in(locate_free(0).first);
}

Number FreeNumbers::next_free(Number first) const {
    if (is_free(first)) {
        return first;
    }
    const std::size_t range = range_of(first);
    if (const auto number = taken_.next_absent(first); number <= ranges_[range].last) {
        return static_cast<Number>(number);
    }
    return first_free_in(locate_free(free_before(range + 1) % count()).first);
}

Number FreeNumbers::nth_free(std::uint64_t index) const {
    const auto [range, within] = locate_free(index);
    const std::uint64_t taken_before = starts_[range] - (index - within);
    return static_cast<Number>(taken_.nth_absent(ranges_[range].first - taken_before + within));
}

void FreeNumbers::take(Number number) {
    taken_.insert(number);
    add_free(range_of(number), -1);
}

void FreeNumbers::give_back(Number number) {
    taken_.erase(number);
    add_free(range_of(number), 1);
}

inline std::size_t FreeNumbers::range_of(Number number) const {
    const auto above = std::partition_point(ranges_.begin() + 1, ranges_.end(),
                                            [&](Range range) { return range.first <= number; });
    return above - ranges_.begin() - 1;
}

inline void FreeNumbers::add_free(std::size_t range, std::int64_t change) {
    for (; range < free_sums_.size(); range |= range + 1) {
        free_sums_[range] += change;
    }
}

std::uint64_t FreeNumbers::free_before(std::size_t range) const {
    std::uint64_t sum = 0;
    for (; range > 0; range &= range - 1) {
        sum += free_sums_[range - 1];
    }
    return sum;
}

std::pair<std::size_t, std::uint64_t> FreeNumbers::locate_free(std::uint64_t index) const {
    std::size_t range = 0;
    for (std::size_t step = std::bit_floor(free_sums_.size()); step > 0; step /= 2) {
        if (range + step <= free_sums_.size() && free_sums_[range + step - 1] <= index) {
            range += step;
            index -= free_sums_[range - 1];
        }
    }
    return {range, index};
}

Number FreeNumbers::first_free_in(std::size_t range) const {
    return static_cast<Number>(taken_.next_absent(ranges_[range].first));
}

}  // namespace numberpool
