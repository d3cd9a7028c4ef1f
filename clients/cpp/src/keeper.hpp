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
    void list_holdings(std::optional<std::uint64_t> cursor);
    void compare_holdings();
    void audit();
    void note_supply(const ZoneStatus& status);
    void send_releases();
    /// And then the rest of the round.
    void send_binds();
    void bind_next_batch();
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
    Seq seq_ = 0;
    /// The game waits for Ready.
    bool is_awaited_ = true;
    bool is_closing_ = false;
    bool is_in_doubt_ = true;
    /// The link's count of connections when the holdings were last compared.
    std::uint64_t compared_on_ = 0;
    std::vector<Entry> listed_;
    actors::TimePoint audit_due_;
    bool knows_supply_ = false;

    actors::TimePoint round_start_;
    /// With one more while the round has requests left to send.
    std::size_t unanswered_ = 0;
    bool has_failed_ = false;
    bool has_refilled_ = false;
    /// What the server counted for the lease at the end of this round, if it was asked.
    std::optional<std::uint64_t> counted_;
    Milliseconds pause_{0};
    std::optional<Error> last_error_;
    /// Items in one request: even with the longest keys they fit into a message.
    std::size_t batch_ = 2'000;
};

}  // namespace numberhub::client::detail
