#pragma once

#include <doctest/doctest.h>

#include <chrono>
#include <map>
#include <memory>
#include <random>
#include <string>
#include <vector>

#include "tests/scratch_folder.hpp"
#include "tests/zone/client.hpp"
#include "tests/zone/node.hpp"

namespace numberhub::zone::test {

using namespace std::chrono_literals;
using numberpool::Milliseconds;
using numberpool::Selector;

/// Commits to a real journal, at the moment and with the luck that a test chooses.
class Disk final : public storage::Committer {
public:
    enum class Fate : std::uint8_t { stored, lost, stored_but_failed };

    explicit Disk(const std::string& folder);

    void submit(std::vector<storage::Append> added, Done done) override;
    /// Commits wait until release().
    void hold() { is_held_ = true; }
    void release();
    [[nodiscard]] storage::Journal& journal() { return *journal_; }

    Fate fate = Fate::stored;
    std::size_t commits = 0;
    std::size_t rows = 0;
    std::size_t snapshots = 0;

private:
    std::unique_ptr<storage::Journal> journal_;
    bool is_held_ = false;
    std::vector<std::pair<std::vector<storage::Append>, Done>> held_;
};

/// A service on two simulated threads, with a hand-stepped clock. A request that names no zone goes
/// to the zone "z".
class Rig {
public:
    explicit Rig(const ZoneLayout& layout, Options options = {});
    Rig(const Rig&) = delete;
    Rig& operator=(const Rig&) = delete;
    ~Rig();

    /// Runs nothing but the hand-over.
    std::shared_ptr<Sent> submit(const std::vector<Request>& requests,
                                 const std::shared_ptr<Client>& from);
    /// Runs until nothing is left to do.
    std::shared_ptr<Sent> send(const std::vector<Request>& requests);
    Reply ask(const Request& request, const std::shared_ptr<Client>& from = nullptr);

    /// The outcome of a request that must succeed.
    template <typename Wanted = Done>
    Wanted get(const Request& request) {
        return outcome_of<Wanted>(ask(request));
    }

    template <typename Wanted>
    static Wanted outcome_of(const Reply& reply) {
        const auto* refusal = std::get_if<Refusal>(&reply.outcome);
        INFO((refusal != nullptr ? refusal->message : std::string{"not a refusal"}));
        REQUIRE(std::holds_alternative<Wanted>(reply.outcome));
        return std::get<Wanted>(reply.outcome);
    }

    Error error(const Request& request) { return get<Refusal>(request).error; }
    Number draw(std::string_view object, std::string_view pool = {});
    std::uint64_t lease(std::string_view owner, Milliseconds ttl);
    State state_of(Number number);
    PoolStatus pool(std::string_view name);
    Seq seq() { return get<ZoneStatus>({.op = Op::zone}).seq; }

    /// Returns the cause of a refusal.
    std::optional<std::string> configure(const std::map<std::string, ZoneLayout>& zones) {
        return node_->configure(zones);
    }
    void disconnect(const std::shared_ptr<Client>& gone);
    void settle() { clock.run_until_idle(); }
    void wait(Milliseconds time) { clock.run_for(time); }
    /// Stops with no further write, and starts again after `downtime`.
    void crash(Milliseconds downtime = 0ms);
    /// Stops as SIGTERM would, and starts again.
    void restart();

    [[nodiscard]] Disk& disk() { return *disk_; }
    [[nodiscard]] actors::System& system() { return node_->system; }
    [[nodiscard]] Service& service() { return node_->service; }

    actors::ManualClock clock;
    /// How far the wall clock is ahead of `clock`.
    Milliseconds wall_offset = std::chrono::years{50};
    std::shared_ptr<Client> client = std::make_shared<Client>(0);

private:
    void start();
    void stop();

    ScratchFolder folder_;
    std::mt19937_64 random_;
    Options options_;
    std::unique_ptr<Disk> disk_;
    std::unique_ptr<Node> node_;
};

/// Sorts and normalises, as the reader of layouts does.
[[nodiscard]] ZoneLayout layout_of(const numberpool::Layout& numbers,
                                   std::vector<GroupLayout> groups = {},
                                   std::vector<SequenceLayout> sequences = {});

/// The table of a pool with one range.
[[nodiscard]] Setting pool_table(std::int64_t first, std::int64_t last,
                                 const std::string& selector = "lowest");

}  // namespace numberhub::zone::test
