#include "zone/layout_reader.hpp"

#include <doctest/doctest.h>

#include <limits>

namespace numberhub::zone {
namespace {

using Entry = Setting::Member;
using numberpool::Range;

Setting table(Setting::Table entries, std::uint32_t line = 0) {
    return {std::move(entries), line};
}

Setting list(Setting::List items, std::uint32_t line = 0) {
    return {std::move(items), line};
}

Setting text(const char* value, std::uint32_t line = 0) {
    return {std::string(value), line};
}

Setting integer(std::int64_t value, std::uint32_t line = 0) {
    return {value, line};
}

Entry ranges(std::int64_t first, std::int64_t last, std::uint32_t line = 0) {
    return {"ranges", list({list({integer(first), integer(last)})}, line)};
}

Entry pool(const char* name, Setting::Table fields) {
    return {name, table(std::move(fields))};
}

Entry group(const char* name, Setting::List members) {
    return {"groups", table({{name, table({{"pools", list(std::move(members), 9)}}, 8)}})};
}

Entry two_pools() {
    return {"pools", table({pool("a", {ranges(1, 10)}),
                            pool("b", {ranges(11, 20), {"fallback", text("a")}})})};
}

/// "line: message" of the error that `read` throws.
template <typename Read>
std::string error_of(Read read) {
    try {
        (void)read();
    } catch (const SettingError& error) {
        return std::to_string(error.line()) + ": " + error.what();
    }
    return "no error";
}

std::string zone_error(const Setting::Table& fields, const Templates& templates = {}) {
    return error_of([&] { return read_zone(table(fields), templates); });
}

std::string pools_error(Setting::Table pools) {
    return zone_error({{"pools", table(std::move(pools))}});
}

TEST_CASE("an empty zone table gives the default layout") {
    CHECK(read_zone(table({}), {}) == ZoneLayout{.numbers = numberpool::normalised({})});
}

TEST_CASE("a zone replaces its template's pools whole and keeps the rest") {
    const Templates templates{{"base", table({{"max", integer(99)}, two_pools()})}};
    const auto layout = read_zone(table({{"pools", table({pool("b", {ranges(30, 40)})})},
                                         {"cooldown_ms", integer(0)},
                                         {"template", text("base")}}),
                                  templates);

    CHECK(layout.numbers.max == 99);
    CHECK(layout.numbers.cooldown.count() == 0);
    REQUIRE(layout.numbers.pools.size() == 3);
    CHECK(layout.numbers.pools[0].ranges == std::vector<Range>{{1, 10}});
    CHECK(layout.numbers.pools[1] == numberpool::PoolLayout{.name = "b", .ranges = {{30, 40}}});
}

TEST_CASE("a whole number may be written with a fraction of zero") {
    CHECK(read_zone(table({{"max", {12.0}}}), {}).numbers.max == 12);
    CHECK(zone_error({{"max", {12.5, 3}}}) ==
          "3: max: must be an integer from 0 to 4294967295, not 12.5");
    for (const double value : {std::numeric_limits<double>::quiet_NaN(),
                               std::numeric_limits<double>::infinity(), 4294967296.0, -1.0}) {
        CHECK(zone_error({{"max", {value, 3}}}).starts_with("3: max: must be an integer from"));
    }
}

TEST_CASE("a wrong key, type or word is named with its line") {
    CHECK(zone_error({{"maxx", integer(1, 4)}}).starts_with("4: maxx: unknown key"));
    CHECK(zone_error({{"max", {true, 4}}}) == "4: max: must be an integer, not true");
    CHECK(zone_error({{"template", text("x", 2)}}) == "2: template: there is no template \"x\"");
    CHECK(pools_error({pool("a", {ranges(1, 2), {"selector", text("first", 5)}})})
              .starts_with("5: pools.a.selector: \"first\" is not one of next-free, lowest"));
    CHECK(pools_error({pool("a", {{"ranges", list({integer(1, 6), integer(9, 6)})}})})
              .starts_with("6: pools.a.ranges: each range must be a pair"));
    CHECK(pools_error({pool("a", {})}).starts_with("0: pools.a: needs ranges"));
    CHECK(pools_error({pool("generic", {ranges(1, 2, 7)})}).starts_with("7: pools.generic.ranges"));
    CHECK(pools_error({pool("a\nb", {ranges(1, 2)})}).starts_with("0: pools.\"a\\nb\": a name"));
}

TEST_CASE("parts that do not fit together are named with the line of one") {
    CHECK(pools_error({pool("a", {ranges(1, 10, 2)}), pool("b", {ranges(10, 20, 3)})}) ==
          "3: pools.b.ranges: pools a and b overlap in 10..10");
    CHECK(pools_error({pool("a", {ranges(1, 10), {"fallback", text("a", 4)}})})
              .starts_with("4: pools.a.fallback: the fallbacks form a loop"));
    CHECK(zone_error({{"max", integer(0, 5)}}).starts_with("5: min: "));
    CHECK(zone_error({{"sequences",
                       table({{"s", table({{"start", integer(9)}, {"max", integer(8)}}, 6)}})}}) ==
          "6: sequences.s: start 9 is above max 8");
    CHECK(zone_error({{"template", text("t")}}, {{"t", table({{"template", text("t", 7)}})}}) ==
          "7: template: a template cannot be based on another");
}

TEST_CASE("a group lists distinct pools that can be drawn from") {
    const auto layout =
        read_zone(table({two_pools(), group("g", {text("b"), text("generic")})}), {});
    CHECK(layout.groups == std::vector<GroupLayout>{{.name = "g", .pools = {"b", "generic"}}});

    CHECK(zone_error({group("g", {text("x")})}) == "9: groups.g.pools: there is no pool x");
    CHECK(zone_error({group("g", {text("g")})}).starts_with("9: groups.g.pools: g is a group"));
    CHECK(zone_error({group("g", {})}).starts_with("8: groups.g: needs pools"));
    CHECK(zone_error({two_pools(), group("a", {text("b")})}) ==
          "8: groups.a: a pool has the same name");
    CHECK(zone_error({two_pools(), group("g", {text("a"), text("a")})}) ==
          "9: groups.g.pools: pool a is listed twice");
    CHECK(zone_error({{"pools", table({pool("generic", {{"selector", text("specific")}})})},
                      group("g", {text("generic")})})
              .starts_with("9: groups.g.pools: pool generic is specific"));
}

TEST_CASE("a pool can be added and removed unless something still names it") {
    const auto layout = read_zone(table({two_pools(), group("g", {text("b")})}), {});
    const auto larger = with_pool(layout, "c", table({ranges(21, 30)}));

    CHECK(larger.numbers.pools.size() == 4);
    CHECK(without_pool(larger, "c") == layout);
    CHECK(error_of([&] { return with_pool(layout, "c", table({ranges(20, 30)})); }) ==
          "0: pools.c.ranges: pools b and c overlap in 20..20");
    CHECK(error_of([&] { return without_pool(layout, "a"); }) ==
          "0: pools.a: it is the fallback of pool b");
    CHECK(error_of([&] { return without_pool(layout, "b"); }) ==
          "0: pools.b: it is a member of group g");
    CHECK(error_of([&] { return without_pool(layout, "generic"); }) ==
          "0: pools.generic: generic cannot be removed");
}

TEST_CASE("names are short and plain") {
    CHECK(is_name("Dungeon-7_b.x"));
    CHECK(is_name(std::string(64, '9')));
    for (const auto& name : {std::string(), std::string(65, 'a'), std::string("-a"),
                             std::string("a b"), std::string("zoné"), std::string("*")}) {
        CHECK_FALSE(is_name(name));
    }
}

}  // namespace
}  // namespace numberhub::zone
