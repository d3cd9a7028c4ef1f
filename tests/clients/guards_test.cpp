#include "tests/clients/rig.hpp"

namespace numberhub::client::testing {
namespace {

TEST_CASE("a register that is repeated after a break fences older guards, and gives a new one") {
    Site site;
    std::vector<Event> events;
    const Connection watcher =
        site.connect({.on_event = [&](const Event& event) { events.push_back(event); }});
    const Connection hub = site.connect();
    must(hub.ask(GetZones{}).get());
    site.relay.lose_replies();
    auto reply = hub.ask(Register{"world", "tank"});
    REQUIRE(eventually([&] { return outcome(site.ask(Lookup{"world", "tank"})) == "ok"; }));
    site.relay.cut();
    const Registered tank = must(reply.get());
    REQUIRE(tank.seq == 2);

    const auto early = site.ask(Unregister{.zone = "world", .objects = {"tank"}, .if_seq = 1});
    REQUIRE(outcome(early) == "stale");
    CHECK(early.failure().since == tank.seq);
    CHECK(early.failure().conflicts.at(0).since == tank.seq);
    must(site.ask(Unregister{.zone = "world", .objects = {"tank"}, .if_seq = tank.seq}));

    must(site.ask(Register{"world", "jeep"}));
    const auto crew = must(site.ask(RegisterAll{"world", {{"gun"}, {"jeep"}}}));
    must(watcher.ask(Watch{"world", 0}).get());
    REQUIRE(eventually([&] { return watcher.poll(), events.size() == 5; }));
    CHECK(events[0].existing.empty());
    CHECK(events[1].existing == std::vector{tank.number});
    CHECK(events[4].existing == std::vector{crew.numbers[1]});
}

TEST_CASE("a transfer whose reply was lost does not move what has come back") {
    Site site;
    const Connection hub = site.connect();
    const Leased east = must(hub.ask(Lease{"world", "east", 100s}).get());
    const Leased west = must(site.ask(Lease{"world", "west", 100s}));
    const Seq seq =
        must(site.ask(Register{.zone = "world", .object = "tank", .lease = east.lease})).seq;
    Transfer there{"world", {"tank"}, {}, east.lease, "west"};
    std::string expected = "unavailable";
    SUBCASE("without if_seq it is not repeated") {}
    SUBCASE("with if_seq its repeat is stale") {
        there.if_seq = seq;
        expected = "stale";
    }
    site.relay.lose_replies();
    auto reply = hub.ask(there);
    REQUIRE(eventually([&] { return must(site.ask(Lookup{"world", "tank"})).owner == "west"; }));
    const Seq back = must(site.ask(Transfer{"world", {"tank"}, {}, west.lease, "east"})).seq;
    site.relay.cut();

    CHECK(outcome(reply.get()) == expected);
    CHECK(must(site.ask(Lookup{"world", "tank"})).owner == "east");
    CHECK(east.revision == east.seq);
    CHECK(must(site.ask(Renew{"world", east.lease})).revision == back);
}

TEST_CASE("a claim with reclaim skips no cooldown") {
    const Site site("[zones.world]\ncooldown_ms = 100000\n");
    const Number number = must(site.ask(Register{"world", "tank"})).number;
    must(site.ask(Unregister{"world", {"tank"}}));
    Register claim{.zone = "world", .object = "jeep", .number = number, .reclaim = true};
    CHECK(outcome(site.ask(claim)) == "number_taken");
    claim.reclaim = false;
    CHECK(outcome(site.ask(claim)) == "ok");
}

}  // namespace
}  // namespace numberhub::client::testing
