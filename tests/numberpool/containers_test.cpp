// The model test has few numbers. These take the containers through every size and shape.

#include <doctest/doctest.h>

#include <algorithm>
#include <map>
#include <random>
#include <set>
#include <stdexcept>
#include <string>
#include <vector>

#include "numberpool/number_set.hpp"
#include "numberpool/registry.hpp"
#include "numberpool/shuffle.hpp"

namespace numberpool {
namespace {

/// A dense run across a node's edge, a run at the very top, and numbers scattered over all.
Number clustered(std::mt19937_64& random) {
    switch (random() % 8) {
        case 0:
            return static_cast<Number>(random());
        case 1:
            return UINT32_MAX - static_cast<Number>(random() % 300);
        case 2:
            return static_cast<Number>(random() % 3'000'000);
        default:
            return 262'144 - 4200 + static_cast<Number>(random() % 4400);
    }
}

void compare(const NumberSet& set, const std::set<Number>& model, std::mt19937_64& random) {
    const std::vector<Number> members(model.begin(), model.end());
    REQUIRE(set.size() == members.size());
    for (int probe = 0; probe < 50; ++probe) {
        const Number number = clustered(random);
        auto member = std::lower_bound(members.begin(), members.end(), number);
        REQUIRE(set.contains(number) == model.contains(number));
        REQUIRE(set.rank(number) == static_cast<std::uint64_t>(member - members.begin()));
        std::uint64_t absent = number;
        for (; member != members.end() && *member == absent; ++member) {
            ++absent;
        }
        REQUIRE(set.next_absent(number) == absent);
        REQUIRE(set.nth_absent(absent - (member - members.begin())) == absent);
    }
    const auto [first, last] = std::minmax({clustered(random), clustered(random)});
    std::vector<Number> visited;
    set.visit({first, last}, [&](Number number) {
        visited.push_back(number);
        return true;
    });
    REQUIRE(visited == std::vector<Number>(model.lower_bound(first), model.upper_bound(last)));
    REQUIRE(set.count_in({first, last}) == visited.size());
}

TEST_CASE("a number set matches std::set while it fills and empties") {
    std::mt19937_64 random{1};
    NumberSet set;
    std::set<Number> model;
    for (int round = 0; round < 2; ++round) {
        for (int step = 0; step < 80'000; ++step) {
            if (const Number number = clustered(random); model.insert(number).second) {
                set.insert(number);
            }
            if (step < 200 || step % 2000 == 0) {
                compare(set, model, random);
            }
        }
        std::vector<Number> members(model.begin(), model.end());
        std::shuffle(members.begin(), members.end(), random);
        for (const Number number : members) {
            set.erase(number);
            model.erase(number);
            if (model.size() < 200 || model.size() % 2000 == 0) {
                compare(set, model, random);
            }
        }
    }
}

TEST_CASE("a number set finds the one gap in a long run, wherever it is") {
    constexpr Number count = 600'000;
    NumberSet set;
    for (Number number = 0; number < count; ++number) {
        set.insert(number);
    }
    for (const Number gap : {0, 63, 64, 4095, 4096, 262'143, 262'144, 524'288, 599'999}) {
        set.erase(gap);
        CHECK(set.next_absent(0) == gap);
        CHECK(set.nth_absent(0) == gap);
        CHECK(set.next_absent(gap + 1) == count);
        set.insert(gap);
        CHECK(set.next_absent(0) == count);
    }
}

TEST_CASE("a number set refuses to take a number twice, or to give one back twice") {
    for (const Number count : {3, 10'000}) {
        NumberSet set;
        for (Number number = 0; number < count; ++number) {
            set.insert(number);
        }
        for (const Number absent : {count, Number{100'000}, UINT32_MAX}) {
            CHECK_THROWS_AS(set.erase(absent), std::logic_error);
            CHECK(set.size() == count);
            CHECK(set.rank(200'000) == count);
        }
        CHECK_THROWS_AS(set.insert(1), std::logic_error);
    }
}

struct Entry {
    std::string object;
    Holder holder{};
    std::string tag;
    Milliseconds stamp{0};
};

void compare(const Registry& registry, const std::map<Number, Entry>& model,
             std::mt19937_64& random, Milliseconds now) {
    REQUIRE(registry.size() == model.size());
    const auto age = Milliseconds{random() % now.count()};
    const auto [first, last] = std::minmax({clustered(random), clustered(random)});
    for (const Range range : {Range{first, last}, all_numbers}) {
        for (const Filter& filter : {Filter{.latest_stamp = age}, Filter{.holder = Holder{2}},
                                     Filter{.holder = Holder{1}, .tag = "3"}}) {
            std::vector<Number> expected;
            for (const auto& [number, entry] : model) {
                if (range.first <= number && number <= range.last &&
                    entry.stamp <= filter.latest_stamp.value_or(now) &&
                    entry.holder == filter.holder.value_or(entry.holder) &&
                    (filter.tag.empty() || entry.tag == filter.tag)) {
                    expected.push_back(number);
                }
            }
            std::vector<Number> found;
            registry.select(filter, range, [&](const Holding& holding) {
                found.push_back(holding.number);
                return true;
            });
            REQUIRE(found == expected);
        }
    }
}

TEST_CASE("a large registry finds its numbers by object, holder, tag and age") {
    std::mt19937_64 random{2};
    Registry registry;
    std::map<Number, Entry> model;
    Milliseconds now{1};
    const auto remove = [&](Number number) {
        const std::string object = model.extract(number).mapped().object;
        const Record* record = registry.find(Key{object});
        REQUIRE((record != nullptr && record == registry.find(number)));
        registry.remove(number);
        REQUIRE(registry.find(Key{object}) == nullptr);
    };
    for (int step = 0; step < 140'000; ++step, ++now) {
        const Number number = clustered(random);
        if (model.contains(number)) {
            remove(number);
        } else {
            const Entry& entry =
                model[number] = {std::string(random() % 30, 'k') + std::to_string(step),
                                 Holder{static_cast<std::uint32_t>(random() % 3)},
                                 std::to_string(random() % 5), now};
            registry.add(number, Key{entry.object}, {entry.holder, {}, entry.tag}, 1, now);
        }
        if (step % 10'000 == 300) {
            compare(registry, model, random, now);
        }
    }
    while (!model.empty()) {
        const auto next = model.lower_bound(clustered(random));
        remove(next != model.end() ? next->first : model.begin()->first);
        if (model.size() % 5000 == 100) {
            compare(registry, model, random, now);
        }
    }
}

TEST_CASE("a shuffle gives every index one turn, and can be reversed") {
    for (const std::uint64_t size : {1, 2, 3, 5, 64, 65, 1000, 4097}) {
        Shuffle shuffle{size, size};
        const Shuffle unused{size, size};
        std::set<std::uint64_t> indexes;
        for (std::uint64_t turn = 0; turn < size; ++turn) {
            const std::uint64_t index = shuffle.index_at(turn);
            indexes.insert(index);
            REQUIRE(unused.turn_of(index) == turn);
        }
        CHECK(indexes.size() == size);
        CHECK(*indexes.rbegin() == size - 1);
    }
}

}  // namespace
}  // namespace numberpool
