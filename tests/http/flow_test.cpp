#include <doctest/doctest.h>
#include <sys/resource.h>
#include <unistd.h>

#include <atomic>
#include <thread>
#include <vector>

#include "tests/http/site.hpp"

namespace numberhub::http::test {
namespace {

using namespace std::chrono_literals;

const std::string next_item = R"({"op":"next","zone":"z","sequence":"item"})";

TEST_CASE("a client that outruns the disk or its own reading is not read, and loses nothing") {
    Site site;
    Client client = site.websocket();
    const std::string id(250, 'i');
    const std::string one = Frame{R"({"id":")" + id + "\"," + next_item.substr(1)}.bytes();
    const std::string flood = repeated(one, 200'000);
    SUBCASE("the disk") {
        site.hold_disk();
    }
    SUBCASE("its own reading") {}
    const std::size_t sent = client.send_until_stuck(flood);
    REQUIRE(sent < flood.size());
    for (int thread = 0; thread < 2; ++thread) {
        CHECK(outcome(site.websocket().ask(R"({"op":"hello"})")) == "ok");
    }
    site.release_disk();
    for (std::size_t index = 1; index <= sent / one.size(); ++index) {
        if (const std::string reply = client.hear();
            !contains(reply, "\"first\":" + std::to_string(index) + ",")) {
            FAIL(index, ": ", reply);
        }
    }
}

TEST_CASE("a refused array counts against its connection as the requests that it held") {
    Site site;
    const Client client = site.websocket();
    site.hold_calls();
    const std::string flood = repeated(Frame{"[" + repeated("1,", 9000)}.bytes(), 2000);
    CHECK(client.send_until_stuck(flood) < flood.size());
    REQUIRE(eventually([&] { return site.submitted() > 0; }));
    CHECK(site.submitted() == 1);
}

TEST_CASE("a client that only pings and never reads is not read either") {
    Site site;
    Client client = site.websocket();
    const std::string ping = Frame{std::string(125, 'p'), Frame::ping}.bytes();
    const std::string flood = repeated(ping, 400'000);
    const std::size_t sent = client.send_until_stuck(flood);
    CHECK(sent < flood.size());
    std::size_t pongs = 0;
    while (pongs < sent / ping.size() && client.frame().opcode == Frame::pong) {
        ++pongs;
    }
    CHECK(pongs == sent / ping.size());
}

TEST_CASE("a client past the connection limit is told so, and a freed place is used again") {
    Site site({.limits = {.connections = 2}});
    Client first = site.websocket();
    const Client second = site.websocket();
    {
        Client third = site.connect();
        CHECK(outcome(third.call("GET /v1/zones").body) == "overloaded");
        CHECK(third.is_ended());
    }
    CHECK(site.traffic().connections_refused == 1);
    first.close();
    REQUIRE(eventually([&] {
        const Traffic traffic = site.traffic();
        return traffic.rest_connections + traffic.websocket_connections == 1;
    }));
    CHECK(site.connect().call("GET /v1/zones").status == 200);
}

TEST_CASE("accepting goes on after the process has run out of descriptors") {
    Site site;
    Client earlier = site.websocket();
    rlimit normal{};
    getrlimit(RLIMIT_NOFILE, &normal);
    const int lowest_free = dup(STDERR_FILENO);
    close(lowest_free);
    const rlimit one_more{static_cast<rlim_t>(lowest_free) + 1, normal.rlim_max};
    setrlimit(RLIMIT_NOFILE, &one_more);
    Client later = site.connect();
    const std::string reply = earlier.ask(R"({"op":"hello"})");
    const Traffic meanwhile = site.traffic();
    setrlimit(RLIMIT_NOFILE, &normal);
    CHECK(outcome(reply) == "ok");
    CHECK(meanwhile.rest_connections == 0);
    CHECK(later.call("GET /healthz").status == 200);
}

TEST_CASE("a request that trickles in is refused when its time is up") {
    Site site({.limits = {.request_timeout = 100ms}});
    Client client = site.connect();
    client.send("GET /healthz HTTP/1.1\r\nCookie: ");
    CHECK(eventually([&] {
        const bool is_timed_out = site.traffic().connections_timed_out == 1;
        (void)client.send_until_stuck("x");
        std::this_thread::sleep_for(5ms);
        return is_timed_out;
    }));
    CHECK(client.response().status == 408);
    CHECK(client.is_ended());
}

TEST_CASE("silent clients are closed, but not one that answers pings or is owed a reply") {
    Site site({.limits = {.idle_timeout = 1s}});
    Client owed = site.connect();
    site.hold_disk();
    owed.send(request("POST /v1/zones/z/sequences/item/next"));
    Client rest = site.connect();
    Client silent = site.websocket();
    Client alive = site.websocket();
    for (int round = 0; round < 3; ++round) {
        REQUIRE(alive.frame().opcode == Frame::ping);
        alive.send(Frame{{}, Frame::pong}.bytes());
    }
    CHECK(rest.is_ended());
    CHECK(silent.frame().opcode == Frame::ping);
    CHECK(silent.frame().close_code() == 1001);
    site.release_disk();
    CHECK(owed.response().status == 200);
}

TEST_CASE("a client that leaves its replies unread is cut off") {
    Site site({.limits = {.idle_timeout = 1s}});
    const Client client = site.connect();
    (void)client.send_until_stuck(repeated(request("GET /v1/zones/z"), 100'000));
    CHECK(eventually([&] { return site.traffic().connections_timed_out == 1; }));
    CHECK(eventually([&] { return site.traffic().rest_connections == 0; }));
}

TEST_CASE("a client that floods, and reads its replies, does not starve polite ones") {
    Site site;
    Client flooder = site.websocket();
    std::atomic<bool> is_over = false;
    const std::string burst = repeated(Frame{next_item}.bytes(), 1000);
    const std::jthread sender([&] {
        while (!is_over) {
            flooder.send(burst);
        }
        flooder.end_output();
    });
    const std::jthread reader([&] { flooder.discard_all(); });
    CHECK(eventually([&] { return site.count("next", "ok") > 10'000; }));
    // One on each thread, so one beside the flood. They share its zone.
    for (int thread = 0; thread < 2; ++thread) {
        Client polite = site.websocket();
        for (int round = 0; round < 10; ++round) {
            CHECK(outcome(polite.ask(next_item)) == "ok");
        }
    }
    is_over = true;
}

TEST_CASE("clients that vanish at any point leave nothing behind but their whole requests") {
    Site site;
    Client stayer = site.websocket();
    stayer.ask(R"({"op":"register","zone":"z","pool":"one","object":"a"})");
    const std::string rest = request("POST /v1/zones/z/sequences/item/next", R"({"count":1})");
    const std::string frame = Frame{next_item}.bytes();
    for (const auto& [bytes, is_websocket] : {std::pair{rest, false}, {frame, true}}) {
        for (std::size_t size = 0; size < bytes.size(); ++size) {
            Client client = is_websocket ? site.websocket() : site.connect();
            client.send(bytes.substr(0, size));
            size % 2 == 0 ? client.vanish() : client.close();
        }
    }
    Client busy = site.websocket();
    busy.say(R"({"op":"register","zone":"z","pool":"one","object":"b","wait_ms":60000})");
    busy.ask(R"({"op":"watch","zone":"z"})");
    site.hold_disk();
    const std::size_t before = site.submitted();
    busy.say(next_item);
    REQUIRE(eventually([&] { return site.submitted() > before; }));
    busy.vanish();
    site.release_disk();
    REQUIRE(eventually([&] {
        const Traffic traffic = site.traffic();
        return traffic.rest_connections + traffic.websocket_connections == 1;
    }));
    CHECK(at(stayer.ask(next_item), "/first") == "2");
    stayer.ask(R"({"op":"unregister","zone":"z","object":"a"})");
    CHECK(outcome(stayer.ask(R"({"op":"lookup","zone":"z","object":"b"})")) == "not_found");
}

TEST_CASE("a client that falls silent in the middle of a message is closed") {
    Site site({.limits = {.idle_timeout = 1s}});
    Client client = site.websocket();
    client.send(Frame{next_item}.bytes().substr(0, 20));
    CHECK(client.frame().opcode == Frame::ping);
    CHECK(client.frame().close_code() == 1001);
}

TEST_CASE("draining answers what was taken, says going away, and closes the port") {
    Site site;
    Client idle = site.connect();
    Client rest = site.connect();
    Client websocket = site.websocket();
    Client waiter = site.websocket();
    waiter.ask(R"({"op":"register","zone":"z","pool":"one","object":"a"})");
    waiter.say(R"({"op":"register","zone":"z","pool":"one","object":"b","wait_ms":60000})");
    waiter.ask(R"({"op":"hello"})");
    site.hold_calls();
    rest.send(request("POST /v1/zones/z/sequences/item/next"));
    websocket.say(next_item);
    REQUIRE(eventually([&] { return site.submitted() == 5; }));

    const auto drained = site.drain();
    CHECK(idle.is_ended());
    CHECK(outcome(waiter.hear()) == "unavailable");
    CHECK(waiter.frame().close_code() == 1001);
    CHECK_THROWS((void)site.connect());
    CHECK(drained.wait_for(0s) == std::future_status::timeout);
    site.release_calls();
    CHECK(rest.response().status == 200);
    CHECK(rest.is_ended());
    CHECK(outcome(websocket.hear()) == "ok");
    CHECK(websocket.frame().close_code() == 1001);
    // None of these clients closes its end.
    CHECK(drained.wait_for(1min) == std::future_status::ready);
}

}  // namespace
}  // namespace numberhub::http::test
