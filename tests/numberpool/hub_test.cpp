#include "numberpool/hub.hpp"

#include <doctest/doctest.h>
#include <malloc.h>

#include <algorithm>
#include <array>
#include <set>
#include <stdexcept>
#include <string>
#include <vector>

#include "tests/numberpool/recording.hpp"

namespace numberpool {
namespace {

using namespace std::chrono_literals;

constexpr Instant start = Instant{} + 1h;
constexpr PoolId generic{0};
constexpr std::array drawing_selectors{Selector::next_free, Selector::lowest, Selector::random,
                                       Selector::shuffled, Selector::in_order};

Layout one_pool(Range range, Selector selector = Selector::next_free, Milliseconds cooldown = 0s) {
    return {.min = range.first,
            .max = range.last,
            .cooldown = cooldown,
            .pools = {{.name = "generic", .selector = selector}}};
}

Number must_register(NumberPoolHub& hub, std::string_view object, Instant now = start) {
    const auto result = hub.register_object(object, generic, now);
    REQUIRE(result.has_value());
    return result->number;
}

/// Registers objects until the pool is exhausted, and returns their numbers.
std::vector<Number> drain(NumberPoolHub& hub, Instant now = start) {
    for (std::vector<Number> numbers;;) {
        const auto result = hub.register_object(std::to_string(hub.seq()), generic, now);
        if (!result) {
            REQUIRE(result.error() == Refusal::exhausted);
            return numbers;
        }
        numbers.push_back(result->number);
    }
}

NumberPoolHub restarted(const NumberPoolHub& hub, Instant now) {
    test::Recording recording;
    REQUIRE(recording.add_piece(hub, SIZE_MAX, now));
    return recording.restore(1, hub.seq(), now);
}

std::size_t heap_bytes() {
    return mallinfo2().uordblks + mallinfo2().hblkhd;
}

TEST_CASE("a random pool never draws a number that was claimed") {
    for (std::uint64_t seed = 0; seed < 100; ++seed) {
        NumberPoolHub hub{one_pool({5001, 5010}, Selector::random), seed};
        REQUIRE(hub.register_exact("door", 5003, start).has_value());
        auto numbers = drain(hub);
        std::sort(numbers.begin(), numbers.end());
        REQUIRE(numbers ==
                std::vector<Number>{5001, 5002, 5004, 5005, 5006, 5007, 5008, 5009, 5010});
    }
}

TEST_CASE("draining a pool gives each of its numbers once, and no other") {
    for (const Range range :
         {Range{1, 65'534}, Range{0, 0}, Range{UINT32_MAX - 5000, UINT32_MAX}}) {
        for (const Selector selector : drawing_selectors) {
            NumberPoolHub hub{one_pool(range, selector), 1};
            auto numbers = drain(hub);
            std::sort(numbers.begin(), numbers.end());
            REQUIRE(numbers.size() == range.size());
            CHECK(Range{numbers.front(), numbers.back()} == range);
            CHECK(std::adjacent_find(numbers.begin(), numbers.end()) == numbers.end());
        }
    }
}

TEST_CASE("releasing twice does not put a number in the pool twice") {
    for (const Selector selector : drawing_selectors) {
        NumberPoolHub hub{one_pool({1, 500}, selector), 1};
        const Number number = must_register(hub, "tank");
        drain(hub);
        CHECK(hub.unregister_object("tank", start));
        const Seq seq = hub.seq();
        CHECK_FALSE(hub.unregister_object("tank", start));
        CHECK_FALSE(hub.unregister_number(number, start));
        CHECK_THROWS_AS(hub.release(number, start), std::logic_error);
        CHECK(hub.seq() == seq);
        CHECK(hub.held() == 499);
        CHECK(drain(hub) == std::vector{number});
    }
}

TEST_CASE("an object that is registered again has a later since, which shows an old release") {
    NumberPoolHub hub{one_pool({1, 1}), 1};
    must_register(hub, "tank");
    const Seq if_seq = hub.seq();
    CHECK(hub.find(Key{"tank"})->since == if_seq);
    hub.unregister_object("tank", start);
    must_register(hub, "tank");
    CHECK(hub.find(Key{"tank"})->since > if_seq);
    CHECK(restarted(hub, start).find(Key{"tank"})->since > if_seq);
}

TEST_CASE("nothing is reissued before its cooldown ends, even across a restart") {
    for (const Selector selector : drawing_selectors) {
        NumberPoolHub hub{one_pool({1, 3}, selector, 2s), 1};
        for (const Number number : drain(hub)) {
            hub.unregister_number(number, start);
        }
        CHECK(drain(hub, start + 1900ms).empty());
        auto second = restarted(hub, start + 1900ms);
        CHECK(drain(hub, start + 2s - 1ns).empty());
        CHECK(drain(hub, start + 2s).size() == 3);
        CHECK(drain(second, start + 2s - 1ns).empty());
        CHECK(drain(second, start + 2s).size() == 3);
    }
}

TEST_CASE("a million cycles on 1,024 numbers keep memory flat") {
    NumberPoolHub hub{one_pool({1, 1024}, Selector::shuffled, 100ms), 1};
    const auto name = [](std::uint32_t id) { return "an object named " + std::to_string(id); };
    std::size_t settled = 0;
    for (std::uint32_t id = 0; id < 1'000'000; ++id) {
        const Instant now = start + id * 1ms;
        const std::string object = name(id);
        const Terms terms{.holder = Holder{1 + id}, .tag = object};
        REQUIRE(hub.draw({&generic, 1}, Key{object}, terms, now).has_value());
        hub.commit();
        if (id >= 900) {
            REQUIRE(hub.unregister_object(name(id - 900), now));
        }
        settled = id == 100'000 ? heap_bytes() : settled;
    }
    CHECK(heap_bytes() < settled + 65'536);
}

TEST_CASE("a pool of four billion uses memory only for what is held") {
    for (const Selector selector : drawing_selectors) {
        const std::size_t before = heap_bytes();
        NumberPoolHub hub{one_pool({0, UINT32_MAX}, selector), 1};
        for (int id = 0; id < 1000; ++id) {
            must_register(hub, std::to_string(id));
        }
        CHECK(hub.counts(generic, start).free == (std::uint64_t{1} << 32U) - 1000);
        CHECK(heap_bytes() < before + 200'000);
    }
}

TEST_CASE("random draws are uniform, with few numbers free or many") {
    for (const Number held : {0, 990}) {
        Layout layout = one_pool({1, held + 12}, Selector::random);
        layout.restricted = {{3, 4}};
        NumberPoolHub hub{layout, 1};
        for (Number id = 0; id < held; ++id) {
            must_register(hub, std::to_string(id));
        }
        std::vector<int> draws(layout.max + 1);
        for (int draw = 0; draw < 20'000; ++draw) {
            ++draws.at(must_register(hub, "tank"));
            hub.unregister_object("tank", start);
        }
        // Ten numbers expect 2,000 each, with a deviation of 42.
        CHECK(std::count_if(draws.begin(), draws.end(),
                            [](int count) { return count > 1800 && count < 2200; }) == 10);
    }
}

TEST_CASE("a shuffled pool gives every number its turn, in an order that depends on the seed") {
    std::set<std::vector<Number>> orders;
    for (std::uint64_t seed = 0; seed < 10; ++seed) {
        NumberPoolHub hub{one_pool({1, 100}, Selector::shuffled), seed};
        std::vector<Number> order;
        for (int draw = 0; draw < 100; ++draw) {
            order.push_back(must_register(hub, "tank"));
            hub.unregister_object("tank", start);
        }
        CHECK(std::set(order.begin(), order.end()).size() == 100);
        orders.insert(order);
    }
    CHECK(orders.size() == 10);
}

TEST_CASE("reuse-oldest keeps the order of release across a restart, and passes a quarantine by") {
    Layout layout = one_pool({1, 4}, Selector::lowest, 2s);
    layout.pools[0].when_cooling = WhenCooling::reuse_oldest;
    NumberPoolHub hub{layout, 1};
    drain(hub);
    hub.quarantine(std::array<Number, 1>{2}, "north", start);
    hub.commit();
    hub.unregister_number(4, start + 1ms);
    hub.unregister_number(1, start + 2ms);
    hub.unregister_number(3, start + 3ms);
    auto second = restarted(hub, start + 1s);
    CHECK(drain(hub, start + 1s) == std::vector<Number>{4, 1, 3});
    CHECK(drain(second, start + 1s) == std::vector<Number>{4, 1, 3});
}

TEST_CASE("a repeat gets its number from a full pool, unless it asks for something else") {
    NumberPoolHub hub{{.max = 2, .pools = {{.name = "ships", .ranges = {{2, 2}}}}}, 1};
    must_register(hub, "tank");
    CHECK(hub.register_object("jeep", generic, start).error() == Refusal::exhausted);
    CHECK(hub.register_object("tank", generic, start)->existing);
    CHECK(hub.register_exact("tank", 1, start)->existing);
    CHECK(hub.register_exact("tank", 2, start).error() == Refusal::already_registered);
    CHECK(hub.register_object("tank", *hub.pool_named("ships"), start).error() ==
          Refusal::already_registered);
    CHECK(hub.seq() == 1);
}

TEST_CASE("keys of 1 to 256 bytes are told apart by any one byte, and others are refused") {
    NumberPoolHub hub{{}, 1};
    for (std::size_t size = 1; size <= max_key_bytes; ++size) {
        for (std::size_t place = 0; place < size; ++place) {
            std::string object(size, '\0');
            object[place] = 'k';
            REQUIRE(hub.find(must_register(hub, object))->object == object);
        }
    }
    CHECK(hub.held() == max_key_bytes * (max_key_bytes + 1) / 2);
    for (const std::string& object : {std::string{}, std::string(max_key_bytes + 1, 'k')}) {
        CHECK(hub.register_object(object, generic, start).error() == Refusal::bad_key);
        CHECK(hub.register_exact(object, 60'000, start).error() == Refusal::bad_key);
        CHECK_FALSE(hub.unregister_object(object, start));
    }
}

TEST_CASE("a step that is misused changes nothing") {
    NumberPoolHub hub{one_pool({1, 300}), 1};
    must_register(hub, "tank");
    REQUIRE(hub.claim(2, {}, {}, start).has_value());
    hub.commit();
    const Holder too_high{max_holder + 1};
    CHECK(hub.claim(3, Key{"tank"}, {}, start).error() == Refusal::already_registered);
    CHECK_THROWS_AS(hub.bind(2, Key{"tank"}, {}), std::invalid_argument);
    CHECK_THROWS_AS(hub.bind(1, Key{"jeep"}, {}), std::invalid_argument);
    CHECK_THROWS_AS(hub.bind(3, Key{"jeep"}, {}), std::invalid_argument);
    CHECK_THROWS_AS(hub.transfer(1, too_high, start), std::logic_error);
    CHECK_THROWS_AS(hub.transfer(3, Holder{1}, start), std::logic_error);
    CHECK_THROWS_AS((void)hub.claim(3, {}, {too_high}, start), std::logic_error);
    CHECK_THROWS_AS((void)hub.draw({&generic, 1}, {}, {too_high}, start), std::logic_error);
    CHECK_THROWS_AS((void)hub.register_object("jeep", PoolId{1}, start), std::logic_error);
    CHECK(hub.find(Key{"tank"})->number == 1);
    CHECK(hub.held_by(Holder::nobody) == 2);
    CHECK(drain(hub).size() == 298);
}

TEST_CASE("a quarantine that meets a number which is not held loses none of those before it") {
    NumberPoolHub hub{one_pool({1, 300}), 1};
    drain(hub);
    CHECK_THROWS_AS(hub.quarantine(std::array<Number, 4>{1, 2, 1, 3}, "north", start + 1s),
                    std::logic_error);
    CHECK(drain(hub).empty());
    CHECK(drain(hub, start + 1s) == std::vector<Number>{1, 2});
}

TEST_CASE("a long list of releases reaches each number's pool, and cools until its own end") {
    NumberPoolHub hub{{.max = 1000, .cooldown = 1s, .pools = {{"middle", {{100, 700}}}}}, 1};
    const PoolId middle = *hub.pool_named("middle");
    std::vector<Number> odd;
    std::vector<Number> even;
    for (Number number = 1; number <= 1000; ++number) {
        REQUIRE(hub.register_exact(std::to_string(number), number, start).has_value());
        (number % 2 == 1 ? odd : even).push_back(number);
    }
    hub.quarantine(even, "north", start + 1s);
    hub.release(odd, start);
    CHECK(hub.held() == 0);
    CHECK(!hub.find(Key{"999"}));
    CHECK(hub.counts(middle, start + 999ms).cooling == 601);
    CHECK(hub.counts(middle, start + 1s).cooling == 301);
    CHECK(hub.counts(generic, start + 1999ms).cooling == 199);
    CHECK(hub.counts(middle, start + 2s).free == 601);
    CHECK(drain(hub, start + 2s).size() == 399);
}

TEST_CASE("every request to a pool goes through the host's access") {
    struct Counter final : PoolAccess {
        void send(PoolId pool, PoolRequest& request) override {
            ++requests;
            serve(hub.pool(pool), request);
        }
        NumberPoolHub hub{{}, 1};
        int requests = 0;
    } counter;
    NumberPoolHub& hub = counter.hub;
    hub.set_access(&counter);
    must_register(hub, "tank");
    hub.unregister_object("tank", start);
    REQUIRE(hub.claim(7, {}, {}, start).has_value());
    hub.roll_back();
    CHECK(counter.requests == 4);
}

TEST_CASE("downtime adds to ages, but ends no cooldown") {
    NumberPoolHub hub{one_pool({1, 2}, Selector::lowest, 2s), 1};
    drain(hub);
    hub.unregister_number(2, start);
    hub.set_downtime(1h);
    CHECK(hub.stamp(start) - hub.find(1)->stamp == 1h);
    CHECK(drain(hub).empty());
}

TEST_CASE("a large hub is restored whole, and one key given twice among so many is noticed") {
    NumberPoolHub hub{{}, 1};
    const auto numbers = drain(hub);
    test::Recording recording;
    REQUIRE(recording.add_piece(hub, SIZE_MAX, start));
    auto second = recording.restore(1, hub.seq(), start);
    for (const Number number : numbers) {
        const std::string_view object = hub.find(number)->object;
        REQUIRE(second.find(Key{object}).value().number == number);
        REQUIRE(second.unregister_object(object, start));
    }
    recording.add([&](Restorer& into) { into.hold({9, hub.find(60'000)->object}); });
    CHECK_THROWS_AS((void)recording.restore(1, hub.seq(), start), std::runtime_error);
}

TEST_CASE("a record that contradicts itself is not restored") {
    Restorer restorer;
    restorer.set_layout(one_pool({1, 10}));
    restorer.hold({.number = 1, .object = "tank"});
    const auto finish = [&] { return std::move(restorer).finish(1, 1, start); };
    SUBCASE("one object with two numbers") {
        restorer.hold({.number = 2, .object = "tank"});
        CHECK_THROWS_WITH_AS((void)finish(), "one object has both number 1 and number 2",
                             std::runtime_error);
    }
    SUBCASE("a number outside the layout") {
        restorer.hold({.number = 11, .object = "jeep"});
        CHECK_THROWS_WITH_AS((void)finish(), "number 11 is held, but is outside the layout",
                             std::runtime_error);
    }
}

TEST_CASE("a layout's fault is named") {
    const auto fault_of = [](std::vector<PoolLayout> pools) {
        const Layout layout{.max = 100, .pools = std::move(pools)};
        CHECK_THROWS_AS(NumberPoolHub(layout, 1), std::invalid_argument);
        return find_fault(layout).value().message;
    };
    CHECK(fault_of({{"a", {{1, 10}}}, {"b", {{10, 20}}}}) == "pools a and b overlap in 10..10");
    CHECK(fault_of({{"a", {{9, 2}}}}) == "in pool a, range 9..2 ends before it starts");
    CHECK(fault_of({{"a", {{1, 101}}}}) ==
          "in pool a, range 1..101 is not within the zone's 1..100");
    CHECK(fault_of({{"a", {{1, 2}}}, {"a", {{3, 4}}}}) == "pool a is defined twice");
    CHECK(fault_of({{.name = "generic", .fallback = "b"}}) ==
          "pool generic has the fallback b, but there is no such pool");
    CHECK(fault_of({{.name = "generic", .fallback = "generic"}}) ==
          "the fallbacks form a loop: generic -> generic");
}

}  // namespace
}  // namespace numberpool
