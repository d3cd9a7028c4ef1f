#include <doctest/doctest.h>

#include <set>

#include "tests/http/site.hpp"

namespace numberhub::http::test {
namespace {

const std::string status = R"({"op":"zone","zone":"z"})";

std::string registering(const std::string& object, const std::string& more = {}) {
    return R"({"op":"register","zone":"z","object":")" + object + "\"" + more + "}";
}

std::string waiting(const std::string& object, const std::string& id) {
    return registering(object, R"(,"pool":"one","wait_ms":60000,"id":)" + id);
}

std::string releasing(const std::string& object) {
    return R"({"op":"unregister","zone":"z","object":")" + object + "\"}";
}

std::string frames(std::initializer_list<std::string> messages) {
    std::string bytes;
    for (const std::string& message : messages) {
        bytes += Frame{message}.bytes();
    }
    return bytes;
}

TEST_CASE("replies keep the order of their requests across zones and threads") {
    Site site;
    Client client = site.websocket();
    constexpr int zones = 8;
    constexpr int requests = 1000;
    for (int zone = 0; zone < zones; ++zone) {
        client.ask(R"({"op":"create_zone","zone":")" + std::to_string(zone) + "\"}");
    }
    for (int id = 0; id < requests; ++id) {
        client.say(R"({"op":"register","id":)" + std::to_string(id) + R"(,"object":)" +
                   std::to_string(id) + R"(,"zone":")" + std::to_string(id % zones) + "\"}");
    }
    for (int id = 0; id < requests; ++id) {
        const std::string reply = client.hear();
        REQUIRE(at(reply, "/id") == std::to_string(id));
        REQUIRE(at(reply, "/number") == std::to_string(id / zones + 1));
    }
    CHECK(site.count("register", "ok") == requests);
}

TEST_CASE("later replies overtake a waiter's, which comes with its id") {
    Site site;
    Client client = site.websocket();
    client.send(frames({waiting("a", "1"), waiting("b", R"("second")"), status}));
    CHECK(at(client.hear(), "/id") == "1");
    CHECK(at(client.hear(), "/pools/one/waiting") == "1");
    site.websocket().ask(releasing("a"));
    CHECK(client.hear() == R"({"id":"second","ok":true,"seq":4,"number":100000,"pool":"one"})");
    CHECK(outcome(client.ask(registering("c", R"(,"pool":"one","wait_ms":1)"))) == "exhausted");
    CHECK(site.count("register", "ok") == 2);
    CHECK(site.count("register", "exhausted") == 1);
}

TEST_CASE("a waiter that is served within its own batch is answered once, after earlier requests") {
    Site site;
    Client client = site.websocket();
    client.send(frames({waiting("a", "1"), waiting("b", "2"), releasing("a")}));
    CHECK(at(client.hear(), "/id") == "1");
    CHECK(std::set{at(client.hear(), "/seq"), at(client.hear(), "/seq")} ==
          std::set<std::string>{"3", "4"});
    CHECK(at(client.ask(status), "/pools/one/registered") == "1");
}

TEST_CASE("cancel ends the connection's own waiter of that id, and needs no zone") {
    Site site;
    Client client = site.websocket();
    const std::string cancel = R"({"op":"cancel","request":2})";
    client.ask(waiting("a", "1"));
    client.send(frames({waiting("b", R"("2")"), waiting("c", "2"), status}));
    CHECK(at(client.hear(), "/pools/one/waiting") == "2");
    CHECK(at(site.websocket().ask(cancel), "/cancelled") == "false");

    std::string reply = client.ask(cancel);
    std::string late = client.hear();
    if (at(reply, "/id") == "2") {
        std::swap(reply, late);
    }
    CHECK(at(reply, "/cancelled") == "true");
    CHECK(at(late, "/id") == "2");
    CHECK(outcome(late) == "cancelled");
    CHECK(at(client.ask(cancel), "/cancelled") == "false");
    CHECK(at(client.ask(R"({"op":"cancel","zone":"z","request":2})"), "/cancelled") == "false");
    CHECK(at(client.ask(status), "/pools/one/waiting") == "1");
}

TEST_CASE("a watch is answered before its events, which stop with unwatch") {
    Site site;
    Client writer = site.websocket();
    Client watcher = site.websocket();
    writer.ask(registering("a", R"(,"tag":"t")"));
    site.hold_disk();
    watcher.send(
        frames({releasing("a"), R"([{"op":"watch","zone":"z","after":1},)" + status + "]"}));
    REQUIRE(eventually([&] { return site.submitted() == 4; }));
    site.release_disk();
    CHECK(at(watcher.hear(), "/released") == "1");
    CHECK(at(watcher.hear(), "/0") == R"({"ok":true,"seq":3})");
    CHECK(watcher.hear() ==
          R"({"event":"registered","zone":"z","seq":2,"numbers":[1],"objects":["a"],"tag":"t"})");
    CHECK(text_at(watcher.hear(), "/cause") == "unregister");

    CHECK(outcome(watcher.ask(R"({"op":"watch","zone":"z","after":"x"})")) == "bad_request");
    writer.ask(R"({"op":"next","zone":"z","sequence":"item"})");
    CHECK(text_at(watcher.hear(), "/event") == "sequence");
    CHECK(outcome(watcher.ask(R"({"op":"unwatch","zone":"z"})")) == "ok");
    writer.ask(registering("b"));
    CHECK(at(watcher.ask(status), "/watchers") == "0");
}

TEST_CASE("watchers that share a thread each get their own run of a commit's events") {
    Site site;
    Client writer = site.websocket();
    const auto make_four_changes = [&] {
        writer.ask("[" + registering("a") + "," + registering("b") + "," + releasing("a") + "]");
        writer.ask(releasing("b"));
    };
    make_four_changes();
    std::vector<Client> watchers;
    for (int after = 1; after <= 5; ++after) {
        watchers.push_back(site.websocket());
        watchers.back().ask(R"({"op":"watch","zone":"z","after":)" + std::to_string(after) + "}");
    }
    make_four_changes();
    std::vector<std::string> events(10);
    for (std::size_t after = 1; Client& watcher : watchers) {
        for (std::size_t seq = ++after; seq < events.size(); ++seq) {
            const std::string event = watcher.hear();
            CHECK(at(event, "/seq") == std::to_string(seq));
            CHECK((events[seq].empty() || events[seq] == event));
            events[seq] = event;
        }
        CHECK(at(watcher.ask(status), "/seq") == "9");
    }
}

TEST_CASE("a watcher that does not read gets an unbroken run of events, is told, and is closed") {
    Site site({.limits = {.watcher_backlog_bytes = 4096}});
    Client writer = site.websocket();
    Client watcher = site.websocket();
    watcher.ask(R"({"op":"watch","zone":"z"})");
    std::string objects = R"(,"zone":"z","objects":[0)";
    for (int index = 1; index < 1000; ++index) {
        objects += ",\"" + std::string(200, 'k') + std::to_string(index) + "\"";
    }
    for (int round = 0; round < 500 && site.traffic().watchers_dropped == 0; ++round) {
        REQUIRE(outcome(writer.ask(R"({"op":"register")" + objects + "]}")) == "ok");
        REQUIRE(outcome(writer.ask(R"({"op":"unregister")" + objects + "]}")) == "ok");
    }
    REQUIRE(site.traffic().watchers_dropped == 1);
    std::string event = watcher.hear();
    for (int seq = 2; text_at(event, "/event") != "watch_lost"; ++seq, event = watcher.hear()) {
        REQUIRE(at(event, "/seq") == std::to_string(seq));
    }
    CHECK(watcher.frame().close_code() == 1008);
    CHECK(watcher.is_ended());
}

TEST_CASE("a session's new connection closes the old, and drops its unapplied requests") {
    Site site;
    const std::string hello = R"({"op":"hello","session":"s"})";
    Client old = site.websocket();
    old.ask(hello);
    CHECK(outcome(old.ask(hello)) == "ok");
    CHECK(outcome(old.ask(R"({"op":"hello","session":"t"})")) == "bad_request");
    site.hold_calls();
    old.say(registering("submitted"));
    REQUIRE(eventually([&] { return site.submitted() == 4; }));
    bool is_old_open = true;
    SUBCASE("while the old socket is open") {}
    SUBCASE("after the old socket has closed") {
        old.close();
        is_old_open = false;
    }
    Client fresh = site.websocket();
    fresh.say(hello);
    REQUIRE(eventually([&] { return site.submitted() == 5; }));
    site.release_calls();
    CHECK(outcome(fresh.hear()) == "ok");
    if (is_old_open) {
        old.say(registering("delayed"));
        CHECK(old.frame().close_code() == 1008);
        CHECK(old.is_ended());
        old.close();
    }
    CHECK(eventually([&] { return site.traffic().websocket_connections == 1; }));
    CHECK(at(fresh.ask(status), "/seq") == "1");

    CHECK(outcome(site.websocket().ask(hello)) == "ok");
    CHECK(fresh.frame().close_code() == 1008);
}

}  // namespace
}  // namespace numberhub::http::test
