#include <doctest/doctest.h>

#include "tests/http/site.hpp"

namespace numberhub::http::test {
namespace {

using namespace std::chrono_literals;

const Credentials tokens{{{"writer", Role::write}, {"reader", Role::read, {{"other"}}}}};
const std::string as_writer = "Authorization: Bearer writer\r\n";
const std::string hello = R"({"op":"hello","token":"writer"})";
const std::string next_item = R"({"op":"next","zone":"z","sequence":"item"})";
const std::string next_route = "POST /v1/zones/z/sequences/item/next";

struct Guarded : Site {
    explicit Guarded(Limits limits = {}) : Site({.limits = limits}) { reload(tokens); }

    [[nodiscard]] bool is_deserted() const {
        const Traffic now = traffic();
        return now.rest_connections + now.websocket_connections == 0;
    }
};

TEST_CASE_FIXTURE(Guarded, "each request on a connection is judged by its own token") {
    Client client = connect();
    client.send(request(next_route, {}, "authorization: bEARER   writer \r\n") +
                request("GET /v1/zones", {}, as_writer) +
                request("GET /v1/zones", {}, "Authorization: Bearer reader\r\n") +
                request(next_route) + request(next_route, {}, as_writer + as_writer) +
                request(next_route, {}, "Authorization: Basic writer\r\n") +
                request(next_route, {}, as_writer));
    CHECK(at(client.response().body, "/first") == "1");
    CHECK(text_at(client.response().body, "/zones/0/name") == "z");
    CHECK(at(client.response().body, "/zones") == "[]");
    for (int refused = 0; refused < 3; ++refused) {
        const Response response = client.response();
        CHECK(response.status == 401);
        CHECK(contains(response.head, "WWW-Authenticate: Bearer\r\n"));
    }
    CHECK(at(client.response().body, "/first") == "2");
    client.upgrade();
    CHECK(outcome(client.ask(next_item)) == "unauthorized");
}

TEST_CASE_FIXTURE(Guarded, "a REST connection that stays open gains what its token gains") {
    Client client = connect();
    CHECK(client.call("PUT /v1/zones/cave", {}, as_writer).status == 403);
    reload({{{"writer", Role::admin}}});
    CHECK(client.call("PUT /v1/zones/cave", {}, as_writer).status == 200);
}

TEST_CASE_FIXTURE(Guarded, "an admin of some zones sees no dead letters of the others") {
    reload({{{"keeper", Role::admin, {{"cave"}}}}});
    lose_letter("/user/zones/caves/pools/bats");
    lose_letter("/user/zones/cave/pools/bats");
    const std::string page =
        connect().call("GET /v1/dead-letters", {}, "Authorization: Bearer keeper\r\n").body;
    CHECK(text_at(page, "/dead_letters/0/recipient") == "/user/zones/cave/pools/bats");
    CHECK(at(page, "/dead_letters/1") == "absent");
}

TEST_CASE_FIXTURE(Guarded, "a stranger has one REST request, whose body is not waited for") {
    Client client = connect();
    int status = 401;
    SUBCASE("a body to come") {
        client.send(next_route +
                    " HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: 4000000\r\n\r\n");
    }
    SUBCASE("a pipeline") {
        client.send(request(next_route) + request(next_route));
    }
    SUBCASE("a preflight") {
        client.send(request("OPTIONS /v1/zones"));
        status = 200;
    }
    CHECK(client.response().status == status);
    CHECK(client.is_ended());
}

TEST_CASE_FIXTURE(Guarded, "a stranger's messages are small, until hello has given a token") {
    Client client = websocket();
    const std::string padded = next_item + std::string(100'000, ' ');
    CHECK(outcome(client.ask(padded)) == "too_large");
    client.send(Frame{"[" + next_item + "," + hello + "," + next_item + "]"}.bytes() +
                Frame{padded}.bytes());
    const std::string replies = client.hear();
    CHECK(text_at(replies, "/0/error") == "unauthorized");
    CHECK(at(replies, "/2/first") == "1");
    CHECK(at(client.hear(), "/first") == "2");
}

TEST_CASE_FIXTURE(Guarded, "a stranger cannot make replies pile up") {
    Client client = websocket();
    SUBCASE("with requests") {
        client.say("[" + repeated("1,", 1000) + "1]");
        CHECK(client.frame().close_code() == 1008);
    }
    SUBCASE("with pings") {
        const std::string ping = Frame{std::string(125, 'p'), Frame::ping}.bytes();
        // A client with a token would get stuck. This one is dismissed, and the rest discarded.
        const std::size_t pings = client.send_until_stuck(repeated(ping, 200'000)) / ping.size();
        std::size_t pongs = 0;
        while (pongs < pings && client.frame().opcode == Frame::pong) {
            ++pongs;
        }
        CHECK(pongs < pings);
    }
}

TEST_CASE("a stranger cannot stay, however lively, and a client with a token can") {
    Guarded site({.request_timeout = 2s});
    Client known = site.connect();
    known.upgrade(as_writer);
    const Client silent = site.connect();
    const Client lively = site.websocket();
    CHECK(eventually([&] {
        (void)lively.send_until_stuck(Frame{{}, Frame::pong}.bytes());
        const Traffic now = site.traffic();
        return now.rest_connections == 0 && now.websocket_connections == 1;
    }));
    CHECK(site.traffic().connections_timed_out == 2);
    CHECK(outcome(known.ask(next_item)) == "ok");
}

TEST_CASE("strangers cannot keep a client with a token out") {
    Guarded site({.connections = 4});
    const auto has_room = [&] {
        const Traffic now = site.traffic();
        return now.rest_connections + now.websocket_connections <= 4;
    };
    std::vector<Client> strangers;
    while (strangers.size() < 4) {
        strangers.push_back(site.websocket());
    }
    std::vector<Client> known;
    for (Client& stranger : strangers) {
        known.push_back(site.connect());
        known.back().upgrade(as_writer);
        CHECK(stranger.frame().close_code() == 1008);
        REQUIRE(eventually(has_room));
    }
    CHECK(outcome(site.connect().call(next_route, {}, as_writer).body) == "overloaded");
    for (Client& client : known) {
        CHECK(outcome(client.ask(next_item)) == "ok");
    }
    CHECK(site.traffic().connections_refused == 5);
}

TEST_CASE_FIXTURE(Guarded, "the requests of a removed token that were not yet applied never are") {
    Client rest = connect();
    Client socket = connect();
    socket.upgrade(as_writer);
    hold_calls();
    rest.send(request(next_route, {}, as_writer));
    socket.say(next_item);
    REQUIRE(eventually([&] { return submitted() == 2; }));
    reload({{{"another", Role::write}}});
    CHECK(rest.is_ended());
    CHECK(socket.frame().close_code() == 1008);
    socket.close();
    release_calls();
    REQUIRE(eventually([&] { return is_deserted(); }));
    CHECK(at(connect().call(next_route, {}, "Authorization: Bearer another\r\n").body, "/first") ==
          "1");
}

}  // namespace
}  // namespace numberhub::http::test
