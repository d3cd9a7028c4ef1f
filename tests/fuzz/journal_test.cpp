#include <doctest/doctest.h>

#include <functional>
#include <map>

#include "tests/fuzz/rows.hpp"

namespace numberhub::fuzz {
namespace {

using namespace std::chrono_literals;
using namespace zone;
using Write = std::function<void(RecordWriter&)>;

const ZoneLayout plain{.numbers = numberpool::normalised({})};

std::string row_with(const Write& write) {
    std::string row;
    RecordWriter writer{row};
    writer.row_start({});
    writer.layout(plain, 1);
    writer.lease_set({Holder{1}, 7, "shard", 500ms});
    write(writer);
    return row;
}

TEST_CASE("rows that no zone could have written are damage, though their checksums hold") {
    const auto lease = [](LeaseRecord record) { return [=](auto& row) { row.lease_set(record); }; };
    const auto layout = [](ZoneLayout given) { return [=](auto& row) { row.layout(given, 1); }; };
    const std::map<std::string, Write> faults{
        {"a clock near its end", [](auto& row) { row.clock(Instant::max()); }},
        {"a clock before its start", [](auto& row) { row.clock(Instant{-1s}); }},
        {"an endless outage", [](auto& row) { row.row_start({.downtime = Milliseconds::max()}); }},
        {"an endless cooldown", [](auto& row) { row.cooling({1, Instant::max()}); }},
        {"an endless age",
         [](auto& row) { row.held({.number = 1, .stamp = Milliseconds::max()}); }},
        {"an endless lease", lease({Holder{2}, 8, "other", Milliseconds::max()})},
        {"a shared token", lease({Holder{2}, 7, "other", 500ms})},
        {"a shared owner", lease({Holder{2}, 8, "shard", 500ms})},
        {"a lease without holder", lease({Holder::nobody, 8, "other", 500ms})},
        {"a holder without lease", [](auto& row) { row.held({.number = 1, .holder = Holder{2}}); }},
        {"an unknown pool suspended", [](auto& row) { row.suspended("none", true); }},
        {"a layout without generic", layout({})},
        {"an unknown member", layout({plain.numbers, {{"group", {"none"}}}})},
        {"a sequence without value", layout({plain.numbers, {}, {{"item"}}})},
    };
    CHECK(replay_rows({row_with(lease({Holder{2}, 8, "other", 500ms}))}).leases.size() == 2);
    for (const auto& fault : faults) {
        CAPTURE(fault.first);
        CHECK_THROWS_AS((void)replay_rows({row_with(fault.second)}), storage::DamageError);
    }
}

TEST_CASE("the terms of a change that a row leaves open do not reach into the next row") {
    const auto state = replay_rows({row_with([](auto& row) { row.terms({.tag = "left open"}); }),
                                    row_with([](auto& row) { row.step(Step::taken, 1, "tank"); })});
    CHECK(state.numbers->find(1)->tag.empty());
}

}  // namespace
}  // namespace numberhub::fuzz
