#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "clients/cpp/src/block_sizer.hpp"
#include "clients/cpp/src/bridge.hpp"
#include "clients/cpp/src/engine.hpp"
#include "clients/cpp/src/holdings.hpp"

namespace numberhub::client::detail {

/// An allocator's background side, on the thread of the connection's traffic. It works in rounds:
/// read the game's orders, send what they call for, and wait for every reply. No request is ever
/// repeated. After any doubt, the next round compares the holdings with the server's instead.
/// So it does when a renewal has shown a new revision of the lease.
class Keeper : public std::enable_shared_from_this<Keeper> {
public:
    /// It lives until it has been ordered to close, or until the engine stops.
    static void start(Engine& engine, std::shared_ptr<Bridge> bridge);

    Keeper(Engine& engine, std::shared_ptr<Bridge> bridge);

private:
    struct Pool {
        BlockSizer sizer;
        /// After a refusal, or a block that came short.
        actors::TimePoint paused_until;
        std::optional<Error> last_error;
    };

    void start_round();
    void count_answer();
    void end_round();
    void read_orders();
    void close();

    void take_lease();
    void ask_for_lease(Takeover takeover);
    [[nodiscard]] bool is_comparison_due() const;
    void list_holdings(std::optional<std::uint64_t> cursor);
    void compare_holdings();
    void fetch_supply();
    void send_releases();
    /// And then the rest of the round.
    void send_binds();
    void bind_next_batch();
    [[nodiscard]] bool may_skip_cooldowns() const;
    void refill(std::size_t pool);
    void on_block(std::size_t pool, std::size_t count, Result<Numbers> reply);

    /// Part of this round. `then` gets the outcome, and the round ends after the last.
    template <class Request, class Then>
    void call(Request request, Then then);
    /// Wraps the `then` of a call of this round.
    template <class Reply, class Then>
    Link::Callback expect(Then then);
    /// The same, but for a failure, which goes to on_failure().
    template <class Request, class Then>
    void call_for_success(Request request, Then then);
    void on_failure(const Failure& failure);
    /// Tells the game of a failure, unless it is of the kind in `last`.
    void report(const Failure& failure, std::optional<Error>& last);
    void tell(News news);

    /// What the lease holds, as it comes in page by page.
    struct Listing {
        /// The latest before the first page was asked for.
        Term::Renewal renewal;
        /// Of the first page. Later pages show no less.
        Seq seq = 0;
        std::vector<Entry> entries;
    };

    const KnownStore& store_;
    Link& link_;
    Link& renewals_;
    std::shared_ptr<Bridge> bridge_;
    const AllocatorOptions& options_;
    Holdings holdings_;
    std::vector<Pool> pools_;
    /// The parts of a key that have been read so far.
    std::string key_;
    /// A RegisterAll, kept for the memory of its items.
    AnyRequest binds_;

    /// The latest lease, which may have ended.
    std::shared_ptr<Term> term_;
    /// The latest under which the game has been told Ready.
    std::shared_ptr<Term> ready_term_;
    /// In a restored store: the deadline of the lease that the old store granted.
    std::chrono::nanoseconds promised_until_{0};
    /// Of the latest reply under `term_`.
    Seq seq_ = 0;
    /// The game waits for Ready.
    bool is_awaited_ = true;
    bool is_closing_ = false;
    bool is_in_doubt_ = true;
    /// The link's count of connections when the holdings were last compared.
    std::uint64_t compared_on_ = 0;
    Listing listing_;
    /// A new revision alone calls for no comparison before this, so that work is done in between.
    actors::TimePoint revisions_wait_until_;
    actors::TimePoint supply_due_;
    bool knows_supply_ = false;

    actors::TimePoint round_start_;
    /// With one more while the round has requests left to send.
    std::size_t unanswered_ = 0;
    bool has_failed_ = false;
    bool has_refilled_ = false;
    bool has_compared_ = false;
    Milliseconds pause_{0};
    std::optional<Error> last_error_;
    /// Items in one request: even with the longest keys they fit into a message.
    std::size_t batch_ = 2'000;
};

}  // namespace numberhub::client::detail
