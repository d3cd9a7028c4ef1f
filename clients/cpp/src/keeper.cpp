#include "clients/cpp/src/keeper.hpp"

#include <algorithm>
#include <iterator>
#include <span>
#include <utility>

namespace numberhub::client::detail {
namespace {

constexpr Milliseconds first_pause{20};
constexpr Milliseconds longest_pause{500};
/// Before asking again of a pool that had too little.
constexpr Milliseconds refill_pause{50};

}  // namespace

void Keeper::start(Engine& engine, std::shared_ptr<Bridge> bridge) {
    engine.traffic().home().post(
        [keeper = std::make_shared<Keeper>(engine, std::move(bridge))] { keeper->start_round(); });
}

Keeper::Keeper(Engine& engine, std::shared_ptr<Bridge> bridge)
    : store_(engine.store()),
      link_(engine.traffic()),
      renewals_(engine.renewals()),
      bridge_(std::move(bridge)),
      options_(bridge_->options),
      holdings_(options_.pools.size()),
      pools_(options_.pools.size(), Pool{BlockSizer{options_}}),
      binds_(RegisterAll{.zone = options_.zone}),
      round_start_(link_.home().now()) {}

template <class Reply, class Then>
Link::Callback Keeper::expect(Then then) {
    ++unanswered_;
    return [self = shared_from_this(), use = std::move(then)](Result<AnyReply> result) {
        Result<Reply> reply = narrow<Reply>(std::move(result));
        if (reply && self->term_ && !self->term_->has_ended()) {
            self->seq_ = reply->seq;
        }
        use(std::move(reply));
        self->count_answer();
    };
}

template <class Request, class Then>
void Keeper::call(Request request, Then then) {
    link_.call(link_.next_id(), std::move(request), Link::Repeat::never,
               expect<typename Request::Reply>(std::move(then)));
}

template <class Request, class Then>
void Keeper::call_for_success(Request request, Then then) {
    call(std::move(request), [this, use = std::move(then)](auto reply) {
        reply ? use(*reply) : on_failure(reply.failure());
    });
}

void Keeper::start_round() {
    read_orders();
    if (is_closing_) {
        return close();
    }
    ++unanswered_;
    if (!term_ || term_->has_ended()) {
        if (is_awaited_) {
            take_lease();
        }
    } else if (is_comparison_due()) {
        compared_on_ = link_.connections();
        listing_ = {.renewal = term_->latest_renewal()};
        list_holdings(std::nullopt);
    } else {
        send_releases();
        // A draw must not get ahead of the claims that the game waits for.
        has_refilled_ = knows_supply_ && !(is_awaited_ && holdings_.has_binds());
        for (std::size_t pool = 0; has_refilled_ && pool < pools_.size(); ++pool) {
            refill(pool);
        }
        return send_binds();
    }
    count_answer();
}

void Keeper::count_answer() {
    if (--unanswered_ == 0) {
        end_round();
    }
}

void Keeper::end_round() {
    const bool is_settled = std::exchange(has_refilled_, false) && !is_in_doubt_;
    if (is_settled) {
        last_error_.reset();
        pause_ = {};
    }
    if (is_awaited_ && is_settled && !holdings_.has_binds() && term_->is_valid()) {
        is_awaited_ = false;
        ready_term_ = term_;
        tell(Ready{term_});
    }
    // Allocators that wake together share a message and a commit.
    const actors::Duration interval = options_.flush_interval;
    auto due = round_start_ + interval - round_start_.time_since_epoch() % interval;
    if (std::exchange(has_compared_, false)) {
        due = round_start_;
    }
    if (std::exchange(has_failed_, false)) {
        pause_ = std::clamp(2 * pause_, first_pause, longest_pause);
        due = link_.home().now() + pause_;
    }
    link_.home().scheduler().at(due, [self = shared_from_this()] { self->start_round(); }).detach();
}

void Keeper::read_orders() {
    auto& orders = bridge_->orders;
    for (std::size_t left = orders.size(); left > 0; --left, orders.pop()) {
        const Order& order = orders.front();
        switch (order.kind) {
            case Order::Kind::key_part:
                key_.append(order.text.data(), order.text_size);
                break;
            case Order::Kind::acquired:
                holdings_.acquire(order.number, key_.append(order.text.data(), order.text_size));
                key_.clear();
                break;
            case Order::Kind::released:
                holdings_.release(order.number);
                break;
            case Order::Kind::reclaim:
                is_awaited_ = is_in_doubt_ = true;
                last_error_.reset();
                break;
            case Order::Kind::close:
                is_closing_ = true;
                break;
        }
    }
    const auto now = link_.home().now();
    const auto since_last = now - std::exchange(round_start_, now);
    for (std::size_t pool = 0; pool < pools_.size(); ++pool) {
        const PoolGauges& gauges = bridge_->pools[pool];
        pools_[pool].sizer.note_demand(gauges.wanted, gauges.largest_bundle, since_last);
    }
}

void Keeper::close() {
    if (!term_ || term_->has_ended()) {
        return bridge_->closed.set_value(Done{});
    }
    term_->end();
    link_.call(
        Revoke{options_.zone, term_->token()}, Link::Repeat::if_safe,
        [bridge = bridge_](const Result<Released>& reply) {
            bridge->closed.set_value(reply ? Result<Done>{Done{reply->seq}} : reply.failure());
        });
}

void Keeper::take_lease() {
    if (!term_ || !term_->has_lost_its_store()) {
        // Whoever has this owner's lease after we lost ours is a successor, and uses its numbers.
        return ask_for_lease(term_ ? Takeover::none : options_.takeover);
    }
    // An older copy of the store may still have our lease, with what it held long ago. If the token
    // works, that lease is no successor's, and we need not wait for it to run out.
    call(Renew{options_.zone, term_->token()}, [this](const Result<Renewed>& reply) {
        if (reply || reply.failure().error == Error::lease_expired) {
            ask_for_lease(reply ? Takeover::release : Takeover::none);
        } else {
            on_failure(reply.failure());
        }
    });
}

void Keeper::ask_for_lease(Takeover takeover) {
    auto on_leased = [this, takeover, sent = boot_time(),
                      era = store_.era()](const Leased& leased) {
        // A restore ends every lease and moves the seq far ahead. An empty store starts from 0.
        const bool is_restored = term_ && term_ == ready_term_ && term_->has_lost_its_store() &&
                                 takeover == Takeover::none && leased.seq > seq_;
        promised_until_ = is_restored ? term_->deadline() : std::chrono::nanoseconds{0};
        seq_ = leased.seq;
        term_ = std::make_shared<Term>(
            Term::Grant{options_.zone, leased.lease, leased.ttl - *options_.margin, sent, era},
            store_);
        keep_renewing(renewals_, term_);
        holdings_.on_new_lease();
        is_in_doubt_ = true;
    };
    call_for_success(Lease{options_.zone, options_.owner, options_.ttl, takeover},
                     std::move(on_leased));
}

// Past the deadline, a number may have been forced away, and even have come back with another
// object. A release or a bind must not be sent then on the strength of an old comparison.
bool Keeper::is_comparison_due() const {
    return is_in_doubt_ || compared_on_ != link_.connections() || holdings_.has_adoption_due() ||
           !term_->is_valid() || (round_start_ >= revisions_wait_until_ && term_->is_behind());
}

void Keeper::list_holdings(std::optional<std::uint64_t> cursor) {
    is_in_doubt_ = true;
    List request{.zone = options_.zone, .owner = options_.owner, .cursor = cursor, .limit = batch_};
    call_for_success(std::move(request), [this, cursor](Page& page) {
        if (!cursor) {
            listing_.seq = page.seq;
        }
        std::ranges::move(page.entries, std::back_inserter(listing_.entries));
        if (page.cursor) {
            return list_holdings(page.cursor);
        }
        // A list goes by owner. That our lease still lives shows that it was not a successor's.
        call_for_success(Renew{options_.zone, term_->token()},
                         [this, sent = boot_time()](const Renewed& renewed) {
                             term_->on_renewed({sent, renewed.revision});
                             if (!term_->has_ended()) {
                                 compare_holdings();
                             }
                         });
    });
}

void Keeper::compare_holdings() {
    const Listing listing = std::exchange(listing_, {});
    Holdings::Differences differences = holdings_.compare(listing.entries);
    if (!differences.withdrawn.empty()) {
        tell(Withdrawal{std::move(differences.withdrawn)});
        ++bridge_->withdrawals;
    }
    for (auto& [object, number] : differences.adopted) {
        tell(Notice{Notice::Kind::object_adopted, std::move(object), number});
    }
    term_->on_applied(listing.seq, listing.renewal);
    is_in_doubt_ = false;
    has_compared_ = true;
    revisions_wait_until_ = link_.home().now() + term_->validity() / 8;
}

void Keeper::fetch_supply() {
    call_for_success(GetZone{options_.zone}, [this](const ZoneStatus& status) {
        for (std::size_t pool = 0; pool < pools_.size(); ++pool) {
            pools_[pool].sizer.note_supply(status, options_.pools[pool], holdings_.at_hand(pool));
        }
        supply_due_ = round_start_ + options_.ttl / 4;
        knows_supply_ = true;
    });
}

// The lease was valid when this round began. So if one of these numbers is forced away and comes
// back, that is after its quarantine, and later than `seq_`.
void Keeper::send_releases() {
    const std::vector<Number> all = holdings_.take_releases();
    for (std::span left{all}; !left.empty();) {
        const auto batch = left.first(std::min(batch_, left.size()));
        left = left.subspan(batch.size());
        const std::vector<Number> numbers(batch.begin(), batch.end());
        Unregister request{
            .zone = options_.zone, .numbers = numbers, .if_seq = seq_, .lease = term_->token()};
        call_for_success(std::move(request),
                         [this, numbers](const Released&) { holdings_.on_released(numbers); });
    }
}

// One batch at a time, so that the server works on one while the next is made.
void Keeper::send_binds() {
    if (!is_in_doubt_) {
        bind_next_batch();
        if (holdings_.has_binds()) {
            return link_.home().post([self = shared_from_this()] { self->send_binds(); });
        }
        if (round_start_ >= supply_due_) {
            fetch_supply();
        }
    }
    count_answer();
}

void Keeper::bind_next_batch() {
    auto& request = std::get<RegisterAll>(binds_);
    std::vector<Item>& items = request.objects;
    holdings_.take_binds(batch_, items);
    if (items.empty()) {
        return;
    }
    request.lease = term_->token();
    request.reclaim = !may_skip_cooldowns();
    std::vector<Number> numbers(items.size());
    std::transform(items.begin(), items.end(), numbers.begin(),
                   [](const Item& item) { return *item.number; });
    auto on_reply = [this, sent = std::move(numbers)](const Result<Numbers>& reply) {
        if (reply) {
            return holdings_.on_bound(sent, reply->seq);
        }
        // After a failed release, a refusal may be due to the object's earlier number.
        auto notices =
            is_in_doubt_ ? std::vector<Notice>{} : holdings_.on_bind_refused(sent, reply.failure());
        if (notices.empty()) {
            on_failure(reply.failure());
        }
        for (Notice& notice : notices) {
            tell(std::move(notice));
        }
    };
    link_.call(link_.next_id(), binds_, Link::Repeat::never, expect<Numbers>(std::move(on_reply)));
}

// Before the first Ready, the only claims are those of AllocatorOptions::objects, which are the
// game's own. After a restore, what the old store promised this process holds until its deadline.
bool Keeper::may_skip_cooldowns() const {
    return !ready_term_ || boot_time() < promised_until_;
}

void Keeper::refill(std::size_t pool) {
    const BlockSizer& sizer = pools_[pool].sizer;
    bridge_->pools[pool].most_kept.store(sizer.most_kept(), std::memory_order_relaxed);
    if (round_start_ < pools_[pool].paused_until) {
        return;
    }
    for (std::size_t left = sizer.shortfall(holdings_.at_hand(pool)); left > 0;) {
        const std::size_t count = std::min(left, batch_);
        left -= count;
        call(Reserve{options_.zone, term_->token(), options_.pools[pool], count},
             [this, pool, count](Result<Numbers> reply) {
                 on_block(pool, count, std::move(reply));
             });
    }
}

void Keeper::on_block(std::size_t pool, std::size_t count, Result<Numbers> reply) {
    if (!reply || reply->numbers.size() < count) {
        pools_[pool].paused_until = link_.home().now() + refill_pause;
    }
    if (reply) {
        pools_[pool].last_error.reset();
        holdings_.on_reserved(pool, reply->numbers, reply->seq);
        return tell(Block{pool, std::move(reply->numbers)});
    }
    switch (reply.failure().error) {
        case Error::exhausted:
        case Error::quota:
        case Error::suspended:
        case Error::unknown_pool:
        case Error::bad_request:
            return report(reply.failure(), pools_[pool].last_error);
        default:
            return on_failure(reply.failure());
    }
}

void Keeper::on_failure(const Failure& failure) {
    is_in_doubt_ = true;
    if (std::exchange(has_failed_, true)) {
        return;
    }
    if (failure.error == Error::too_large && batch_ > 1) {
        batch_ /= 2;
        pause_ = {};
    } else if (failure.error == Error::lease_expired && term_) {
        term_->end();
    } else {
        report(failure, last_error_);
    }
}

void Keeper::report(const Failure& failure, std::optional<Error>& last) {
    if (std::exchange(last, failure.error) != failure.error) {
        tell(Notice{.kind = Notice::Kind::trouble, .failure = failure});
    }
}

void Keeper::tell(News news) {
    bridge_->news.next() = std::move(news);
    bridge_->news.publish();
}

}  // namespace numberhub::client::detail
