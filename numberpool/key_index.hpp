#pragma once

#include <boost/unordered/unordered_flat_set.hpp>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "numberpool/slab.hpp"

namespace numberpool {

/// Finds slots by the hash of a text that is stored elsewhere. A large index is split into many
/// tables, so that growing one of them is quick.
class KeyIndex {
public:
    /// The slot with this hash that `matches`, or no_slot.
    template <typename Matches>
    [[nodiscard]] Slot find(std::uint64_t hash, const Matches& matches) const {
        const Probe<Matches> probe{shorten(hash), matches};
        const Table& table = tables_[table_of(probe.hash)];
        const auto found = table.find(probe);
        return found == table.end() ? no_slot : found->slot;
    }

    /// The slot that probably has this hash, or no_slot. It reads no text.
    [[nodiscard]] Slot guess(std::uint64_t hash) const {
        return find(hash, [](Slot /*slot*/) { return true; });
    }

    /// Does as find() does, and erases the slot.
    template <typename Matches>
    [[nodiscard]] Slot extract(std::uint64_t hash, const Matches& matches) {
        const Probe<Matches> probe{shorten(hash), matches};
        Table& table = tables_[table_of(probe.hash)];
        const auto found = table.find(probe);
        if (found == table.end()) {
            return no_slot;
        }
        const Slot slot = found->slot;
        table.erase(found);
        return slot;
    }

    void insert(std::uint64_t hash, Slot slot) {
        if (table_count_ == 1 && tables_[0].size() == split_size) {
            split();
        }
        tables_[table_of(shorten(hash))].insert({shorten(hash), slot});
    }

    void erase(std::uint64_t hash, Slot slot) {
        tables_[table_of(shorten(hash))].erase(Entry{shorten(hash), slot});
    }

    /// Fills an empty index table by table, which misses the cache far less often than insert().
    /// `list` calls its argument with the hash and slot of about `count` texts. `compare` is
    /// called with each two slots whose texts may be equal.
    template <typename List, typename Compare>
    void fill(std::size_t count, const List& list, const Compare& compare) {
        if (count > split_size) {
            split();
        }
        std::vector<std::vector<Entry>> shares(table_count_);
        for (auto& share : shares) {
            share.reserve(count / table_count_ * 3 / 2);
        }
        list([&](std::uint64_t hash, Slot slot) {
            shares[table_of(shorten(hash))].push_back({shorten(hash), slot});
        });
        for (std::size_t index = 0; Table& table : tables_) {
            const std::vector<Entry> share = std::move(shares[index++]);
            table.reserve(share.size());
            for (const Entry entry : share) {
                const auto compare_with = [&](Slot other) {
                    compare(other, entry.slot);
                    return false;
                };
                static_cast<void>(find(entry.hash, compare_with));
                table.insert(entry);
            }
        }
    }

private:
    static constexpr std::size_t split_size = 26'000;
    static constexpr std::size_t split_tables = 256;

    /// With the hash at hand, a table grows without reading the texts.
    struct Entry {
        std::uint32_t hash;
        Slot slot;
    };

    template <typename Matches>
    struct Probe {
        std::uint32_t hash;
        const Matches& matches;
    };

    struct Hash {
        using is_transparent = void;
        using is_avalanching = void;

        template <typename Hashed>
        std::size_t operator()(const Hashed& hashed) const {
            // A table reads the top bits and the lowest byte. The product spreads the hash to both.
            return static_cast<std::size_t>(hashed.hash * std::uint64_t{0x9e3779b97f4a7c15});
        }
    };

    struct Equal {
        using is_transparent = void;

        bool operator()(Entry left, Entry right) const { return left.slot == right.slot; }
        template <typename Matches>
        bool operator()(const Probe<Matches>& probe, Entry entry) const {
            return probe.hash == entry.hash && probe.matches(entry.slot);
        }
    };

    using Table = boost::unordered_flat_set<Entry, Hash, Equal>;

    static std::uint32_t shorten(std::uint64_t hash) { return static_cast<std::uint32_t>(hash); }

    /// The curve gives the first table twice the share of the last. Equal tables would all double
    /// at about the same time.
    [[nodiscard]] std::size_t table_of(std::uint32_t hash) const {
        if (table_count_ == 1) {
            return 0;
        }
        const std::uint64_t fraction = hash >> 16U;
        const std::uint64_t curved = fraction * (fraction + (2U << 16U)) / 3;
        return curved * split_tables >> 32U;
    }

    [[gnu::noinline]] void split() {
        const Table whole = std::move(tables_[0]);
        tables_ = std::vector<Table>(split_tables);
        table_count_ = split_tables;
        for (Table& table : tables_) {
            table.reserve(whole.size() / split_tables * 3 / 2);
        }
        for (const Entry entry : whole) {
            tables_[table_of(entry.hash)].insert(entry);
        }
    }

    std::vector<Table> tables_ = std::vector<Table>(1);
    std::size_t table_count_ = 1;
};

}  // namespace numberpool
