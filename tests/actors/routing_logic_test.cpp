#include "actors/routing_logic.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <stdexcept>

#include "actors/resizer.hpp"

namespace actors::test {
namespace {

using Indexes = std::vector<std::size_t>;

struct Row final : Candidates {
    explicit Row(std::size_t count) : depths(count) {
        for (std::size_t index = 0; index < count; ++index) {
            paths.push_back("/user/routee" + std::to_string(index));
        }
    }

    [[nodiscard]] std::size_t size() const override { return paths.size(); }
    [[nodiscard]] bool is_eligible(std::size_t index) const override {
        return !barred.contains(index);
    }
    [[nodiscard]] std::optional<std::size_t> mailbox_depth(std::size_t index) const override {
        return depths[index];
    }

    /// Each message has its number as its key.
    Indexes picks(RoutingLogic& logic, std::size_t count) const {
        Indexes picked;
        for (std::size_t message = 0; message < count; ++message) {
            picked.push_back(logic.pick(*this, {std::to_string(message)}).value());
        }
        return picked;
    }

    [[nodiscard]] Indexes picks(std::string_view logic, std::size_t count,
                                const LogicOptions& options = {.seed = 1}) const {
        return picks(*make_logic(logic, paths, options), count);
    }

    std::vector<std::string> paths;
    std::vector<std::optional<std::size_t>> depths;
    std::set<std::size_t> barred;
};

double share(const Indexes& picks, std::size_t routee) {
    return static_cast<double>(std::count(picks.begin(), picks.end(), routee)) /
           static_cast<double>(picks.size());
}

std::size_t resized(std::size_t routees, std::size_t busy, ResizerSettings settings = {}) {
    std::vector<ActorInfo> pool(routees, {.state = State::running, .active = true});
    std::for_each_n(pool.begin(), busy, [](ActorInfo& routee) { routee.mailbox = 1; });
    return PressureResizer(settings).size_for(pool);
}

}  // namespace

TEST_CASE("round-robin counts from 0, and passes over routees that are not eligible") {
    Row row(3);
    CHECK(row.picks("round-robin", 5) == Indexes{0, 1, 2, 0, 1});
    row.barred = {1};
    CHECK(row.picks("round-robin", 4) == Indexes{0, 2, 0, 2});
}

TEST_CASE("random is uniform among the eligible, and follows its seed") {
    Row row(4);
    row.barred = {2};
    const Indexes picks = row.picks("random", 30'000);
    for (const std::size_t routee : {0, 1, 3}) {
        CHECK(std::abs(3 * share(picks, routee) - 1) < 0.03);
    }
    CHECK(share(picks, 2) == 0);
    CHECK(row.picks("random", 50) == row.picks("random", 50));
    CHECK(row.picks("random", 50) != row.picks("random", 50, {.seed = 2}));
}

TEST_CASE("smallest-mailbox takes the earliest of the least, and unknown depths last") {
    Row row(4);
    CHECK(row.picks("smallest-mailbox", 5) == Indexes{0, 1, 2, 3, 0});
    row.depths = {std::nullopt, 9, 4, 4};
    CHECK(row.picks("smallest-mailbox", 2) == Indexes{2, 2});
    CHECK(row.picks("smallest-mailbox", 3, {.rotate_ties = true}) == Indexes{2, 3, 2});
    row.depths = {1, 0, 0, 0};
    row.barred = {1};
    CHECK(row.picks("smallest-mailbox", 2) == Indexes{2, 2});
}

TEST_CASE("a hash ring is even, and a new routee takes its share from the others and no more") {
    const Indexes three = Row(3).picks("consistent-hash", 30'000);
    const Indexes four = Row(4).picks("consistent-hash", 30'000);
    for (const std::size_t routee : {0, 1, 2}) {
        CHECK(std::abs(3 * share(three, routee) - 1) < 0.1);
    }
    CHECK(std::abs(4 * share(four, 3) - 1) < 0.1);
    CHECK(std::equal(three.begin(), three.end(), four.begin(),
                     [](auto before, auto after) { return after == before || after == 3; }));

    Row barred(4);
    barred.barred = {3};
    CHECK(barred.picks("consistent-hash", 30'000) == three);
}

TEST_CASE("a key's routee depends on the paths alone, and not on their order") {
    Row row(3);
    Indexes picks = row.picks("consistent-hash", 1000, {.seed = 1, .virtual_nodes = 1});
    std::reverse(row.paths.begin(), row.paths.end());
    std::for_each(picks.begin(), picks.end(), [](std::size_t& index) { index = 2 - index; });
    CHECK(row.picks("consistent-hash", 1000, {.seed = 2, .virtual_nodes = 1}) == picks);
    CHECK_FALSE(make_logic("consistent-hash", row.paths)->pick(row, {}).has_value());
    CHECK_THROWS_AS(make_logic("consistent-hash", row.paths, {.virtual_nodes = 0}),
                    std::invalid_argument);
}

TEST_CASE("broadcast and scatter-gather select all in order, and tail-chopping in every order") {
    Row row(4);
    row.barred = {1};
    CHECK(make_logic("broadcast", row.paths)->select(row, {}) == Indexes{0, 2, 3});
    CHECK(make_logic("scatter-gather", row.paths)->select(row, {}) == Indexes{0, 2, 3});
    const auto chopping = make_logic("tail-chopping", row.paths, {.seed = 1});
    std::set<Indexes> orders;
    for (int round = 0; round < 200; ++round) {
        orders.insert(chopping->select(row, {}));
    }
    CHECK(orders ==
          std::set<Indexes>{{0, 2, 3}, {0, 3, 2}, {2, 0, 3}, {2, 3, 0}, {3, 0, 2}, {3, 2, 0}});
}

TEST_CASE("every logic can be set back to a place, and picks nothing from nobody") {
    for (const char* name : {"round-robin", "random", "smallest-mailbox", "consistent-hash",
                             "broadcast", "scatter-gather", "tail-chopping"}) {
        CAPTURE(name);
        Row row(3);
        const auto logic = make_logic(name, row.paths);
        row.picks(*logic, 4);
        const auto place = logic->place();
        const Indexes picks = row.picks(*logic, 20);
        logic->set_place(place);
        CHECK(row.picks(*logic, 20) == picks);
        row.barred = {0, 1, 2};
        CHECK_FALSE(logic->pick(row, {"key"}).has_value());
        CHECK(make_logic(name, {})->select(Row(0), {"key"}).empty());
    }
    CHECK_THROWS_AS(make_logic("fastest", {}), std::invalid_argument);
}

TEST_CASE("the resizer gives the sizes of the worked examples") {
    CHECK(resized(0, 0) == 1);
    CHECK(resized(1, 0) == 1);
    CHECK(resized(1, 1) == 2);
    CHECK(resized(5, 4) == 5);
    CHECK(resized(6, 6) == 8);
    CHECK(resized(9, 9) == 10);
    CHECK(resized(10, 3) == 10);
    CHECK(resized(10, 2) == 9);
    CHECK(resized(12, 5) == 10);
    CHECK(resized(11, 0, {.upper_bound = 20}) == 9);
    CHECK(resized(100, 100, {.upper_bound = 200, .rampup_rate = 0.07}) == 107);
}

TEST_CASE("pressure is being in a handler, having mail, or having so much mail") {
    const auto has_pressure = [](int threshold, const ActorInfo& routee) {
        return PressureResizer({.pressure_threshold = threshold}).size_for({&routee, 1}) == 2;
    };
    CHECK(has_pressure(0, {.busy = true}));
    CHECK_FALSE(has_pressure(0, {.mailbox = 5, .active = true}));
    CHECK_FALSE(has_pressure(1, {.active = true, .busy = true}));
    CHECK(has_pressure(1, {.state = State::paused, .mailbox = 1}));
    CHECK_FALSE(has_pressure(1, {.state = State::running, .mailbox = 1, .active = false}));
    CHECK_FALSE(has_pressure(3, {.mailbox = 2}));
    CHECK(has_pressure(3, {.mailbox = 3}));
}

TEST_CASE("a resizer rejects settings that are out of range") {
    for (const ResizerSettings& bad : std::vector<ResizerSettings>{{.lower_bound = -1},
                                                                   {.upper_bound = 0},
                                                                   {.pressure_threshold = -1},
                                                                   {.rampup_rate = -0.1},
                                                                   {.rampup_rate = NAN},
                                                                   {.backoff_threshold = 1.1},
                                                                   {.backoff_rate = -0.1},
                                                                   {.messages_per_resize = 0}}) {
        CHECK_THROWS_AS(PressureResizer{bad}, std::invalid_argument);
    }
}

}  // namespace actors::test
