#include <string>

#include "tests/clients/rig.hpp"

namespace numberhub::client::testing {
namespace {

bool has(const std::string& text, const std::string& part) {
    return text.find(part) != std::string::npos;
}

TEST_CASE("objects are registered, looked up, listed, swept and unregistered") {
    const Site site("[zones.world]\npools.shots = { ranges = [[100, 199]] }\n");
    const std::string odd = "é\"\\\n\0z"s;
    const auto tank = must(site.ask(Register{"world", odd, "shots", {}, {}, "match"}));
    CHECK(tank.number == 100);
    CHECK(tank.pool == "shots");
    CHECK(tank.seq == 1);
    const auto again = must(site.ask(Register{"world", odd}));
    CHECK(again.existing);

    const auto crew = site.ask(RegisterAll{"world", {{"a"}, {"b", "shots"}, {"c", "", 7}}});
    CHECK(must(crew).numbers == std::vector<Number>{1, 101, 7});
    const auto clash = site.ask(RegisterAll{"world", {{"d"}, {"e", "", 7}}});
    REQUIRE(outcome(clash) == "number_taken");
    REQUIRE(clash.failure().conflicts.size() == 1);
    CHECK(clash.failure().conflicts[0].object == "e");
    CHECK(clash.failure().conflicts[0].number == 7U);

    const auto entry = must(site.ask(Lookup{.zone = "world", .number = 100}));
    CHECK(entry.state == State::registered);
    CHECK(entry.object == odd);
    CHECK(entry.tag == "match");
    CHECK(entry.since == again.seq);
    CHECK(must(site.ask(Find{"c"})).zone == "world");
    const auto page = must(site.ask(List{.zone = "world", .limit = 3}));
    CHECK(page.entries.size() == 3);
    CHECK(must(site.ask(List{.zone = "world", .cursor = page.cursor})).entries.at(0).object == "b");

    CHECK(must(site.ask(Sweep{.zone = "world", .tag = "match"})).released == 1);
    CHECK(must(site.ask(Unregister{"world", {"a", "nobody"}})).released == 1);
    CHECK(outcome(site.ask(Unregister{.zone = "world", .numbers = {7}, .if_seq = 1})) == "stale");
    CHECK(must(site.ask(Unregister{.zone = "world", .numbers = {7}, .force = true})).released == 1);
    CHECK(must(site.ask(Lookup{.zone = "world", .number = 7})).state == State::cooling);
}

TEST_CASE("leases reserve, transfer, renew and end") {
    const Site site;
    const auto east = must(site.ask(Lease{"world", "east", 100s}));
    CHECK(east.ttl == 100s);
    CHECK(outcome(site.ask(Lease{"world", "east"})) == "owner_busy");
    must(site.ask(Lease{"world", "west", 100s}));
    CHECK(must(site.ask(Reserve{"world", east.lease, "generic", 3})).numbers.size() == 3);
    must(site.ask(Reserve{.zone = "world", .lease = east.lease, .numbers = {50}}));
    CHECK(must(site.ask(Transfer{"world", {}, {50}, east.lease, "west"})).transferred == 1);
    CHECK(must(site.ask(Renew{"world", east.lease})).ttl == 100s);
    CHECK(must(site.ask(Revoke{"world", east.lease})).released == 3);
    CHECK(outcome(site.ask(Renew{"world", east.lease})) == "lease_expired");

    const auto leases = must(site.ask(GetZone{"world"})).leases;
    REQUIRE(leases.size() == 1);
    CHECK(leases[0].owner == "west");
    CHECK(leases[0].held == 1);
    must(site.ask(Lease{"world", "west", {}, Takeover::release}));
    CHECK(site.pool().reserved == 0);
}

TEST_CASE("zones and pools are made, suspended and removed") {
    const Site site;
    must(site.ask(CreateZone{.zone = "cave",
                             .min = 0,
                             .max = 99,
                             .restricted = {{90, 99}},
                             .cooldown = 100s,
                             .pools = {{"a", {{{0, 0}}}}, {"b", {{{10, 19}}, "lowest"}}},
                             .groups = {{"both", {{"a", "b"}, "most-free"}}},
                             .sequences = {{"item", {.start = 500}}}}));
    CHECK(must(site.ask(Next{"cave", "item", 10})).first == 500);
    CHECK(must(site.ask(Register{"cave", "bat", "a"})).number == 0);
    must(site.ask(Unregister{"cave", {"bat"}}));
    CHECK(site.ask(Register{"cave", "bat", "a"}).failure().retry_after > 0ms);

    must(site.ask(SetPool{"cave", "c", {.ranges = {{20, 24}}, .fallback = "generic"}}));
    must(site.ask(Suspend{"cave", "c"}));
    const auto cave = must(site.ask(GetZone{"cave"}));
    CHECK(cave.max == 99);
    CHECK(cave.pools.at("c").suspended);
    CHECK(cave.pools.at("generic").size == 74);
    CHECK(cave.groups.at("both").routing == "most-free");
    CHECK(cave.sequences.at("item").next == 510);
    must(site.ask(Resume{"cave", "c"}));
    CHECK(must(site.ask(Register{"cave", "rat", "c"})).number == 20);
    CHECK(outcome(site.ask(RemovePool{"cave", "c"})) == "in_use");

    CHECK(must(site.ask(GetZones{})).zones.size() == 2);
    CHECK(outcome(site.ask(DeleteZone{"cave"})) == "in_use");
    must(site.ask(DeleteZone{"cave", true}));
    CHECK(outcome(site.ask(GetZone{"cave"})) == "unknown_zone");
}

TEST_CASE("callbacks run in order, and only within poll") {
    const Site site;
    const Connection hub = site.connect();
    std::vector<Number> numbers;
    for (int index = 0; index < 2'000; ++index) {
        hub.send(Register{"world", std::to_string(index)},
                 [&](const Result<Registered>& reply) { numbers.push_back(reply->number); });
    }
    must(hub.ask(GetZone{"world"}).get());
    CHECK(numbers.empty());
    CHECK(hub.poll() == 2'000);
    for (Number number = 1; number <= 2'000; ++number) {
        REQUIRE(numbers.at(number - 1) == number);
    }
}

TEST_CASE("a waiting register holds up nothing, and is served or cancelled") {
    const Site site("[zones.world]\nmax = 1\ncooldown_ms = 0\n");
    const Connection hub = site.connect();
    auto first = hub.ask(Register{"world", "first"});
    std::string cancelled;
    const RequestId id = hub.send(Register{.zone = "world", .object = "second", .wait = 60s},
                                  [&](const auto& reply) { cancelled = outcome(reply); });
    auto third = hub.ask(Register{.zone = "world", .object = "third", .wait = 60s});
    CHECK(must(hub.ask(Cancel{"world", id}).get()).cancelled);
    must(hub.ask(Unregister{"world", {"first"}}).get());
    CHECK(must(third.get()).number == 1);
    REQUIRE(eventually([&] { return hub.poll() > 0; }));
    CHECK(cancelled == "cancelled");
}

TEST_CASE("after lost replies, what is safe is repeated in order, and the rest is unavailable") {
    Site site;
    const Connection hub = site.connect();
    const auto lease = must(hub.ask(Lease{"world", "east", 100s}).get()).lease;
    must(hub.ask(Register{"world", "traveller"}).get());

    site.relay.lose_replies();
    auto tank = hub.ask(Register{"world", "tank"});
    auto block = hub.ask(Reserve{"world", lease, "generic", 5});
    auto unguarded = hub.ask(Unregister{"world", {"traveller"}});
    auto shot = hub.ask(Register{.zone = "world", .object = "shot", .lease = lease});
    auto landing = hub.ask(Unregister{.zone = "world", .objects = {"shot"}, .lease = lease});
    REQUIRE(eventually([&] { return must(site.ask(GetZone{"world"})).seq == 7; }));
    const Number successor = must(site.ask(Register{"world", "traveller"})).number;
    site.relay.cut();

    CHECK(must(tank.get()).existing);
    CHECK(outcome(block.get()) == "unavailable");
    CHECK(outcome(unguarded.get()) == "unavailable");
    must(shot.get());
    must(landing.get());
    CHECK(site.pool().reserved == 5);
    CHECK(must(site.ask(Lookup{"world", "traveller"})).number == successor);
    CHECK(outcome(site.ask(Lookup{"world", "shot"})) == "not_found");
}

TEST_CASE("requests wait out a restart, and a silent socket is replaced") {
    Site site;
    const Connection hub = site.connect({.silence_timeout = 1s});
    must(hub.ask(Register{"world", "tank"}).get());
    site.kill();
    auto jeep = hub.ask(Register{"world", "jeep"});
    site.start();
    CHECK(must(jeep.get()).number == 2);

    site.relay.lose_requests();
    CHECK(must(hub.ask(Register{"world", "boat"}).get()).number == 3);
}

TEST_CASE("of several addresses a live one is found, and the others get no request") {
    const Site site;
    Relay hanging;
    hanging.play_dead();
    const Relay closing;
    for (int round = 0; round < 8; ++round) {
        const Connection hub = site.connect(
            {.addresses = {hanging.address(), closing.address(), site.relay.address()}});
        must(hub.ask(Register{"world", std::to_string(round)}).get());
    }
    const std::string heard = hanging.lost();
    for (std::size_t start = 0; start < heard.size(); start = heard.find("\r\n\r\n", start) + 4) {
        REQUIRE(heard.substr(start, 11) == "GET /v1/ws ");
    }
}

TEST_CASE("a failure says whether the request may have been applied") {
    Site site;
    SUBCASE("one that never left") {
        site.kill();
        const auto reply = site.connect({.request_timeout = 500ms}).ask(GetZones{}).get();
        CHECK(outcome(reply) == "unreachable");
    }
    SUBCASE("one that was sent when the connection is destroyed") {
        std::optional hub = site.connect();
        must(hub->ask(GetZones{}).get());
        site.relay.lose_replies();
        auto reply = hub->ask(Register{"world", "tank"});
        REQUIRE(eventually([&] { return has(site.relay.lost(), "number"); }));
        hub.reset();
        CHECK(outcome(reply.get()) == "unavailable");
    }
    SUBCASE("one past max_pending") {
        site.kill();
        const Connection hub = site.connect({.max_pending = 1});
        const auto first = hub.ask(GetZones{});
        CHECK(outcome(hub.ask(GetZones{}).get()) == "overloaded");
    }
}

TEST_CASE("a request that would break the connection fails alone") {
    const Site site;
    const Connection hub = site.connect();
    for (const char* text : {"\xff", "\xed\xa0\x80", "\xc0\x80", "cut\xe2\x82"}) {
        CHECK(outcome(hub.ask(Register{"world", text}).get()) == "bad_request");
    }
    CHECK(outcome(hub.ask(Register{"world", std::string(5 << 20, 'x')}).get()) == "too_large");
    CHECK(outcome(hub.ask(Register{"world", std::string(257, 'x')}).get()) == "bad_request");
    CHECK(outcome(hub.ask(RegisterAll{"world", std::vector<Item>(10'001, {"x"})}).get()) ==
          "too_large");
    CHECK(must(hub.ask(Register{"world", "tank"}).get()).seq == 1);
}

TEST_CASE("bad addresses and timeouts are named") {
    for (const char* address :
         {"", "localhost", ":7400", "a:0", "a:65536", "a:1x", "ws://a:1", "::1:7400", "a\r\nb:1"}) {
        const auto hub = Connection::open({.addresses = {address}});
        REQUIRE(outcome(hub) == "bad_request");
        CHECK(has(hub.failure().message, "HOST:PORT"));
    }
    CHECK(Connection::open({.addresses = {"[::1]:7400", "localhost:7400"}}));
    CHECK_FALSE(Connection::open({.addresses = {}}));
    CHECK_FALSE(Connection::open({.request_timeout = 0ms}));
}

TEST_CASE("a watch gives each change once, across a cut and a restart") {
    Site site;
    must(site.ask(Register{"world", "early"}));
    std::vector<Event> events;
    const Connection hub =
        site.connect({.on_event = [&](const Event& event) { events.push_back(event); }});
    const auto has_seen = [&](std::size_t count) {
        return eventually([&] { return hub.poll(), events.size() >= count; });
    };
    must(hub.ask(Watch{"world", 0}).get());
    REQUIRE(has_seen(1));
    site.relay.lose_replies();
    must(site.ask(Register{"world", "missed"}));
    site.relay.cut();
    REQUIRE(has_seen(2));
    site.kill();
    site.start();
    must(site.ask(Unregister{"world", {"early"}}));
    REQUIRE(has_seen(3));
    must(hub.ask(Unwatch{"world"}).get());
    must(hub.ask(Register{"world", "late"}).get());
    hub.poll();

    REQUIRE(events.size() == 3);
    CHECK(events[1].objects == std::vector<std::string>{"missed"});
    CHECK(events[2].kind == "released");
    CHECK(events[2].seq == 3);
    CHECK(events[2].numbers == std::vector<Number>{1});
}

TEST_CASE("a watch that is not polled is lost, and says how far it came") {
    const Site site;
    std::vector<Event> events;
    const Connection hub = site.connect(
        {.max_pending = 3, .on_event = [&](const Event& event) { events.push_back(event); }});
    must(hub.ask(Watch{"world"}).get());
    for (int index = 0; index < 20; ++index) {
        must(hub.ask(Register{"world", std::to_string(index)}).get());
    }
    hub.poll();
    REQUIRE(events.size() == 4);
    CHECK(events[3].kind == "watch_lost");
    CHECK(events[3].seq == 3);
}

}  // namespace
}  // namespace numberhub::client::testing
