#include "numberpool/number_set.hpp"

namespace numberpool {
namespace {

using View = NumberSet::View;

/// The first clear bit of `mask` after `place`, or 64.
std::size_t next_clear(std::uint64_t mask, std::size_t place) {
    return std::countr_one(mask | (bit(place) - 1) | bit(place));
}

/// How many members of `list` lie below the absent number that has `absent` others below it,
/// counted from zero as if nothing but the list were present.
std::size_t members_before(std::span<const Number> list, std::uint64_t absent) {
    const auto is_before = [&](const Number& member) {
        return member - static_cast<std::uint64_t>(&member - list.data()) <= absent;
    };
    return std::partition_point(list.begin(), list.end(), is_before) - list.begin();
}

/// Returns the end of the view if it has every number from `first` on.
std::uint64_t next_absent_in(View view, std::uint64_t first) {
    if (const auto* branch = view.node->branch()) {
        const std::size_t place = view.place_of(first);
        if ((branch->full & bit(place)) == 0) {
            const View child = view.child(place);
            if (const auto absent = next_absent_in(child, first); absent < child.end()) {
                return absent;
            }
        }
        const std::size_t next = next_clear(branch->full, place);
        return next == NumberSet::fan_out ? view.end()
                                          : next_absent_in(view.child(next), view.child(next).base);
    }
    if (const Bitmap* leaf = view.node->leaf()) {
        const std::size_t place = Bitmap::word_of(first);
        if (const std::uint64_t gaps = ~leaf->words[place] >> (first % 64); gaps != 0) {
            return first + std::countr_zero(gaps);
        }
        const std::size_t next = next_clear(leaf->full, place);
        return next == leaf->words.size()
                   ? view.end()
                   : view.base + next * 64 + std::countr_one(leaf->words[next]);
    }
    const auto list = view.node->list();
    const auto rest = list.subspan(NumberSet::count_below(list, first));
    return rest.empty() || rest.front() != first ? first : first + members_before(rest, first);
}

std::uint64_t nth_clear(const Bitmap& leaf, std::uint64_t index) {
    for (std::uint64_t open = ~leaf.full;; open &= open - 1) {
        const std::size_t place = std::countr_zero(open);
        std::uint64_t gaps = ~leaf.words[place];
        if (const std::uint64_t count = std::popcount(gaps); index >= count) {
            index -= count;
            continue;
        }
        for (; index > 0; --index) {
            gaps &= gaps - 1;
        }
        return place * 64 + std::countr_zero(gaps);
    }
}

}  // namespace

std::uint64_t NumberSet::rank(std::uint64_t number) const {
    View view = root();
    if (number >= view.end()) {
        return size();
    }
    std::uint64_t below = 0;
    while (const Branch* branch = view.node->branch()) {
        const std::size_t place = view.place_of(number);
        for (const Node& child : std::span{branch->children}.first(place)) {
            below += child.count;
        }
        view = view.child(place);
    }
    const Bitmap* leaf = view.node->leaf();
    if (leaf == nullptr) {
        return below + count_below(view.node->list(), number);
    }
    const std::size_t place = Bitmap::word_of(number);
    for (const std::uint64_t word : std::span{leaf->words}.first(place)) {
        below += std::popcount(word);
    }
    return below + std::popcount(leaf->words[place] & (bit(number % 64) - 1));
}

std::uint64_t NumberSet::next_absent(std::uint64_t first) const {
    return first >= root().end() ? first : next_absent_in(root(), first);
}

std::uint64_t NumberSet::nth_absent(std::uint64_t index) const {
    View view = root();
    if (index + size() >= view.end()) {
        return index + size();
    }
    while (const Branch* branch = view.node->branch()) {
        const std::uint64_t width = bit(view.bits - branch_bits);
        for (std::uint64_t open = ~branch->full;; open &= open - 1) {
            const std::size_t place = std::countr_zero(open);
            const std::uint64_t absent = width - branch->children[place].count;
            if (index < absent) {
                view = view.child(place);
                break;
            }
            index -= absent;
        }
    }
    if (const Bitmap* leaf = view.node->leaf()) {
        return view.base + nth_clear(*leaf, index);
    }
    return view.base + index + members_before(view.node->list(), view.base + index);
}

}  // namespace numberpool
