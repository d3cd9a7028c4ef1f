#include <algorithm>

#include "tests/zone/rig.hpp"

namespace numberhub::zone::test {
namespace {

/// Pool "a" has the first `size` numbers, "b" the next, and so on. `members` form the group "all".
ZoneLayout grouped(Routing routing, Number size,
                   std::vector<std::string> members = {"a", "b", "c"}) {
    numberpool::Layout numbers{.max = 5 * size, .cooldown = 0ms};
    for (Number first = 1; const char* name : {"a", "b", "c", "d"}) {
        numbers.pools.push_back({name, {{first, first + size - 1}}});
        first += size;
    }
    return layout_of(numbers, {{"all", std::move(members), routing}});
}

/// Registers the objects "0", "1" and so on, one request each, and returns the pool of each.
std::vector<std::string> pools_drawn(Rig& rig, std::size_t count) {
    std::vector<std::string> objects(count);
    std::vector<Request> requests;
    for (std::size_t index = 0; index < count; ++index) {
        objects[index] = std::to_string(index);
        requests.push_back(
            {.op = Op::register_objects, .object = objects[index], .pool = "all", .tag = "t"});
    }
    const auto sent = rig.send(requests);
    std::vector<std::string> pools;
    for (const Call& call : sent->calls) {
        pools.push_back(std::get<Registered>(call.reply.outcome).pool);
    }
    return pools;
}

constexpr std::array routings{Routing::round_robin, Routing::random, Routing::consistent_hash,
                              Routing::smallest_mailbox, Routing::most_free};

TEST_CASE("30,000 draws fall evenly on three pools") {
    for (const Routing routing : routings) {
        CAPTURE(routing);
        Rig rig{grouped(routing, 20'000)};
        const auto pools = pools_drawn(rig, 30'000);
        const bool is_chance = routing == Routing::random || routing == Routing::consistent_hash;
        for (const char* pool : {"a", "b", "c"}) {
            const auto count = std::count(pools.begin(), pools.end(), pool);
            CHECK(std::abs(count - 10'000) <= (is_chance ? 1000 : 200));
        }
    }
}

TEST_CASE("a fourth pool takes about a quarter of the hash keys, and no other key moves") {
    Rig rig{grouped(Routing::consistent_hash, 20'000)};
    const auto before = pools_drawn(rig, 12'000);
    rig.get<Swept>({.op = Op::sweep, .tag = "t"});
    REQUIRE_FALSE(
        rig.configure({{"z", grouped(Routing::consistent_hash, 20'000, {"a", "b", "c", "d"})}}));
    const auto after = pools_drawn(rig, 12'000);
    int moved = 0;
    for (std::size_t index = 0; index < after.size(); ++index) {
        moved += after[index] == "d" ? 1 : 0;
        REQUIRE((after[index] == before[index] || after[index] == "d"));
    }
    CHECK(std::abs(moved - 3000) < 400);
}

TEST_CASE("a hash key keeps its pool across a restart, whatever the object") {
    Rig rig{grouped(Routing::consistent_hash, 100)};
    const auto pools = pools_drawn(rig, 30);
    rig.crash();
    for (std::size_t index = 0; index < pools.size(); ++index) {
        const auto key = std::to_string(index);
        const auto object = "other " + key;
        const Request request{
            .op = Op::register_objects, .object = object, .pool = "all", .hash_key = key};
        CHECK(rig.get<Registered>(request).pool == pools[index]);
    }
}

TEST_CASE("a group passes over members that are full or suspended, and leaks nothing") {
    for (const Routing routing : routings) {
        CAPTURE(routing);
        Rig rig{grouped(routing, 2)};
        rig.get({.op = Op::suspend, .pool = "b"});
        const Items too_many{"1", "2", "3", "4", "5"};
        CHECK(rig.error({.op = Op::register_objects, .pool = "all", .objects = too_many.all()}) ==
              Error::exhausted);
        const Request block{
            .op = Op::reserve, .pool = "all", .lease = rig.lease("o", 1h), .count = 9};
        auto numbers = rig.get<Numbers>(block).numbers;
        std::sort(numbers.begin(), numbers.end());
        CHECK(numbers == std::vector<Number>{1, 2, 5, 6});
        rig.get({.op = Op::suspend, .pool = "all"});
        CHECK(rig.error(block) == Error::suspended);
        rig.get({.op = Op::resume, .pool = "all"});
        CHECK(rig.get<Numbers>(block).numbers == std::vector<Number>{3, 4});
    }
}

TEST_CASE("a refused bundle does not move a group's turn") {
    Rig rig{grouped(Routing::round_robin, 10)};
    const Items twice{"x", "x"};
    CHECK(rig.error({.op = Op::register_objects, .pool = "all", .objects = twice.all()}) ==
          Error::bad_request);
    CHECK(pools_drawn(rig, 4) == std::vector<std::string>{"a", "b", "c", "a"});
}

TEST_CASE("most-free draws from the emptiest pool until they are level") {
    Rig rig{grouped(Routing::most_free, 10)};
    for (const char* object : {"p", "q"}) {
        rig.draw(object, "a");
        rig.draw(object + std::string{"2"}, "c");
    }
    CHECK(pools_drawn(rig, 2) == std::vector<std::string>{"b", "b"});
}

TEST_CASE("find and a sweep of every zone reach zones on all threads") {
    Rig rig{layout_of({})};
    const std::vector<std::string> zones{"p", "q", "r", "s", "t", "u"};
    for (const auto& zone : zones) {
        rig.get({.op = Op::create_zone, .zone = zone});
        rig.get<Registered>({.op = Op::register_objects, .zone = zone, .object = zone, .tag = "t"});
    }
    for (const auto& zone : zones) {
        CHECK(rig.get<Entry>({.op = Op::find, .object = zone}).zone == zone);
    }
    CHECK(rig.get<Zones>({.op = Op::zones}).zones.size() == 7);
    const Scope scope{{"p", "q*"}};
    CHECK(rig.get<Zones>({.op = Op::zones, .scope = &scope}).zones.size() == 2);
    CHECK(rig.error({.op = Op::find, .object = "r", .scope = &scope}) == Error::not_found);
    CHECK(rig.get<Swept>({.op = Op::sweep, .zone = "*", .tag = "t", .scope = &scope}).released ==
          2);
    CHECK(rig.error({.op = Op::sweep, .zone = "*", .tag = "t", .if_seq = 1}) == Error::bad_request);
    CHECK(rig.get<Swept>({.op = Op::sweep, .zone = "*", .tag = "t"}).released == 4);
    CHECK(rig.error({.op = Op::find, .object = "p"}) == Error::not_found);
}

}  // namespace
}  // namespace numberhub::zone::test
