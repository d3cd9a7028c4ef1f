#include <doctest/doctest.h>

#include <algorithm>
#include <vector>

#include "tests/http/scarce_site.hpp"

namespace numberhub::http::test {
namespace {

using Visitors = std::vector<Visitor>;
/// Calls `begin_shortage` where allocations may start to fail.
using Script = std::function<Visitors(ScarceSite&, const std::function<void()>& begin_shortage)>;

const std::string first_zone = ScarceSite::zone_name("first");
const std::string second_zone = ScarceSite::zone_name("second");
const std::string socket_zone = ScarceSite::zone_name("socket");
const std::string rest_zone = ScarceSite::zone_name("rest");

std::string message(const std::string& id, const std::string& op, const std::string& zone,
                    const std::string& more = "") {
    return R"({"id":")" + id + R"(","op":")" + op + R"(","zone":")" + zone + '"' + more + "}";
}

Visitor upgraded(ScarceSite& site) {
    Visitor visitor = site.visit();
    site.converse(visitor, upgrade_request(), "\r\n\r\n");
    return visitor;
}

Visitor watcher_of(ScarceSite& site, const std::string& zone) {
    Visitor visitor = upgraded(site);
    site.converse(visitor, Frame{message("watching", "watch", zone)}.bytes(), "watching");
    return visitor;
}

/// What a visitor heard, less the frames that tell it that its watch is lost.
std::string before_lost_watch(const Visitor& visitor) {
    constexpr std::size_t frame_header = 4;
    const auto notice = visitor.heard.find(R"({"event":"watch_lost")");
    return visitor.heard.substr(0, notice == std::string::npos ? notice : notice - frame_header);
}

/// Nothing may be left of the visitors who have gone, and their places must be free.
void check_all_forgotten(ScarceSite& site) {
    site.serve_until([&] { return site.clients_remembered() == 0; });
    Visitors later;
    while (later.size() < ScarceSite::most_connections) {
        Visitor& visitor = later.emplace_back(site.visit());
        site.converse(visitor, request("GET /healthz"), "\r\n\r\n");
        CHECK(visitor.heard.starts_with("HTTP/1.1 200"));
    }
}

/// Runs the script once for each allocation that can fail. A visitor must hear just what it hears
/// when none fails, or the start of that and then the end of its connection.
void fail_each_allocation(bool is_lasting, const Script& script) {
    std::vector<std::string> expected;
    {
        ScarceSite site;
        for (const Visitor& visitor : script(site, [] {})) {
            INFO(visitor.heard);
            REQUIRE_FALSE(visitor.is_cut_off);
            REQUIRE_FALSE(contains(visitor.heard, R"("ok":false)"));
            expected.push_back(visitor.heard);
        }
    }
    std::ptrdiff_t all_cut_off = 0;
    for (int number = 0, has_struck = 1; has_struck != 0; ++number) {
        INFO("allocation ", number);
        ScarceSite site;
        Visitors visitors = script(site, [&] { site.fail_allocation(number, is_lasting); });
        has_struck = site.end_shortage() ? 1 : 0;
        for (std::size_t index = 0; index < visitors.size(); ++index) {
            INFO("visitor ", index);
            Visitor& visitor = visitors[index];
            site.converse(visitor, "", expected[index]);
            const std::string heard = before_lost_watch(visitor);
            REQUIRE(heard == expected[index].substr(
                                 0, visitor.is_cut_off ? heard.size() : std::string::npos));
        }
        const auto cut_off = std::ranges::count_if(visitors, &Visitor::is_cut_off);
        CHECK((is_lasting || cut_off <= 1));
        all_cut_off += cut_off;
        visitors.clear();
        check_all_forgotten(site);
    }
    CHECK(all_cut_off > 0);
}

/// To the visitors 0 and 1 of the first zone, and 2 of the second. Watchers share the frames of the
/// short event, and each writes the long one itself.
void send_events(ScarceSite& site, Visitors& visitors) {
    for (const std::size_t size : {20U, 250U}) {
        const std::string first(size, 'f');
        const std::string second(size, 's');
        site.register_object(first_zone, first);
        site.register_object(second_zone, second);
        site.converse(visitors[0], "", first);
        site.converse(visitors[1], "", first);
        site.converse(visitors[2], "", second);
    }
}

/// An array, a large message and a wait, and then a pipeline over REST.
void send_requests(ScarceSite& site, Visitor& socket, Visitor& rest) {
    const std::string key(200, 'k');
    const auto object = [&](char last) { return R"(,"object":")" + key + last + '"'; };
    const auto ask = [&](const std::string& text, std::string_view awaited) {
        site.converse(socket, Frame{text}.bytes(), awaited);
    };
    ask(message("made", "create_zone", socket_zone, R"(,"max":9)"), "made");
    ask("[" + repeated(message(key, "register", socket_zone, object('a')) + ",", 5) +
            message("array", "register", socket_zone, object('a')) + "]",
        "array");
    const std::string pool = R"(,"pool":"generic")";
    ask(message("suspended", "suspend", socket_zone, pool), "suspended");
    ask(message("waited", "register", socket_zone, object('b') + R"(,"wait_ms":60000)"), "");
    ask(message("resumed", "resume", socket_zone, pool), "resumed");
    site.converse(socket, "", "waited");

    const std::string path = " /v1/zones/" + rest_zone;
    const auto post = [&](const std::string& id, char last) {
        return request("POST" + path + "/register", R"({"id":")" + id + '"' + object(last) + "}");
    };
    site.converse(rest, request("PUT" + path, R"({"id":"made","max":9})"), "made");
    site.converse(rest, post(key, 'a') + request("GET /healthz") + post("pipeline", 'b'),
                  "pipeline");
}

Visitors three_watchers(ScarceSite& site) {
    site.create_zone(first_zone);
    site.create_zone(second_zone);
    Visitors visitors;
    for (const std::string& zone : {first_zone, first_zone, second_zone}) {
        visitors.push_back(watcher_of(site, zone));
    }
    return visitors;
}

TEST_CASE("a watcher that runs out of memory leaves no bytes to another, and skips no event") {
    fail_each_allocation(false, [](ScarceSite& site, const auto& begin_shortage) {
        Visitors visitors = three_watchers(site);
        begin_shortage();
        send_events(site, visitors);
        return visitors;
    });
}

TEST_CASE("a failed allocation anywhere in a connection's life ends it, and the others go on") {
    bool is_lasting = false;
    SUBCASE("one fails") {}
    SUBCASE("there is no memory to end it with") {
        is_lasting = true;
    }
    fail_each_allocation(is_lasting, [](ScarceSite& site, const auto& begin_shortage) {
        Visitors visitors = three_watchers(site);
        begin_shortage();
        visitors.push_back(upgraded(site));
        visitors.push_back(site.visit());
        send_events(site, visitors);
        send_requests(site, visitors[3], visitors[4]);
        return visitors;
    });
}

TEST_CASE("a connection whose successor runs out of memory is still served, or is closed") {
    const std::string hello = Frame{R"({"id":"greeted","op":"hello","session":"s"})"}.bytes();
    int number = 0;
    for (bool has_struck = true; has_struck; ++number) {
        INFO("allocation ", number);
        ScarceSite site;
        site.create_zone(first_zone);
        Visitor earlier = upgraded(site);
        site.converse(earlier, hello, "greeted");
        Visitor later = upgraded(site);
        site.fail_allocation(number, false);
        site.converse(later, hello, "greeted");
        has_struck = site.end_shortage();
        site.converse(earlier, Frame{message("served", "zone", first_zone)}.bytes(),
                      R"("served","ok":true)");
        CHECK((earlier.is_cut_off || later.is_cut_off));
    }
    CHECK(number > 1);
}

TEST_CASE("a backup that runs out of memory does not stand in the way of the next") {
    int number = 0;
    for (bool has_struck = true; has_struck; ++number) {
        INFO("allocation ", number);
        ScarceSite site;
        const auto back_up = [&site] {
            Visitor visitor = site.visit();
            site.converse(visitor, request("GET /v1/backup"), "\r\n0\r\n\r\n");
            return visitor.heard;
        };
        site.fail_allocation(number, false);
        back_up();
        has_struck = site.end_shortage();
        site.serve_until([&] { return site.clients_remembered() == 0; });
        CHECK(back_up().ends_with("rows\r\n0\r\n\r\n"));
    }
    CHECK(number > 1);
}

}  // namespace
}  // namespace numberhub::http::test
