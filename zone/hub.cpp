#include "zone/hub.hpp"

#include <algorithm>
#include <utility>

#include "actors/actor.hpp"
#include "actors/system.hpp"
#include "zone/operations.hpp"
#include "zone/timekeeper.hpp"

namespace numberhub::zone {
namespace {

using namespace std::chrono_literals;

/// Far more than all connections can have in flight, so that no pipeline is refused midway.
constexpr std::size_t hub_mailbox = std::size_t{1} << 24U;

constexpr std::size_t listed_per_item = 10;

constexpr auto first_retry = 50ms;
constexpr unsigned max_retry_doublings = 5;

bool may_add_supply(Op op) {
    return op != Op::register_objects && op != Op::reserve;
}

class Hub final : public actors::Actor<HubMail> {
public:
    Hub(Host& host, std::shared_ptr<Seat> seat)
        : host_(host), seat_(std::move(seat)), ledger_(*seat_->ledger) {}

private:
    void pre_start() override {
        seat_->is_vacant = false;
        if (seat_->storage_failures <= 1) {
            load();
        } else {
            retry_later();
        }
    }

    void post_stop() override {
        ledger_.discard_draft();
        ledger_.on_commit_ended = nullptr;
    }

    [[nodiscard]] actors::Supervision supervision() const override {
        return actors::Supervision::always(actors::Directive::escalate);
    }

    void receive(HubMail& mail) override {
        std::visit([this](auto& message) { handle(message); }, mail);
    }

    void load() {
        if (host_.is_closed) {
            return self().activate();
        }
        self().deactivate();
        // A commit of the last instance may be under way, and the journal must be read after it.
        const auto ask = [this] {
            host_.loaders.tell(Load{seat_->name, actors::Reply<Loaded>{reply_to_load()}});
        };
        ledger_.after_commit(
            [countdown = count_down_to([executor = executor(), ask] { executor.post(ask); })] {});
    }

    actors::Function<void(actors::Answer<Loaded>)> reply_to_load() {
        return [this, executor = executor()](actors::Answer<Loaded> answer) {
            executor.post([this, loaded = std::move(answer.value)]() mutable {
                self().activate();
                if (auto* replayed = loaded ? std::get_if<Replayed>(&*loaded) : nullptr) {
                    return open(std::move(*replayed));
                }
                fail_storage(loaded ? std::get<std::string>(*loaded) : "no loader answered");
                system().events().log(actors::LogLevel::error, self().path(), *storage_failure_);
                retry_later();
            });
        };
    }

    void retry_later() {
        const auto doublings = std::min(seat_->storage_failures - 1, max_retry_doublings);
        retry_ = executor().after(first_retry * (1U << doublings), [this] { load(); });
    }

    void open(Replayed replayed) {
        storage_failure_.reset();
        ledger_.draft().reset(replayed.change_bytes, replayed.snapshot_bytes);
        ledger_.watches().catch_up(std::move(replayed.history));
        if (!replayed.state.exists()) {
            ledger_.watches().end(nullptr, replayed.state.seq);
        }
        ledger_.on_commit_ended = [this](const auto& failure) { on_commit_ended(failure); };
        zone_.emplace(seat_->name, host_.environment, ledger_.draft(), std::move(replayed.state),
                      self());
        timekeeper_.emplace(
            *zone_, dispatcher().clock(), executor(),
            Timekeeper::Hooks{[this] { take_turn([] {}); },
                              [this] { self().offer(ExpireLeases{}); }, host_.after_every_thread});
        take_turn([this] {
            // Only a write that works shows that the trouble is over.
            if (seat_->storage_failures > 0) {
                ledger_.draft().note_time(zone_->state);
            }
        });
    }

    void on_commit_ended(const std::optional<std::string>& failure) {
        if (failure) {
            fail_storage(*failure);
        } else if (std::exchange(seat_->storage_failures, 0) > 0) {
            --*host_.troubled_zones;
            system().events().log(actors::LogLevel::info, self().path(), "the journal works again");
        }
        if (failure || !seat_->exists || ledger_.draft().is_taking_snapshot()) {
            executor().post([this] { take_turn([] {}); });
        }
    }

    void fail_storage(std::string cause) {
        storage_failure_ = std::move(cause);
        if (seat_->storage_failures++ == 0) {
            ++*host_.troubled_zones;
        }
    }

    /// Does `work` at one moment of the zone's clock, and commits what that changes.
    template <typename Work>
    void take_turn(const Work& work) {
        if (storage_failure_) {
            throw storage::StorageError(*storage_failure_);
        }
        timekeeper_->begin_turn();
        serve_waiters();
        if (!zone_->waiters.empty()) {
            zone_->waiters.time_out(zone_->state.now, attempt_);
        }
        work();
        timekeeper_->end_turn();
        for (actors::Task& reply : zone_->waiters.take_replies()) {
            ledger_.after_commit(std::move(reply));
        }
        if (!host_.is_closed) {
            ledger_.draft().continue_snapshot(zone_->state);
        }
        host_.commits.add(seat_->ledger);
        update_seat();
    }

    void update_seat() {
        const bool exists = zone_->state.exists();
        if (std::exchange(seat_->exists, exists) != exists) {
            exists ? ++*host_.environment.zone_count : --*host_.environment.zone_count;
        }
        seat_->has_waiters = !zone_->waiters.empty();
        seat_->is_vacant = !exists;
        if (!exists) {
            host_.offer_retirement(seat_->name);
        }
    }

    void serve_waiters() {
        if (!zone_->waiters.empty()) {
            zone_->waiters.serve(attempt_);
        }
    }

    [[nodiscard]] Refusal not_loaded() const {
        return refuse(Error::unavailable, "zone '{}' cannot use its journal{}{}", seat_->name,
                      storage_failure_ ? ": " : "", storage_failure_.value_or(""));
    }

    void handle(Job& job) {
        if (!zone_) {
            return job.refuse_all(not_loaded());
        }
        take_turn([&] {
            for (Call& call : job.calls()) {
                if (!call.answered) {
                    answer(call.reply, [&] { return outcome_of(call.request, job); });
                    if (may_add_supply(call.request.op)) {
                        serve_waiters();
                    }
                }
            }
            ledger_.after_commit([done = std::move(job)]() mutable { done.deliver(); });
        });
    }

    void handle(Question& question) {
        if (!zone_) {
            return question.reply.send({not_loaded()});
        }
        take_turn([&] {
            Reply reply = attempt_(*question.request);
            serve_waiters();
            if (!question.waits_for_disk) {
                return question.reply.send(std::move(reply));
            }
            ledger_.after_commit([to = std::move(question.reply),
                                  late = std::move(reply)]() mutable { to.send(std::move(late)); });
        });
    }

    void handle(CallerGone& gone) {
        ledger_.watches().end(gone.caller.get(), 0);
        if (zone_) {
            take_turn([&] { zone_->waiters.end_for_caller(*gone.caller); });
        }
    }

    void handle(WindDown& step) {
        if (zone_) {
            take_turn([&] {
                zone_->waiters.end_all(server_stopping());
                if (host_.is_closed) {
                    timekeeper_->stop();
                }
            });
        }
        ledger_.after_commit([countdown = std::move(step.countdown)] {});
    }

    void handle(ExpireLeases& /*expire*/) {
        if (zone_) {
            take_turn([this] {
                timekeeper_->expire_leases();
                serve_waiters();
            });
        }
    }

    template <typename Producer>
    void answer(Reply& reply, const Producer& produce) {
        reply.outcome = produce();
        if (std::holds_alternative<Refusal>(reply.outcome)) {
            reply.seq.reset();
            return;
        }
        reply.seq = zone_->state.seq;
        if (auto* status = std::get_if<ZoneStatus>(&reply.outcome)) {
            status->watchers = ledger_.watches().size();
        }
    }

    Outcome outcome_of(const Request& request, const Job& job) {
        if (job.caller()->is_superseded()) {
            return session_superseded();
        }
        if (request.op == Op::cancel) {
            return Cancelled{zone_->waiters.cancel(*job.caller(), request.request)};
        }
        if ((request.op == Op::watch || request.op == Op::unwatch) && zone_->state.exists()) {
            return watch_or_unwatch(request, job);
        }
        if (request.op == Op::zone) {
            return status_unless_too_many(request, job);
        }
        Outcome outcome =
            request.wait_ms > 0U ? apply_or_wait(request, job) : apply(*zone_, request);
        if (!zone_->state.exists()) {
            ledger_.watches().end(nullptr, zone_->state.seq);
        }
        return outcome;
    }

    /// Only the zone knows how large its status is, so the transport cannot bound an array of them.
    Outcome status_unless_too_many(const Request& request, const Job& job) {
        if (job.listed() > host_.environment.limits.items * listed_per_item) {
            return refuse(Error::too_large,
                          "the replies to 'zone' in this array are too large already: send the "
                          "rest in another message");
        }
        Outcome outcome = apply(*zone_, request);
        if (const auto* status = std::get_if<ZoneStatus>(&outcome)) {
            job.listed() += status->pools.size() + status->sequences.size() + status->leases.size();
            for (const GroupStatus& group : status->groups) {
                job.listed() += group.pools.size();
            }
        }
        return outcome;
    }

    Outcome apply_or_wait(const Request& request, const Job& job) {
        Outcome outcome = apply(*zone_, request);
        if (!Waiters::calls_for_waiting(outcome) || job.caller()->is_gone()) {
            return outcome;
        }
        if (host_.environment.is_draining) {
            return server_stopping();
        }
        if (const auto most = host_.environment.limits.waiters; zone_->waiters.size() >= most) {
            return refuse(Error::overloaded, "zone '{}' is at its limit of {} waiting requests",
                          seat_->name, most);
        }
        Pools& pools = zone_->pools;
        zone_->waiters.add(
            request, job.caller(), job.home(), zone_->state.now + Milliseconds{*request.wait_ms},
            pools.park(request.pool.empty() ? pools.generic() : *pools.find(request.pool)));
        return Waiting{};
    }

    Outcome watch_or_unwatch(const Request& request, const Job& job) {
        Watches& watches = ledger_.watches();
        const Seq seq = zone_->state.seq;
        const Seq after = request.after.value_or(seq);
        const bool starts = request.op == Op::watch && !job.caller()->is_gone();
        if (starts && after > seq) {
            return refuse(Error::bad_request, "'after' is {}, but zone '{}' is only at seq {}",
                          after, seat_->name, seq);
        }
        if (const Seq floor = watches.history().floor(); starts && after < floor) {
            return refuse(Error::too_old, "'after' is {}, but the history kept starts after seq {}",
                          after, floor);
        }
        if (const auto most = host_.environment.limits.watchers;
            starts && watches.size() >= most && !watches.has(*job.caller())) {
            return refuse(Error::overloaded, "zone '{}' is at its limit of {} watchers",
                          seat_->name, most);
        }
        watches.end(job.caller().get(), starts ? after : seq);
        if (starts) {
            ledger_.after_commit(
                watches.start(host_.watchers, seat_->name, job.caller(), job.home(), after));
        }
        return Done{};
    }

    Host& host_;
    std::shared_ptr<Seat> seat_;
    Ledger& ledger_;
    /// Absent until the journal has been read.
    std::optional<Zone> zone_;
    std::optional<Timekeeper> timekeeper_;
    std::optional<std::string> storage_failure_;
    actors::Timer retry_;

    const Waiters::Attempt attempt_ = [this](const Request& request) {
        Reply reply;
        answer(reply, [&] { return apply(*zone_, request); });
        return reply;
    };
};

}  // namespace

actors::Ref<HubMail> spawn_hub(const actors::ActorRef& parent, actors::Dispatcher& thread,
                               Host& host, const std::shared_ptr<Seat>& seat) {
    return actors::spawn(parent, seat->name,
                         [&host, seat] { return std::make_unique<Hub>(host, seat); },
                         {.dispatcher = &thread, .mailbox_capacity = hub_mailbox});
}

}  // namespace numberhub::zone
