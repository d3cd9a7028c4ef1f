#include "zone/hub.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "actors/actor.hpp"
#include "actors/system.hpp"
#include "zone/calls.hpp"
#include "zone/operations.hpp"
#include "zone/prefetch.hpp"
#include "zone/timekeeper.hpp"

namespace numberhub::zone {
namespace {

using namespace std::chrono_literals;

/// Far more than all connections can have in flight, so that no pipeline is refused midway.
constexpr std::size_t hub_mailbox = std::size_t{1} << 24U;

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
        if (seat_->storage_failures <= 1) {
            load();
        } else {
            self().activate();
            retry_later();
        }
    }

    void post_stop() override {
        ledger_.discard_draft();
        ledger_.on_commit_ended = nullptr;
        seat_->look_again = nullptr;
        seat_->is_vacant = false;
    }

    [[nodiscard]] actors::Supervision supervision() const override {
        return actors::Supervision::always(actors::Directive::escalate);
    }

    void receive(HubMail& mail) override {
        if (const auto* job = std::get_if<Job>(&mail); job != nullptr && job->is_creating) {
            --seat_->creating_jobs;
        }
        awaits_layout() ? receive_before_layout(mail) : dispatch(mail);
        if (absence_) {
            --mail_before_look_;
            pause_if_outdated();
        }
    }

    void dispatch(HubMail& mail) {
        std::visit([this](auto& message) { handle(message); }, mail);
        if (awaits_layout()) {
            layout_timer_ = executor().after(layout_patience, [this] { stop_awaiting_layout(); });
        }
    }

    [[nodiscard]] bool awaits_layout() const { return zone_ && zone_->awaits_layout; }

    void receive_before_layout(HubMail& mail) {
        if (std::holds_alternative<WindDown>(mail) || std::holds_alternative<Reconsider>(mail)) {
            stop_awaiting_layout();
            return dispatch(mail);
        }
        const auto* job = std::get_if<Job>(&mail);
        if (job == nullptr || job->calls().front().request.op != Op::configure) {
            return held_mail_.push_back(std::move(mail));
        }
        dispatch(mail);
        if (!awaits_layout()) {
            stop_awaiting_layout();
        }
    }

    void stop_awaiting_layout() {
        layout_timer_.cancel();
        zone_->awaits_layout = false;
        take_turn([] {});
        for (HubMail& mail : std::exchange(held_mail_, {})) {
            dispatch(mail);
        }
    }

    void load() {
        seat_->is_vacant = false;
        seat_->look_again = nullptr;
        absence_.reset();
        if (host_.is_closed) {
            return self().activate();
        }
        self().deactivate();
        // A commit of the last instance may be under way, and the journal must be read after it.
        const auto ask = [this] {
            mail_before_look_ = self().mailbox_depth();
            host_.loaders.tell(Load{seat_->name, seat_->creating_jobs > 0 || seat_->is_tidying,
                                    actors::Reply<Loaded>{reply_to_load()}});
        };
        ledger_.after_commit(
            [countdown = count_down_to([executor = executor(), ask] { executor.post(ask); })] {});
    }

    actors::Function<void(actors::Answer<Loaded>)> reply_to_load() {
        return [this, executor = executor()](actors::Answer<Loaded> answer) {
            executor.post([this, loaded = std::move(answer.value)]() mutable {
                self().activate();
                if (auto* present = loaded ? std::get_if<Present>(&*loaded) : nullptr) {
                    session_ = present->session;
                    return open(std::move(present->replayed));
                }
                if (auto* refusal = loaded ? std::get_if<Refusal>(&*loaded) : nullptr) {
                    return stand_aside(std::move(*refusal));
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
        seat_->is_tidying = false;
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
            Timekeeper::Hooks{[this] {
                                  if (!awaits_layout()) {
                                      take_turn([] {});
                                  }
                              },
                              [this] { self().offer(ExpireLeases{}); }, host_.after_every_thread});
        set_exists(zone_->state.exists());
        take_turn([this] {
            // Only a write that works shows that the trouble is over.
            if (seat_->storage_failures > 0) {
                ledger_.draft().note_time(zone_->state);
            }
        });
    }

    /// The zone is not this node's.
    void stand_aside(Refusal absence) {
        seat_->is_tidying = false;
        absence_ = std::move(absence);
        storage_failure_.reset();
        end_trouble();
        set_exists(false);
        ledger_.watches().lose_all();
        pause_if_outdated();
    }

    // What a look found holds only for the mail that came before it.
    void pause_if_outdated() {
        if (mail_before_look_ == 0) {
            self().deactivate();
            seat_->is_vacant = true;
            seat_->look_again = [this] { load(); };
            host_.offer_retirement(seat_->name);
        }
    }

    /// Drops the zone from memory. Loading it again gives it to the node on which it belongs.
    void leave() {
        take_turn([this] {
            zone_->waiters.end_all(refuse(Error::unavailable, "zone '{}' is moving", seat_->name));
            timekeeper_->hand_over();
        });
        zone_->pools.close();
        timekeeper_.reset();
        zone_.reset();
        load();
    }

    void on_commit_ended(const std::optional<std::string>& failure) {
        failure ? fail_storage(*failure) : end_trouble();
        if (failure || !seat_->exists || ledger_.draft().is_taking_snapshot()) {
            executor().post([this] {
                if (zone_) {
                    take_turn([] {});
                }
            });
        }
    }

    void end_trouble() {
        if (std::exchange(seat_->storage_failures, 0) > 0) {
            --*host_.troubled_zones;
            system().events().log(actors::LogLevel::info, self().path(), "the journal works again");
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
        if (host_.placement != nullptr && !host_.placement->journal().holds(session_)) {
            throw storage::StorageError("this node has been out of touch with the database");
        }
        timekeeper_->begin_turn();
        serve_waiters();
        if (has_waiters_to_serve()) {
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
        const bool has_changed = set_exists(exists);
        seat_->has_waiters = !zone_->waiters.empty();
        seat_->time_to_tidy = exists ? std::nullopt : timekeeper_->time_to_tidy();
        if (host_.placement == nullptr) {
            seat_->is_vacant = !exists;
            if (!exists) {
                host_.offer_retirement(seat_->name);
            }
        } else if ((has_changed || !exists) && !std::exchange(is_reconsidering_, true)) {
            self().offer(Reconsider{});
        }
    }

    /// Returns whether that is news.
    bool set_exists(bool exists) {
        if (std::exchange(seat_->exists, exists) == exists) {
            return false;
        }
        exists ? ++*host_.environment.zone_count : --*host_.environment.zone_count;
        return true;
    }

    [[nodiscard]] bool has_waiters_to_serve() const {
        return !zone_->waiters.empty() && !zone_->awaits_layout;
    }

    void serve_waiters() {
        if (has_waiters_to_serve()) {
            zone_->waiters.serve(attempt_);
        }
    }

    [[nodiscard]] Refusal not_loaded() const {
        if (absence_) {
            return *absence_;
        }
        return refuse(Error::unavailable, "zone '{}' cannot use its journal{}{}", seat_->name,
                      storage_failure_ ? ": " : "", storage_failure_.value_or(""));
    }

    void handle(Job& job) {
        if (!zone_) {
            return job.refuse_all(not_loaded());
        }
        take_turn([&] {
            for (std::size_t index = 0; Call& call : job.calls()) {
                if (zone_->state.exists()) {
                    prefetch_from(index, job.calls(), zone_->numbers());
                }
                ++index;
                if (!call.answered) {
                    answer(call.reply, [&] {
                        return outcome_of(call.request, job, *zone_, ledger_, host_.watchers);
                    });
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
            return question.reply.send({absence_ ? no_such_zone(seat_->name) : not_loaded()});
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

    void handle(Reconsider& /*reconsider*/) {
        if (zone_ && !host_.is_closed &&
            !(seat_->exists && host_.placement->journal().holds(session_) &&
              host_.placement->belongs_here(seat_->name))) {
            is_reconsidering_ = true;
            leave();
        }
        is_reconsidering_ = false;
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

    Host& host_;
    std::shared_ptr<Seat> seat_;
    Ledger& ledger_;
    /// Absent until the journal has been read.
    std::optional<Zone> zone_;
    std::optional<Timekeeper> timekeeper_;
    std::optional<std::string> storage_failure_;
    actors::Timer retry_;
    /// What has come while the zone awaits a layout.
    std::vector<HubMail> held_mail_;
    actors::Timer layout_timer_;

    // For a cluster.
    storage::Session session_{};
    std::optional<Refusal> absence_;
    std::size_t mail_before_look_ = 0;
    bool is_reconsidering_ = false;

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
