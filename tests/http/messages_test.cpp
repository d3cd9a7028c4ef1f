#include <doctest/doctest.h>

#include <random>
#include <vector>

#include "tests/http/site.hpp"

namespace numberhub::http::test {
namespace {

using namespace std::string_literals;

std::string registering(const std::string& fields) {
    return R"({"op":"register","zone":"z",)" + fields + "}";
}

std::string list_of(std::size_t count, const std::string& member) {
    std::string list = "[" + member;
    for (std::size_t index = 1; index < count; ++index) {
        list += "," + member;
    }
    return list + "]";
}

TEST_CASE("input is taken as people and their engines write it") {
    Site site;
    Client client = site.websocket();
    CHECK(
        client.ask("\xEF\xBB\xBF\r\n" + registering(R"("id":7.0,"object":12.0,"number":1.2e1)")) ==
        R"({"id":7,"ok":true,"seq":2,"number":12,"pool":"generic"})");
    CHECK(client.ask(registering(R"("id":"7","object":"12","pool":null,"tag":null)")) ==
          R"({"id":"7","ok":true,"seq":3,"number":12,"pool":"generic","existing":true})");
    CHECK(at(client.ask(registering(R"("objects":[5,{"object":"b","number":1}])")), "/numbers") ==
          "[2,1]");
    client.ask(registering(R"("object":"\u0000\ud83d\ude00\\","number":9)"));
    CHECK(text_at(client.ask(R"({"number":9,"zone":"z","op":"lookup"})"), "/object") == "\0😀\\"s);
    CHECK(outcome(client.ask(registering(R"("object":")" + std::string(256, 'k') + "\""))) == "ok");
    CHECK(outcome(client.ask(R"({"max":9.0,"zone":"y","op":"create_zone"})")) == "ok");
    CHECK(client.ask(R"({"id":"","op":"hello"})") == R"({"id":"","ok":true,"version":"1.2.3"})");
}

TEST_CASE("a bad request names its fault, changes nothing, and leaves the connection open") {
    Site site;
    Client client = site.websocket();
    for (const auto& [message, cause] : std::vector<std::pair<std::string, std::string>>{
             {"", "not valid JSON"},
             {"{\"op\":", "not valid JSON"},
             {registering(R"("object":"a")") + "x", "not valid JSON"},
             {registering(R"("object":"a")") + "\0x"s, "not valid JSON"},
             {"12", "JSON object"},
             {"{}", "'op'"},
             {R"({"op":"configure","zone":"z"})", "unknown op 'configure'"},
             {R"({"op":"register","object":"a"})", "'zone'"},
             {R"({"op":"watch"})", "'zone'"},
             {R"({"op":"cancel"})", "'request'"},
             {R"({"op":"create_zone","zone":"y","max":9,"max":9})", "'max' is repeated"},
             {R"({"op":"create_zone","zone":"y","maximum":9})", "maximum"},
             {R"({"colour":{"a":[1]},"op":"zone","zone":"z"})", "unknown field 'colour'"},
             {registering(R"("object":"a","ttl_ms":5)"), "unknown field 'ttl_ms'"},
             {registering(R"("object":"a","object":"b")"), "'object' is repeated"},
             {registering(R"("object":"")"), "'object' must be 1 to 256"},
             {registering(R"("object":")" + std::string(257, 'k') + "\""), "1 to 256"},
             {registering(R"("object":"\udc00")"), "UTF-8"},
             {registering(R"("object":1.5)"), "'object'"},
             {registering(R"("object":["a"])"), "'object'"},
             {registering(R"("object":"a","number":"5")"), "'number'"},
             {registering(R"("object":"a","number":9007199254740992)"), "'number'"},
             {registering(R"("object":"a","number":1e300)"), "'number'"},
             {registering(R"("object":"a","wait_ms":-1)"), "'wait_ms'"},
             {registering(R"("object":"a","id":true)"), "'id'"},
             {registering(R"("objects":"a")"), "'objects'"},
             {registering(R"("objects":["a",null])"), "member 2 of 'objects'"},
             {registering(R"("objects":[{"object":"a","tag":"t"}])"), "'tag'"},
             {registering(R"("objects":["a","a"])"), "twice"}}) {
        const std::string reply = client.ask(message);
        INFO(message, " -> ", reply);
        CHECK(outcome(reply) == "bad_request");
        CHECK(contains(text_at(reply, "/message"), cause));
    }
    CHECK(at(client.ask(R"({"op":"nothing","id":4})"), "/id") == "4");
    CHECK(at(client.ask(R"({"op":"zone","zone":"z"})"), "/seq") == "1");
}

TEST_CASE("each request of an array stands or falls alone, in one array of replies") {
    Site site;
    Client client = site.websocket();
    const std::string replies = client.ask(
        "[" + registering(R"("id":1,"object":"a")") + R"(,5,{"op":"hello"},)" +
        registering(R"("object":"b","wait_ms":5)") + "," + registering(R"("object":"c")") + "]");
    CHECK(at(replies, "/0") == R"({"id":1,"ok":true,"seq":2,"number":1,"pool":"generic"})");
    CHECK(outcome(at(replies, "/1")) == "bad_request");
    CHECK(text_at(replies, "/2/version") == "1.2.3");
    CHECK(outcome(at(replies, "/3")) == "bad_request");
    CHECK(at(replies, "/4/number") == "2");
    CHECK(client.ask("[]") == "[]");
    CHECK(outcome(client.ask("[" + registering(R"("object":"d")") + ",")) == "bad_request");
    CHECK(at(client.ask(R"([{"op":"zone","zone":"z"}])"), "/0/seq") == "3");
}

TEST_CASE("each size limit admits its value, and refuses the next as too_large") {
    Site site({.limits = {.message_bytes = 100'000, .items = 100, .nesting = 5}});
    Client client = site.websocket();
    const std::string hello = R"({"op":"hello"})";
    const auto releasing = [](std::size_t count) {
        return R"({"op":"unregister","zone":"z","objects":)" + list_of(count, "1") + "}";
    };
    CHECK(outcome(client.ask(hello + std::string(100'000 - hello.size(), ' '))) == "ok");
    CHECK(outcome(client.ask(hello + std::string(100'001 - hello.size(), ' '))) == "too_large");
    CHECK(outcome(client.ask(releasing(100))) == "ok");
    CHECK(outcome(client.ask(releasing(101))) == "too_large");
    CHECK(at(client.ask(list_of(100, hello)), "/99/ok") == "true");
    CHECK(outcome(client.ask(list_of(101, registering(R"("object":"a")")))) == "too_large");
    CHECK(outcome(client.ask(R"({"x":[[[[ ]]]]})")) == "bad_request");
    CHECK(outcome(client.ask(R"({"x":[[[[[ ]]]]]})")) == "too_large");
    CHECK(outcome(client.ask(std::string(100'000, '['))) == "too_large");
    CHECK(outcome(client.ask(list_of(100, R"({"op":"list","zone":"z"})"))) == "too_large");

    const std::string third(40'000, ' ');
    client.send(Frame{third, Frame::text, false}.bytes() +
                Frame{third, Frame::continuation, false}.bytes() +
                Frame{third, Frame::continuation, false}.bytes() +
                Frame{hello, Frame::continuation}.bytes());
    CHECK(outcome(client.hear()) == "too_large");
    CHECK(at(client.ask(R"({"op":"zone","zone":"z"})"), "/seq") == "1");
}

TEST_CASE("messages survive any split into fragments and packets, with pings in between") {
    Site site;
    Client client = site.websocket();
    std::mt19937 random(1);
    constexpr int messages = 300;
    std::string bytes;
    int pings = 0;
    for (int id = 0; id < messages; ++id) {
        std::string rest = std::string(random() % 3 == 0 ? random() % 5000 : 0, ' ') +
                           registering(R"("object":"é)" + std::to_string(id) + "\"");
        for (unsigned opcode = id % 2 == 0 ? Frame::text : Frame::binary; !rest.empty();
             opcode = Frame::continuation) {
            const std::string piece = rest.substr(0, random() % (2 * rest.size()));
            rest.erase(0, piece.size());
            bytes += Frame{piece, opcode, rest.empty()}.bytes();
            if (random() % 3 == 0) {
                bytes += Frame{std::to_string(pings++), Frame::ping}.bytes();
            }
        }
    }
    for (std::size_t sent = 0, size = 0; sent < bytes.size(); sent += size) {
        size = 1 + random() % (random() % 8 == 0 ? 3000 : 10);
        client.send(std::string_view(bytes).substr(sent, size));
        (void)site.traffic();  // Lets the server read each packet alone.
    }
    for (int replies = 0, pongs = 0; replies < messages || pongs < pings;) {
        if (const Frame frame = client.frame(); frame.opcode == Frame::pong) {
            REQUIRE(frame.payload == std::to_string(pongs++));
        } else {
            REQUIRE(at(frame.payload, "/number") == std::to_string(++replies));
        }
    }
}

TEST_CASE("a frame that breaks the protocol closes the connection with its code") {
    Site site;
    for (const auto& [bytes, code] : std::vector<std::pair<std::string, unsigned>>{
             {"\x81\x02{}", 1002},
             {Frame{"{}", 0x3}.bytes(), 1002},
             {Frame{"{}", Frame::continuation}.bytes(), 1002},
             {Frame{std::string(200, 'x'), Frame::ping}.bytes(), 1002},
             {Frame{"\"\xFF\""}.bytes(), 1007}}) {
        Client client = site.websocket();
        client.send(bytes);
        CHECK(client.frame().close_code() == code);
        CHECK(client.is_ended());
    }
    CHECK(eventually([&] { return site.traffic().websocket_connections == 0; }));
}

TEST_CASE("an upgrade waits for earlier replies, and a close for the replies before it") {
    Site site;
    Client client = site.connect();
    client.send(request("POST /v1/zones/z/register", R"({"object":"a"})") + upgrade_request() +
                Frame{registering(R"("object":"b")")}.bytes() +
                Frame{"\x03\xE8", Frame::close}.bytes());
    CHECK(at(client.response().body, "/number") == "1");
    CHECK(contains(client.response().head, "Sec-WebSocket-Accept: s3pPLMBiTxaQ9kYGzzhZRbK+xOo="));
    CHECK(at(client.hear(), "/number") == "2");
    CHECK(client.frame().close_code() == 1000);
    CHECK(client.is_ended());

    Client keyless = site.connect();
    CHECK(keyless.call("GET /v1/ws", {}, "Connection: Upgrade\r\nUpgrade: websocket\r\n").status ==
          400);
    CHECK(keyless.is_ended());
}

}  // namespace
}  // namespace numberhub::http::test
