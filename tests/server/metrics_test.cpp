#include "server/metrics.hpp"

#include <doctest/doctest.h>

#include "actors/manual_dispatcher.hpp"
#include "actors/system.hpp"

namespace numberhub::server {
namespace {

using namespace std::chrono_literals;

struct Scraped {
    std::string scrape() {
        std::string text;
        metrics.scrape({}, [&](std::string page) { text = std::move(page); });
        clock.run_for(1s);
        return text;
    }
    bool shows(const std::string& line) { return scrape().find(line) != std::string::npos; }

    http::Traffic traffic;
    std::vector<zone::ZoneStatus> zones;
    /// Without one, the database never answers.
    std::optional<zone::ClusterStatus> cluster;
    actors::ManualClock clock;
    actors::ManualDispatcher thread{clock};
    actors::System system{thread};
    Metrics metrics{{.traffic = [this](const auto& done) { done(traffic); },
                     .zones = [this](const auto& done) { done(zones); },
                     .cluster =
                         [this](const auto& done) {
                             if (cluster) {
                                 done(cluster);
                             }
                         },
                     .system = system,
                     .workers = thread}};
};

TEST_CASE_FIXTURE(Scraped, "metrics show requests, and commits in cumulative buckets") {
    traffic.operations = {{"register", {{"ok", 123'456'789'012}, {"stale", 2}}}};
    metrics.record_commit(200us);
    metrics.record_commit(2min);
    CHECK(shows("# TYPE numberhub_requests_total counter\n"));
    CHECK(shows("\nnumberhub_requests_total{op=\"register\",outcome=\"ok\"} 123456789012\n"));
    CHECK(shows("\nnumberhub_commit_duration_seconds_bucket{le=\"0.0001\"} 0\n"));
    CHECK(shows("\nnumberhub_commit_duration_seconds_bucket{le=\"0.00025\"} 1\n"));
    CHECK(shows("\nnumberhub_commit_duration_seconds_bucket{le=\"60\"} 1\n"));
    CHECK(shows("\nnumberhub_commit_duration_seconds_bucket{le=\"+Inf\"} 2\n"));
}

TEST_CASE_FIXTURE(Scraped, "a zone's series come and go with it") {
    zones = {
        {.name = "cave", .pools = {{.name = "bats", .cooling = 3}}, .sequences = {{"item", 1, 9}}}};
    CHECK(shows("\nnumberhub_pool_numbers{zone=\"cave\",pool=\"bats\",state=\"cooling\"} 3\n"));
    CHECK(shows("\nnumberhub_sequence_headroom{zone=\"cave\",sequence=\"item\"} 9\n"));
    zones = {{.name = "cave", .available = false}};
    CHECK(shows("\nnumberhub_zone_available{zone=\"cave\"} 0\n"));
    CHECK(!shows("numberhub_zone_seq{"));
    zones.clear();
    CHECK(!shows("cave"));
}

TEST_CASE_FIXTURE(Scraped, "metrics count the zones that have no owner") {
    cluster = {.ownerless_zones = {"cave", "isle"}};
    CHECK(shows("\nnumberhub_ownerless_zones 2\n"));
    cluster->ownerless_zones.clear();
    CHECK(shows("\nnumberhub_ownerless_zones 0\n"));
}

TEST_CASE_FIXTURE(Scraped, "a database that hangs costs a scrape only its own series") {
    CHECK(!shows("ownerless"));
    CHECK(shows("\nnumberhub_actors "));
}

}  // namespace
}  // namespace numberhub::server
