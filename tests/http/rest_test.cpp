#include <doctest/doctest.h>

#include "tests/http/site.hpp"

namespace numberhub::http::test {
namespace {

constexpr std::string_view post_register = "POST /v1/zones/z/register";

TEST_CASE("every REST route reaches its operation") {
    Site site;
    Client client = site.connect();
    const auto call = [&](const std::string& method, const std::string& path,
                          const std::string& body = {}) {
        const Response response = client.call(method + " /v1/zones/z" + path, body);
        INFO(path, ": ", response.body);
        CHECK(response.status == 200);
        return response.body;
    };
    CHECK(call("POST", "/register", R"({"object":"a","tag":"t"})") ==
          "{\"ok\":true,\"seq\":2,\"number\":1,\"pool\":\"generic\"}\n");
    CHECK(at(call("GET", "/objects/a"), "/number") == "1");
    CHECK(text_at(call("GET", "/numbers/1"), "/tag") == "t");
    CHECK(text_at(client.call("GET /v1/objects/a").body, "/zone") == "z");
    CHECK(text_at(client.call("GET /v1/zones").body, "/zones/0/name") == "z");

    const std::string lease = at(call("POST", "/leases", R"({"owner":"o"})"), "/lease");
    call("POST", "/leases", R"({"owner":"p"})");
    CHECK(at(call("POST", "/leases/" + lease + "/renew"), "/ttl_ms") == "30000");
    CHECK(at(call("POST", "/reserve", R"({"count":2,"lease":)" + lease + "}"), "/numbers") ==
          "[2,3]");
    CHECK(at(call("POST", "/transfer", R"({"numbers":[3],"to":"p","lease":)" + lease + "}"),
             "/transferred") == "1");
    CHECK(at(call("GET", "/numbers?limit=1&cursor=2"), "/cursor") == "3");
    CHECK(at(call("DELETE", "/leases/" + lease), "/released") == "1");
    CHECK(at(call("POST", "/sweep", R"({"tag":"t","dry_run":true})"), "/released") == "1");
    CHECK(at(call("POST", "/unregister", R"({"objects":["a"]})"), "/released") == "1");
    CHECK(at(call("POST", "/sequences/item/next", R"({"count":5})"), "/first") == "1");

    call("PUT", "/pools/new", R"({"ranges":[[50,59]]})");
    call("POST", "/pools/new/suspend");
    CHECK(at(call("GET", ""), "/pools/new/suspended") == "true");
    call("POST", "/pools/new/resume");
    CHECK(at(call("GET", ""), "/pools/new/suspended") == "false");
    call("DELETE", "/pools/new");
    CHECK(client.call("DELETE /v1/zones/z").status == 409);
    call("DELETE", "?force=true");
    CHECK(outcome(client.call("GET /v1/zones/z").body) == "unknown_zone");
}

TEST_CASE("path segments and queries are percent-decoded, and stay text") {
    Site site;
    Client client = site.connect();
    client.call(post_register, R"({"object":"a/b \"é\"\r\n","tag":"x&y"})");
    const Response found = client.call("GET /v1/zones/z/objects/a%2Fb%20%22%C3%A9%22%0D%0A");
    CHECK(text_at(found.body, "/object") == "a/b \"é\"\r\n");
    CHECK(at(client.call("GET /v1/zones/z/numbers?tag=x%26y").body, "/entries/0/number") == "1");
    for (const std::string path : {"/objects/%FF", "/objects/%zz", "/numbers/x", "/numbers?limit=",
                                   "/numbers?colour=red", "/numbers?limit=1&limit=1"}) {
        INFO(path);
        CHECK(client.call("GET /v1/zones/z" + path).status == 400);
    }
    CHECK(client.call(post_register, R"({"object":"b","zone":"other"})").status == 400);
}

TEST_CASE("an unknown path is 404, and a wrong method 405 with the right ones") {
    Site site;
    Client client = site.connect();
    CHECK(outcome(client.call("GET /v2/zones").body) == "not_found");
    CHECK(client.call("GET /a/b/c/d/e/f/g/h/i/j/k").status == 404);
    const Response wrong = client.call("GET /v1/zones/z/register");
    CHECK(wrong.status == 405);
    CHECK(contains(wrong.head, "Allow: POST\r\n"));
    CHECK(client.call("GET /v1/ws").status == 400);
}

TEST_CASE("the pages show health, readiness, metrics, actors and dead letters") {
    Site site;
    Client client = site.connect();
    CHECK(client.call("GET /readyz").status == 200);
    site.is_ready = false;
    CHECK(client.call("GET /readyz").status == 503);
    CHECK(client.call("GET /healthz").status == 200);
    const Response metrics = client.call("GET /metrics");
    CHECK(metrics.body == "figure 1\n");
    CHECK(contains(metrics.head, "Content-Type: text/plain; version=0.0.4"));
    CHECK(contains(client.call("GET /v1/actors").body, R"("path":"/user/zones/z/pools/one")"));
    CHECK(at(client.call("GET /v1/dead-letters").body, "/dead_letters") == "[]");
    CHECK(site.count("unknown", "ok") == 0);
}

TEST_CASE("health checks are answered while a reply waits for the disk") {
    Site site;
    Client writer = site.connect();
    site.hold_disk();
    writer.send(request(post_register, R"({"object":"a"})"));
    REQUIRE(eventually([&] { return site.submitted() == 1; }));
    for (int thread = 0; thread < 2; ++thread) {
        CHECK(site.connect().call("GET /healthz").status == 200);
    }
    CHECK(site.count("register", "ok") == 0);
    site.release_disk();
    CHECK(writer.response().status == 200);
    CHECK(site.count("register", "ok") == 1);
}

TEST_CASE("pipelined requests are answered in order, even behind one that waits") {
    Site site;
    Client client = site.connect();
    client.send(request(post_register, R"({"object":"a","pool":"one"})") +
                request(post_register, R"({"object":"b","pool":"one","wait_ms":60000})") +
                request("GET /metrics") + request("HEAD /v1/zones/z") + request("GET /nowhere"));
    CHECK(at(client.response().body, "/number") == "100000");
    site.connect().call("POST /v1/zones/z/unregister", R"({"object":"a"})");
    CHECK(at(client.response().body, "/number") == "100000");
    CHECK(client.response().body == "figure 1\n");
    CHECK(client.response(false).status == 200);
    CHECK(client.response().status == 404);
}

TEST_CASE("a waiter whose client has gone takes no number") {
    Site site;
    Client holder = site.connect();
    const auto waiting = [&] {
        return at(holder.call("GET /v1/zones/z").body, "/pools/one/waiting");
    };
    holder.call(post_register, R"({"object":"a","pool":"one"})");
    Client waiter = site.connect();
    waiter.send(request(post_register, R"({"object":"b","pool":"one","wait_ms":60000})"));
    REQUIRE(eventually([&] { return waiting() == "1"; }));
    waiter.close();
    REQUIRE(eventually([&] { return waiting() == "0"; }));
    holder.call("POST /v1/zones/z/unregister", R"({"object":"a"})");
    CHECK(text_at(holder.call("GET /v1/zones/z/numbers/100000").body, "/state") == "free");
    CHECK(eventually([&] { return site.traffic().rest_connections == 1; }));
}

TEST_CASE("a body may come in chunks, byte by byte, or after 100 Continue") {
    Site site;
    Client client = site.connect();
    for (const char byte :
         request(post_register, {}, "Host: localhost\r\nTransfer-Encoding: chunked\r\n") +
             "5\r\n{\"obj\r\n9\r\nect\":\"a\"}\r\n0\r\n\r\n") {
        client.send({&byte, 1});
    }
    CHECK(at(client.response().body, "/number") == "1");

    client.send(request(post_register, {},
                        "Host: localhost\r\nExpect: 100-continue\r\nContent-Length: 14\r\n"));
    CHECK(client.response().status == 100);
    client.send(R"({"object":"b"})");
    CHECK(at(client.response().body, "/number") == "2");
}

TEST_CASE("a connection ends after its last reply if the client asks for that") {
    Site site;
    Client client = site.connect();
    SUBCASE("by speaking HTTP/1.0") {
        client.send("GET /healthz HTTP/1.0\r\nConnection: keep-alive\r\n\r\n");
        CHECK(contains(client.response().head, "Connection: keep-alive"));
        client.send("GET /healthz HTTP/1.0\r\n\r\n");
    }
    SUBCASE("by a header") {
        client.send(request("GET /healthz", {}, "Connection: close\r\n") + request("GET /healthz"));
    }
    SUBCASE("by ending its output") {
        client.send(request(post_register, R"({"object":"a"})"));
        client.end_output();
    }
    CHECK(client.response().status == 200);
    CHECK(client.is_ended());
}

TEST_CASE(
    "a request that cannot be read is refused after the earlier ones, and ends the connection") {
    Site site({.limits = {.message_bytes = 1000}});
    const std::string long_text(std::size_t{1} << 20U, ' ');
    for (const auto& [bytes, status] : std::initializer_list<std::pair<std::string, int>>{
             {"hello there\r\n\r\n", 400},
             {request(post_register, "{}", "Content-Length: 3\r\n"), 400},
             {request(post_register, {}, "Transfer-Encoding: chunked\r\n") + "zz\r\n\r\n", 400},
             {request(post_register, long_text), 413},
             {request(post_register, {}, "Expect: 100-continue\r\nContent-Length: 1001\r\n"), 413},
             {request(post_register, {}, "Transfer-Encoding: chunked\r\n") + "3e9\r\n" + long_text,
              413},
             {request("GET /healthz", {}, "Cookie: x" + long_text + "x\r\n"), 413},
             {request("GET /healthz", {}, "Cookie: " + std::string(20'000, 'x') + "\r\n"), 413}}) {
        INFO(bytes.substr(0, 100));
        Client client = site.connect();
        client.send(request("GET /v1/zones/z") + bytes);
        CHECK(at(client.response().body, "/seq") == "1");
        CHECK(client.response().status == status);
        CHECK(client.is_ended());
    }
    const std::string at_limit = R"({"object":"a"})" + std::string(1000 - 14, ' ');
    CHECK(site.connect().call(post_register, at_limit).status == 200);
}

TEST_CASE("a foreign Host or Origin is forbidden and changes nothing") {
    Site site({.allowed_origins = {"https://tools.example.com"}});
    Client client = site.connect();
    for (const std::string headers :
         {"Host: example.com\r\n", "Host: 127.0.0.1.example.com\r\n", "Host: 10.0.0.1:7400\r\n",
          "Host: localhost\r\nHost: example.com\r\n", "Host: localhost\r\nOrigin: null\r\n",
          "Host: localhost\r\nOrigin: http://localhost:8080\r\n", "Origin: http://\r\n"}) {
        INFO(headers);
        const Response response = client.call(post_register, R"({"object":"a"})", headers);
        CHECK(response.status == 403);
        CHECK(!contains(response.head, "Access-Control"));
    }
    client.send(upgrade_request("Origin: https://example.com\r\n"));
    CHECK(outcome(client.response().body) == "forbidden");

    for (const std::string host : {"LOCALHOST:1", "127.0.0.1:7400", "[::1]:7400"}) {
        const std::string headers = ("Host: " + host).append("\r\nOrigin: http://" + host + "\r\n");
        CHECK(at(client.call("GET /v1/zones/z", {}, headers).body, "/seq") == "1");
    }
    const Response preflight = client.call(
        "OPTIONS /v1/zones/z", {}, "Host: localhost\r\nOrigin: https://tools.example.com\r\n");
    CHECK(preflight.status == 200);
    CHECK(contains(preflight.head, "Access-Control-Allow-Origin: https://tools.example.com\r\n"));
    CHECK(contains(preflight.head, "Access-Control-Allow-Methods: GET, HEAD, PUT, DELETE\r\n"));
}

}  // namespace
}  // namespace numberhub::http::test
