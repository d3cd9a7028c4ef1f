#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <span>
#include <stdexcept>
#include <variant>

#include "numberpool/number.hpp"

namespace numberpool {

inline constexpr Range all_numbers{0, std::numeric_limits<Number>::max()};

[[nodiscard]] constexpr std::uint64_t bit(std::uint64_t place) {
    return std::uint64_t{1} << place;
}

/// Entries in the order of their numbers, in memory that follows their count.
///
/// A node starts as a short sorted list. When that is full, it bursts into a branch of 64 nodes or,
/// at the bottom, into a `Leaf` with a place for each number. It folds back as it empties. So no
/// change touches more than five nodes and one list's worth of entries.
///
/// Each entry may come with a `Note`. A node knows a lower bound of the notes below it.
template <typename Leaf, typename Note = std::monostate>
class Trie {
public:
    using Entry = typename Leaf::Entry;
    static constexpr unsigned branch_bits = 6;
    static constexpr std::size_t fan_out = bit(branch_bits);

    struct Branch;

    struct Node {
        using List = std::unique_ptr<Entry[]>;

        [[nodiscard]] Branch* branch() const { return body_if<std::unique_ptr<Branch>>(); }
        [[nodiscard]] Leaf* leaf() const { return body_if<std::unique_ptr<Leaf>>(); }
        [[nodiscard]] bool is_list() const { return std::holds_alternative<List>(body); }
        [[nodiscard]] std::span<Entry> list() const { return {body_if<List>(), count}; }

        template <typename Pointer>
        [[nodiscard]] auto* body_if() const {
            const auto* pointer = std::get_if<Pointer>(&body);
            return pointer != nullptr ? pointer->get() : nullptr;
        }

        std::variant<List, std::unique_ptr<Leaf>, std::unique_ptr<Branch>> body;
        std::uint32_t count = 0;
        std::uint32_t capacity = 0;
        [[no_unique_address]] mutable Note floor{};
    };

    struct Branch {
        /// A bit for each child that has all its numbers, if `Leaf::marks_full`.
        std::uint64_t full = 0;
        std::array<Node, fan_out> children;
    };

    /// A node with the numbers that it stands for: 2^bits of them, from `base`.
    struct View {
        [[nodiscard]] std::uint64_t end() const { return base + bit(bits); }
        [[nodiscard]] std::size_t place_of(std::uint64_t number) const {
            return (number - base) >> (bits - branch_bits);
        }
        [[nodiscard]] View child(std::size_t place) const {
            const unsigned child_bits = bits - branch_bits;
            return {&node->branch()->children[place], base + (place << child_bits), child_bits};
        }

        const Node* node;
        std::uint64_t base;
        unsigned bits;
    };

    [[nodiscard]] std::uint64_t size() const { return root_.count; }
    [[nodiscard]] bool empty() const { return root_.count == 0; }
    [[nodiscard]] View root() const { return {&root_, 0, bits_}; }

    /// The leaf's `Found`, which is `Leaf::absent` if there is no such entry.
    [[nodiscard]] auto find(Number number) const {
        if (number >= bit(bits_)) {
            return Leaf::absent;
        }
        const Node* node = &root_;
        for (unsigned bits = bits_; const Branch* branch = node->branch();) {
            bits -= branch_bits;
            node = &branch->children[(number >> bits) % fan_out];
        }
        if (const Leaf* leaf = node->leaf()) {
            return leaf->find(number);
        }
        const auto list = node->list();
        const std::size_t place = count_below(list, number);
        return is_at(list, place, number) ? Leaf::found(list[place]) : Leaf::absent;
    }

    /// Throws std::logic_error if the number is there already. The trie is then unfit for use.
    void insert(Entry entry, Note note = {}) {
        while (Leaf::number_of(entry) >= bit(bits_)) {
            raise_root();
        }
        insert_below(&root_, bits_, entry, note);
    }

    /// Returns what find() would have. If the number is not there, it throws std::logic_error and
    /// the trie is as it was.
    auto erase(Number number) {
        require(number < bit(bits_), not_there);
        Node* node = &root_;
        unsigned bits = bits_;
        for (Branch* branch = nullptr; (branch = node->branch()) && node->count > fold_limit;) {
            --node->count;
            bits -= branch_bits;
            const std::size_t place = (number >> bits) % fan_out;
            node = &branch->children[place];
            if constexpr (Leaf::marks_full) {
                branch->full &= ~bit(place);
            }
        }
        Leaf* leaf = node->leaf();
        if (leaf == nullptr || node->count <= fold_limit) {
            return Leaf::found(erase_from_list(*node, bits, number));
        }
        const auto found = leaf->find(number);
        if (found == Leaf::absent) {
            refuse_erase(*node, number);
        }
        leaf->erase(number);
        --node->count;
        return found;
    }

    /// Visits the entries in `range` upwards. Stops, and returns false, when `visitor` does.
    template <typename Visitor>
    bool visit(Range range, const Visitor& visitor) const {
        return walk(root(), range, visitor);
    }

    /// Visits only those whose note is at most `ceiling`. Erasing leaves bounds too low, and this
    /// repairs those that it finds so.
    template <typename NoteOf, typename Visitor>
    bool visit_up_to(Note ceiling, const NoteOf& note_of, Range range,
                     const Visitor& visitor) const {
        return walk_up_to(ceiling, note_of, root(), range, visitor);
    }

    /// A binary search without jumps, which the processor would guess wrong half of the time.
    [[nodiscard]] static std::size_t count_below(std::span<const Entry> list,
                                                 std::uint64_t number) {
        if (list.empty() || Leaf::number_of(list.back()) < number) {
            return list.size();
        }
        std::size_t first = 0;
        for (std::size_t count = list.size(); count > 1; count -= count / 2) {
            first += Leaf::number_of(list[first + count / 2 - 1]) < number ? count / 2 : 0;
        }
        return first;
    }

private:
    static constexpr std::uint32_t least_capacity = 4;
    static constexpr std::uint32_t fold_limit = Leaf::list_limit / 4;
    static constexpr const char* not_there = "a number was given back that was not taken";
    static constexpr const char* there_already = "a number was taken twice";

    [[noreturn, gnu::noinline]] static void fail(const char* fault) {
        throw std::logic_error(fault);
    }

    static void require(bool condition, const char* fault) {
        if (!condition) {
            fail(fault);
        }
    }

    /// Counts the number again on the way down to `last`, where erase() found that it is not there.
    [[noreturn, gnu::noinline]] void refuse_erase(const Node& last, Number number) {
        unsigned bits = bits_;
        for (Node* node = &root_; node != &last;) {
            ++node->count;
            bits -= branch_bits;
            node = &node->branch()->children[(number >> bits) % fan_out];
        }
        fail(not_there);
    }

    static bool is_at(std::span<const Entry> list, std::size_t place, Number number) {
        return place < list.size() && Leaf::number_of(list[place]) == number;
    }

    [[gnu::noinline]] static void make_list(Node& node, std::span<const Entry> entries,
                                            std::size_t capacity) {
        auto list = std::make_unique_for_overwrite<Entry[]>(capacity);
        std::copy(entries.begin(), entries.end(), list.get());
        node.count = static_cast<std::uint32_t>(entries.size());
        node.capacity = static_cast<std::uint32_t>(capacity);
        node.body = std::move(list);
    }

    static void insert_below(Node* node, unsigned bits, Entry entry, Note note) {
        const Number number = Leaf::number_of(entry);
        while (Branch* branch = node->branch()) {
            node->floor = std::min(node->floor, note);
            ++node->count;
            bits -= branch_bits;
            const std::size_t place = (number >> bits) % fan_out;
            node = &branch->children[place];
            if constexpr (Leaf::marks_full) {
                branch->full |= node->count + 1 == bit(bits) ? bit(place) : 0;
            }
        }
        Leaf* leaf = node->leaf();
        if (leaf == nullptr) {
            return insert_in_list(*node, bits, entry, note);
        }
        require(leaf->find(number) == Leaf::absent, there_already);
        leaf->insert(entry);
        node->floor = std::min(node->floor, note);
        ++node->count;
    }

    // The list code stays out of line, which keeps the way to a leaf short.
    [[gnu::noinline]] static void insert_in_list(Node& node, unsigned bits, Entry entry,
                                                 Note note) {
        if (node.count == Leaf::list_limit) {
            burst(node, bits);
            return insert_below(&node, bits, entry, note);
        }
        if (node.count == node.capacity) {
            make_list(node, node.list(), std::max(least_capacity, std::bit_ceil(node.count + 1)));
        }
        const auto list = node.list();
        const std::size_t place = count_below(list, Leaf::number_of(entry));
        require(!is_at(list, place, Leaf::number_of(entry)), there_already);
        Entry* const end = list.data() + list.size();
        std::copy_backward(list.data() + place, end, end + 1);
        list.data()[place] = entry;
        node.floor = node.count == 0 ? note : std::min(node.floor, note);
        ++node.count;
    }

    [[gnu::noinline]] Entry erase_from_list(Node& node, unsigned bits, Number number) {
        if (!node.is_list()) {
            fold(node, number & ~(bit(bits) - 1), bits);
        }
        const auto list = node.list();
        const std::size_t place = count_below(list, number);
        if (!is_at(list, place, number)) {
            refuse_erase(node, number);
        }
        const Entry entry = list[place];
        std::copy(list.data() + place + 1, list.data() + list.size(), list.data() + place);
        --node.count;
        if (node.count == 0 && &node != &root_) {
            node = Node{};
        } else if (node.capacity > 2 * least_capacity && node.count <= node.capacity / 8) {
            make_list(node, node.list(), std::max(least_capacity, node.capacity / 4));
        }
        return entry;
    }

    [[gnu::noinline]] void raise_root() {
        if (!root_.is_list()) {
            auto branch = std::make_unique<Branch>();
            branch->full = root_.count == bit(bits_) ? 1 : 0;
            branch->children[0] = std::move(root_);
            root_ = Node{.count = branch->children[0].count, .floor = branch->children[0].floor};
            root_.body = std::move(branch);
        }
        bits_ += branch_bits;
    }

    [[gnu::noinline]] static void burst(Node& node, unsigned bits) {
        std::span<const Entry> rest = node.list();
        if (bits == Leaf::bits) {
            auto leaf = std::make_unique<Leaf>();
            for (const Entry entry : rest) {
                leaf->insert(entry);
            }
            node.body = std::move(leaf);
            return;
        }
        auto branch = std::make_unique<Branch>();
        const unsigned child_bits = bits - branch_bits;
        while (!rest.empty()) {
            const std::uint64_t prefix = Leaf::number_of(rest.front()) >> child_bits;
            const std::size_t count = count_below(rest, (prefix + 1) << child_bits);
            Node& child = branch->children[prefix % fan_out];
            make_list(child, rest.first(count), count);
            child.floor = node.floor;
            rest = rest.subspan(count);
        }
        node.body = std::move(branch);
    }

    [[gnu::noinline]] static void fold(Node& node, std::uint64_t base, unsigned bits) {
        std::array<Entry, fold_limit> entries;
        std::size_t count = 0;
        walk({&node, base, bits}, all_numbers, [&](Entry entry) {
            entries[count++] = entry;
            return true;
        });
        make_list(node, std::span{entries}.first(count), entries.size());
    }

    template <typename Visitor>
    static bool walk_children(View view, Range range, const Visitor& visitor) {
        for (std::size_t place = view.place_of(std::max<std::uint64_t>(range.first, view.base));
             place < fan_out; ++place) {
            const View child = view.child(place);
            if (child.base > range.last) {
                break;
            }
            if (child.node->count != 0 && !visitor(child)) {
                return false;
            }
        }
        return true;
    }

    template <typename Visitor>
    static bool walk(View view, Range range, const Visitor& visitor) {
        if (view.node->branch() != nullptr) {
            return walk_children(view, range,
                                 [&](View child) { return walk(child, range, visitor); });
        }
        if (const Leaf* leaf = view.node->leaf()) {
            return leaf->visit(std::max<std::uint64_t>(range.first, view.base),
                               std::min(std::uint64_t{range.last} + 1, view.end()), visitor);
        }
        const auto list = view.node->list();
        for (const Entry entry : list.subspan(count_below(list, range.first))) {
            if (Leaf::number_of(entry) > range.last) {
                break;
            }
            if (!visitor(entry)) {
                return false;
            }
        }
        return true;
    }

    template <typename NoteOf, typename Visitor>
    static bool walk_up_to(Note ceiling, const NoteOf& note_of, View view, Range range,
                           const Visitor& visitor) {
        if (view.node->floor > ceiling) {
            return true;
        }
        Note floor = Note::max();
        if (const Branch* branch = view.node->branch()) {
            const bool goes_on = walk_children(view, range, [&](View child) {
                return walk_up_to(ceiling, note_of, child, range, visitor);
            });
            for (const Node& child : branch->children) {
                floor = child.count == 0 ? floor : std::min(floor, child.floor);
            }
            view.node->floor = floor;
            return goes_on;
        }
        std::uint32_t seen = 0;
        const bool goes_on = walk(view, range, [&](Entry entry) {
            const Note note = note_of(entry);
            floor = std::min(floor, note);
            ++seen;
            return note > ceiling || visitor(entry);
        });
        if (seen == view.node->count) {
            view.node->floor = floor;
        }
        return goes_on;
    }

    Node root_;
    unsigned bits_ = Leaf::bits;
};

}  // namespace numberpool
