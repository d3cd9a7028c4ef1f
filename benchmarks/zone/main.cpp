// Times a zone's own work, in process: the hub, its accessors and the writing of records. There is
// no socket and no disk, and the zone's clock is stepped by hand.

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <stdexcept>

#include "actors/manual_dispatcher.hpp"
#include "actors/system.hpp"
#include "zone/service.hpp"

namespace numberhub::zone {
namespace {

using namespace std::chrono_literals;
using Stopwatch = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

class NoDisk final : public storage::Journal, public storage::Committer {
    std::vector<std::string> zones() override { return {}; }
    void replay(std::string_view /*zone*/,
                const std::function<void(std::string_view)>& /*visit*/) override {}
    void commit(std::span<const storage::Append> /*rows*/) override {}
    void submit(std::vector<storage::Append> rows, Done done) override {
        done(std::move(rows), std::nullopt);
    }
};

class Nobody final : public Caller {
public:
    Nobody() : Caller(0) {}
    void on_late_reply(std::string /*id*/, Reply /*reply*/) override {}
    void on_event(const Event& /*event*/) override {}
    void on_watch_lost(std::string_view /*zone*/) override {}
};

struct Calls final : Batch {
    void on_answered() override {}
};

class Stage {
public:
    explicit Stage(numberpool::Layout layout) {
        batch_->caller = std::make_shared<Nobody>();
        service_.configure({.zones = {{"z", {numberpool::normalised(std::move(layout))}}}},
                           [](const auto& /*failure*/) {});
        clock_.run_until_idle();
    }

    /// Returns the time that the zone took.
    Seconds run(std::span<const Request> requests) {
        batch_->calls.resize(requests.size());
        for (std::size_t index = 0; index < requests.size(); ++index) {
            batch_->calls[index] = {requests[index]};
            batch_->calls[index].request.zone = "z";
        }
        const auto start = Stopwatch::now();
        thread_.run_now([this] { service_.submit(batch_); });
        clock_.run_until_idle();
        const auto time = Stopwatch::now() - start;
        for (const Call& call : batch_->calls) {
            if (const auto* refusal = std::get_if<Refusal>(&call.reply.outcome)) {
                throw std::runtime_error(refusal->message);
            }
        }
        return time;
    }

    template <typename Wanted>
    Wanted get(const Request& request) {
        run({&request, 1});
        return std::get<Wanted>(batch_->calls.front().reply.outcome);
    }

    /// Lets `time` pass on the zone's clock, and returns the longest that its thread was busy.
    Seconds longest_step_in(std::chrono::milliseconds time) {
        Seconds longest{0};
        for (; time > 0ms; --time) {
            clock_.advance(1ms);
            for (auto start = Stopwatch::now(); thread_.run_one(); start = Stopwatch::now()) {
                longest = std::max<Seconds>(longest, Stopwatch::now() - start);
            }
        }
        return longest;
    }

private:
    NoDisk disk_;
    actors::ManualClock clock_;
    actors::ManualDispatcher thread_{clock_};
    actors::System system_{thread_};
    Service service_{{system_, {&thread_}, {&thread_}, disk_, disk_}, {}};
    std::shared_ptr<Calls> batch_ = std::make_shared<Calls>();
};

std::vector<std::string> make_keys(std::size_t count) {
    std::vector<std::string> keys(count);
    for (std::size_t index = 0; index < count; ++index) {
        keys[index] = fmt::format("object-{:09}", index);
    }
    return keys;
}

std::vector<Item> items_of(std::span<const std::string> keys) {
    std::vector<Item> items;
    items.reserve(keys.size());
    for (const std::string& key : keys) {
        items.push_back({key});
    }
    return items;
}

/// Registers and unregisters 64 objects at a time, and returns the time for one object.
Seconds churn(bool in_bundles) {
    constexpr std::size_t depth = 64;
    constexpr int rounds = 20'000;
    Stage stage{{.cooldown = 0ms}};
    const auto keys = make_keys(depth);
    const auto items = items_of(keys);
    std::vector<Request> requests;
    for (const Op op : {Op::register_objects, Op::unregister}) {
        for (std::size_t index = 0; index < (in_bundles ? 1 : depth); ++index) {
            requests.push_back(in_bundles ? Request{.op = op, .objects = items}
                                          : Request{.op = op, .object = keys[index]});
        }
    }
    Seconds total{0};
    for (int round = 0; round < rounds; ++round) {
        total += stage.run(requests);
    }
    return total / (2 * depth * rounds);
}

/// The longest pause while the leases of `owners` expire with `count` objects, and those cool.
Seconds mass_expiry(std::size_t owners, std::size_t count) {
    Stage stage{{.max = static_cast<Number>(count),
                 .pools = {{.name = "generic", .selector = numberpool::Selector::random}}}};
    const auto keys = make_keys(count);
    const std::size_t share = count / owners;
    for (std::size_t owner = 0; owner < owners; ++owner) {
        const auto lease =
            stage.get<Leased>({.op = Op::lease, .owner = keys[owner], .ttl_ms = 1000}).lease;
        const auto items = items_of(std::span{keys}.subspan(owner * share, share));
        stage.get<Numbers>({.op = Op::register_objects, .objects = items, .lease = lease});
    }
    const Seconds longest = stage.longest_step_in(7s);
    if (stage.get<ZoneStatus>({.op = Op::zone}).pools.front().free != count) {
        throw std::runtime_error("the numbers did not all come back");
    }
    return longest;
}

template <typename Measure>
double median_of(const Measure& measure) {
    std::array<Seconds, 5> runs{};
    std::generate(runs.begin(), runs.end(), measure);
    std::sort(runs.begin(), runs.end());
    return runs[runs.size() / 2].count();
}

void report() {
    fmt::print("| work | median of 5 |\n|---|---|\n");
    fmt::print("| register or unregister, 128 requests a batch | {:.0f} ns |\n",
               1e9 * median_of([] { return churn(false); }));
    fmt::print("| the same in bundles of 64, for each object | {:.0f} ns |\n",
               1e9 * median_of([] { return churn(true); }));
    for (const std::size_t owners : {1, 1000}) {
        fmt::print("| longest pause as 60,000 numbers expire, leases: {} | {:.1f} ms |\n", owners,
                   1e3 * median_of([&] { return mass_expiry(owners, 60'000); }));
    }
}

}  // namespace
}  // namespace numberhub::zone

int main() {
    try {
        numberhub::zone::report();
    } catch (const std::exception& error) {
        std::fputs(error.what(), stderr);
        return 1;
    }
}
