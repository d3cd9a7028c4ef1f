// NUMBERHUB_FIRST_SEED and NUMBERHUB_SEEDS choose the runs. A failure names its seed.
// NUMBERHUB_TRACE=1 prints every request, reply and fault.

#include "tests/simulation/simulation.hpp"

#include <doctest/doctest.h>

#include <cstdlib>

#include "tests/simulation/trace.hpp"

namespace numberhub::simulation {
namespace {

constexpr std::uint64_t default_seeds = 300;

/// Beside a success of every operation, the runs must reach these.
constexpr std::array must_reach{
    // Faults.
    "crash", "clean stop", "stall", "killed actor", "failed commit", "failed read",
    "step of the wall clock", "a deadline passed", "calm with clean restarts", "calm with crashes",
    // Refusals.
    "exhausted", "number_taken", "already_registered", "not_owner", "stale", "owner_busy", "quota",
    "in_use", "suspended", "cancelled", "lease_expired", "too_old", "unknown_zone", "unknown_pool",
    // Situations.
    "bind", "event", "a waiter got its number", "a guarded sweep skipped a newer holding",
    "sweep of all zones", "a revision showed a new number",
    "a revision showed that a number was lost", "a reclaim or a bind got its number",
    "reload applied", "reload failed", "restore", "restore of the same backup again",
    "a process met a restored store", "a reclaim had to wait after a restore",
    "a resume had to wait after a restore", "all pools were resumed after a restore",
    // Promises that were ended early on request.
    "excuse: a forced or unguarded release", "excuse: another process repeated the register",
    "excuse: a takeover kept it", "excuse: the same owner claimed it",
    "excuse: a successor handed it on", "excuse: its holder handed it over",
    "excuse: an exact claim skipped the cooldown"};

void check_reach(Tally& tally, std::uint64_t least) {
    std::vector<std::string_view> names{must_reach.begin(), must_reach.end()};
    for (std::uint8_t op = 0; zone::Op{op} != zone::Op::configure; ++op) {
        names.push_back(name_of(zone::Op{op}));
    }
    for (const std::string_view name : names) {
        CHECK_MESSAGE(tally[name] >= least, "the runs seldom reach: ", std::string{name});
    }
}

std::uint64_t setting(const char* name, std::uint64_t otherwise) {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): there is one thread.
    const char* text = std::getenv(name);
    return text != nullptr ? std::stoull(text) : otherwise;
}

std::size_t digest_of(std::uint64_t seed) {
    Simulation simulation{seed};
    CHECK(simulation.run().value_or("") == "");
    return simulation.digest();
}

TEST_CASE("no request, crash, stall, lost reply or failed write breaks a promise") {
    const auto first = setting("NUMBERHUB_FIRST_SEED", 1);
    const auto seeds = setting("NUMBERHUB_SEEDS", default_seeds);
    Tally tally;
    for (auto seed = first; seed < first + seeds; ++seed) {
        CAPTURE(seed);
        Simulation simulation{seed, setting("NUMBERHUB_TRACE", 0) != 0};
        std::optional<std::string> broken_promise;
        REQUIRE_NOTHROW(broken_promise = simulation.run());
        REQUIRE_MESSAGE(!broken_promise, "broken promise: ", broken_promise.value_or(""));
        for (const auto& [what, count] : simulation.tally()) {
            tally[what] += count;
        }
    }
    if (seeds >= default_seeds) {
        check_reach(tally, seeds / 20);
    }
}

TEST_CASE("a seed decides every stored byte") {
    for (std::uint64_t seed = 1; seed <= 5; ++seed) {
        CHECK(digest_of(seed) == digest_of(seed));
    }
    CHECK(digest_of(7) != digest_of(8));
}

}  // namespace
}  // namespace numberhub::simulation
