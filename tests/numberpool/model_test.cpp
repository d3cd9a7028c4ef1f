#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <random>
#include <stdexcept>

#include "tests/numberpool/model.hpp"
#include "tests/numberpool/recording.hpp"

namespace numberpool::test {
namespace {

constexpr Number width = 48;
constexpr std::array<std::string_view, 4> owners{"", "north", "south", "north"};
constexpr std::array<std::string_view, 4> tags{"", "", "red", "a tag of more than sixteen bytes"};

auto fields(const PoolCounts& counts) {
    return std::array{counts.size, counts.registered, counts.reserved,  counts.cooling,
                      counts.free, counts.high_water, counts.fallbacks, counts.reused_early};
}

/// Does random things to a hub and the model. A twin hub gets only the changes that are kept, so
/// it would come to differ if a refusal or a roll-back left any trace.
class Trial {
public:
    Trial(std::uint64_t seed, Number base) : seed_(seed), base_(base), random_(seed) {
        model_.set_layout(any_layout());
        recording_.add_layout(model_.layout);
        hub_ = NumberPoolHub{model_.layout, seed};
        twin_ = NumberPoolHub{model_.layout, seed};
    }

    void step() {
        const Number roll = below(100);
        if (roll < 45) {
            take_some();
        } else if (roll < 65) {
            release_some();
        } else if (roll < 69) {
            transfer();
        } else if (roll < 82) {
            model_.advance(Milliseconds{below(12)});
        } else if (roll < 85) {
            suspend();
        } else if (roll < 96) {
            recording_.add_piece(hub_, 1 + below(12), model_.now);
        } else if (roll < 98) {
            change_layout();
        } else {
            restart();
        }
        compare_selection();
        // Some look-ups thaw, which would hide a draw that forgets to.
        if (below(4) == 0) {
            compare_numbers();
            compare_pools();
        }
    }

private:
    Number below(std::size_t end) { return static_cast<Number>(random_() % end); }
    Number any_number() { return base_ + below(width); }
    PoolId any_pool() { return PoolId{below(model_.layout.pools.size())}; }
    std::string any_object() {
        return std::string(1 + 15 * below(3), 'k') + std::to_string(below(40));
    }

    Terms any_terms() {
        const Number holder = below(owners.size());
        return {Holder{holder}, owners.at(holder), tags.at(below(tags.size()))};
    }

    Layout any_layout() {
        Layout layout{.min = base_ + below(3), .max = base_ + (width - 1 - below(3))};
        layout.pools = {{.name = "a"}, {.name = "b"}, {.name = "z"}, {.name = "generic"}};
        for (std::uint64_t first = layout.min; first <= layout.max;) {
            const auto last = std::min<std::uint64_t>(first + below(9), layout.max);
            layout.pools[below(4)].ranges.push_back(
                {static_cast<Number>(first), static_cast<Number>(last)});
            first = last + 1;
        }
        std::erase_if(layout.pools, [](const PoolLayout& pool) { return pool.ranges.empty(); });
        layout = normalised(layout);
        for (PoolLayout& pool : layout.pools) {
            pool.ranges.resize(pool.name == generic_pool ? 0 : pool.ranges.size());
        }
        for (Number count = below(3); count > 0; --count) {
            const Number first = layout.min + below(width - 8);
            layout.restricted.push_back({first, first + below(3)});
        }
        return with_any_settings(layout);
    }

    Layout with_any_settings(Layout layout) {
        layout.cooldown = Milliseconds{20 * below(3)};
        std::shuffle(layout.pools.begin(), layout.pools.end(), random_);
        for (std::size_t index = 0; PoolLayout& pool : layout.pools) {
            pool.selector = static_cast<Selector>(below(selector_names.size()));
            pool.when_cooling = static_cast<WhenCooling>(below(2));
            pool.cooldown =
                below(2) == 0 ? std::optional{Milliseconds{30 * below(4)}} : std::nullopt;
            pool.max_per_owner = below(3) == 0 ? std::optional{below(5)} : std::nullopt;
            pool.fallback = index > 0 && below(3) != 0 ? layout.pools[below(index)].name : "";
            ++index;
        }
        return layout;
    }

    void commit() {
        model_.commit();
        REQUIRE(hub_.commit() == model_.seq);
        twin_.commit();
    }

    void take_some() {
        const Model before = model_;
        const bool is_kept = below(4) != 0;
        for (Number count = 1 + below(4); count > 0; --count) {
            const std::string object = below(4) == 0 ? "" : any_object();
            if (model_.number_of(object)) {
                const PoolId pool = any_pool();
                REQUIRE(hub_.draw({&pool, 1}, Key{object}, {}, model_.now).error() ==
                        Refusal::already_registered);
            } else if (below(3) == 0) {
                claim_or_bind(object, is_kept);
            } else {
                draw(object, is_kept);
            }
        }
        if (is_kept) {
            commit();
        } else {
            hub_.roll_back();
            model_ = before;
        }
    }

    void draw(const std::string& object, bool is_kept) {
        const Terms terms = any_terms();
        const std::array<PoolId, 2> group{any_pool(), any_pool()};
        const auto pools = std::span{group}.first(1 + below(2));
        const auto choice = model_.choose(pools, terms.holder);
        const auto drawn = hub_.draw(pools, Key{object}, terms, model_.now);
        REQUIRE(drawn.has_value() == !choice.numbers.empty());
        if (!drawn) {
            REQUIRE(drawn.error() == choice.refusal);
            return;
        }
        const Number number = drawn->number;
        REQUIRE(choice.numbers.contains(number));
        REQUIRE(drawn->pool == model_.pool_of(number));
        REQUIRE(hub_.leads_to(choice.named, drawn->pool));
        REQUIRE(drawn->moved_place == model_.draw(choice, number, object, terms));
        if (is_kept) {
            REQUIRE(twin_.draw(pools, Key{object}, terms, model_.now)->number == number);
            recording_.add_held(hub_, number, model_.now);
        }
        if (is_kept && drawn->moved_place) {
            recording_.add([=](Restorer& restorer) { restorer.set_place(number); });
        }
    }

    void claim_or_bind(const std::string& object, bool is_kept) {
        const Terms terms = any_terms();
        const Number number = any_number();
        const auto refusal = model_.refuse_claim(number, terms);
        const auto claimed = hub_.claim(number, Key{object}, terms, model_.now);
        REQUIRE((claimed ? std::nullopt : std::optional{claimed.error()}) == refusal);
        if (claimed) {
            model_.take(number, object, terms);
            if (is_kept) {
                REQUIRE(twin_.claim(number, Key{object}, terms, model_.now).has_value());
                recording_.add_held(hub_, number, model_.now);
            }
        } else if (refusal == Refusal::number_taken && model_.held[number].object.empty() &&
                   !object.empty()) {
            Model::Held& held = model_.held[number];
            held.object = object;
            held.tag = terms.tag.empty() ? held.tag : std::string{terms.tag};
            hub_.bind(number, Key{object}, terms.tag);
            if (is_kept) {
                twin_.bind(number, Key{object}, terms.tag);
                recording_.add([=](Restorer& into) { into.bind(number, object, terms.tag); });
            }
        }
    }

    void release_some() {
        auto numbers = model_.select({}, 0);
        std::shuffle(numbers.begin(), numbers.end(), random_);
        numbers.resize(std::min<std::size_t>(numbers.size(), below(7)));
        release(numbers, below(3) == 0 ? owners.at(1 + below(2)) : "");
    }

    void release(std::span<const Number> numbers, std::string_view owner) {
        const Instant from = model_.now + Milliseconds{owner.empty() ? 0 : below(40)};
        if (owner.empty()) {
            hub_.release(numbers, from);
            for (const Number number : numbers) {
                twin_.release(number, from);
            }
        } else {
            hub_.thaw(model_.now);
            twin_.thaw(model_.now);
            hub_.quarantine(numbers, owner, from);
            twin_.quarantine(numbers, owner, from);
        }
        for (const Number number : numbers) {
            recording_.add(
                [number, user = model_.release(number, from, owner)](Restorer& restorer) {
                    restorer.release(number, user.deadline, user.owner);
                });
        }
        commit();
    }

    void transfer() {
        const Number number = any_number();
        const Holder to = any_terms().holder;
        if (model_.held.contains(number)) {
            Model::Held& held = model_.held[number];
            held = {held.object, held.tag, to, model_.seq + 1, model_.stamp()};
            hub_.transfer(number, to, model_.now);
            twin_.transfer(number, to, model_.now);
            recording_.add(
                [=](Restorer& into) { into.transfer(number, to, held.since, held.stamp); });
            commit();
        }
    }

    void suspend() {
        const PoolId pool = any_pool();
        const bool suspended = model_.state(pool).suspended = below(3) == 0;
        hub_.set_suspended(pool, suspended);
        twin_.set_suspended(pool, suspended);
    }

    void change_layout() {
        const Layout next = below(2) == 0 ? any_layout() : with_any_settings(model_.layout);
        const auto stranded = model_.stranded_by(next);
        REQUIRE(hub_.stranded_by(next, width) == stranded);
        if (!stranded.empty()) {
            REQUIRE(hub_.stranded_by(next, 1) == std::vector{stranded.front()});
            REQUIRE_THROWS_AS(hub_.set_layout(next, model_.now), std::invalid_argument);
            release(stranded, owners.at(below(2)));
        }
        model_.set_layout(next);
        hub_.set_layout(next, model_.now);
        twin_.set_layout(next, model_.now);
        recording_.add_layout(next);
        commit();
    }

    void restart() {
        model_.restart();
        hub_ = recording_.restore(seed_, model_.seq, model_.now);
        twin_ = recording_.restore(seed_, model_.seq, model_.now);
    }

    void compare_selection() {
        const Terms terms = any_terms();
        const Filter filter{
            .pool = below(2) == 0 ? std::optional{any_pool()} : std::nullopt,
            .holder = below(2) == 0 ? std::optional{terms.holder} : std::nullopt,
            .tag = terms.tag,
            .latest_stamp = below(2) == 0 ? std::optional{model_.stamp() - Milliseconds{below(30)}}
                                          : std::nullopt,
            .only_reserved = below(4) == 0};
        const Number first = below(2) == 0 ? any_number() : 0;
        auto expected = model_.select(filter, first);
        const std::size_t limit = 1 + below(20);
        expected.resize(std::min(expected.size(), limit));
        std::vector<Number> found;
        hub_.select(filter, first, [&](const Holding& holding) {
            found.push_back(holding.number);
            return found.size() < limit;
        });
        REQUIRE(found == expected);
        REQUIRE(hub_.held_by(terms.holder) == model_.select({.holder = terms.holder}, 0).size());
    }

    void compare_numbers() {
        REQUIRE(hub_.held() == model_.held.size());
        for (Number offset = 0; offset < width; ++offset) {
            const Number number = base_ + offset;
            REQUIRE(hub_.pool_of(number) == model_.pool_of(number));
            const auto found = hub_.find(number);
            REQUIRE(found.has_value() == model_.held.contains(number));
            if (found) {
                REQUIRE(Model::Held{std::string{found->object}, std::string{found->tag},
                                    found->holder, found->since,
                                    found->stamp} == model_.held[number]);
            }
            const auto cooling = hub_.find_cooling(number, model_.now);
            REQUIRE(cooling.has_value() == model_.cooling.contains(number));
            if (cooling) {
                REQUIRE(cooling->until == model_.cooling[number].until);
                REQUIRE(cooling->owner == model_.cooling[number].owner);
            }
            const std::string object = any_object();
            const auto holding = hub_.find(Key{object});
            REQUIRE((holding ? std::optional{holding->number} : std::nullopt) ==
                    model_.number_of(object));
        }
    }

    void compare_pools() {
        const Holder holder = any_terms().holder;
        for (std::uint32_t index = 0; index < model_.layout.pools.size(); ++index) {
            const PoolId pool{index};
            REQUIRE(hub_.pool_named(model_.settings(pool).name) == pool);
            REQUIRE(hub_.can_draw(pool, holder, model_.now) == model_.can_draw(pool, holder));
            REQUIRE(fields(hub_.counts(pool, model_.now)) == fields(model_.counts(pool)));
            REQUIRE(hub_.quota_left(pool, holder) == model_.quota_left(pool, holder));
            REQUIRE(hub_.place(pool) == model_.state(pool).place);
            REQUIRE(hub_.is_suspended(pool) == model_.state(pool).suspended);
        }
        hub_.thaw(model_.now);
        std::optional<Instant> next;
        for (const auto& [number, cool] : model_.cooling) {
            next = std::min(next.value_or(cool.until), cool.until);
        }
        REQUIRE(hub_.next_thaw() == next);
        const PoolId pool = any_pool();
        REQUIRE(hub_.next_thaw(pool) == model_.next_thaw(pool));
    }

    std::uint64_t seed_;
    Number base_;
    std::mt19937_64 random_;
    Model model_;
    Recording recording_;
    NumberPoolHub hub_{{}, 0};
    NumberPoolHub twin_{{}, 0};
};

TEST_CASE("random changes match the model, through roll-backs, new layouts and restarts") {
    constexpr std::array<Number, 3> bases{0, 4096 - width / 2, UINT32_MAX - width + 1};
    for (std::uint64_t seed = 0; seed < 60; ++seed) {
        Trial trial{seed, bases.at(seed % bases.size())};
        for (int step = 0; step < 1000; ++step) {
            INFO("seed ", seed, ", step ", step);
            trial.step();
        }
    }
}

}  // namespace
}  // namespace numberpool::test
