#include "tests/simulation/process.hpp"

#include "tests/simulation/layouts.hpp"

namespace numberhub::simulation {
namespace {

using zone::Error;
using zone::Op;
using zone::Takeover;

constexpr std::size_t most_open_errands = 6;

Link new_link(Stage& stage, std::string_view owner) {
    World& world = stage.world;
    const auto name = std::string{owner.empty() ? "unleased" : owner} + '#' + world.next_serial();
    return {world, stage.server, world.keep(name),
            world.one_in(2) ? Link::Kind::session : Link::Kind::no_session};
}

}  // namespace

Process::Process(Stage& stage, std::string_view owner, const Process* predecessor)
    : stage_(stage),
      world_(stage.world),
      owner_(owner),
      link_(new_link(stage, owner)),
      habits_(habits()),
      pace_(world_.any_of(std::array{8U, 16U, 16U, 80U})),
      ttl_(world_.any_of(std::array{600ms, 1500ms, 3000ms, 3000ms})) {
    if (owner.empty()) {
        holdings_.emplace(world_, stage.referee, stage.referee.told_lease({}, false));
    } else {
        takeover_ = world_.any_of(
            std::array{Takeover::none, Takeover::keep, Takeover::keep, Takeover::release});
    }
    if (predecessor != nullptr && predecessor->holdings_) {
        remember(*predecessor->holdings_);
    }
    link_.on_new_store = [this] {
        world_.count("a process met a restored store");
        if (owner_.empty()) {
            remember(*holdings_);
            is_reclaiming_ = !world_.one_in(3);
        } else {
            lose_lease();
        }
    };
}

bool Process::has_object(std::string_view object) const {
    const auto is_it = [object](const auto& held) { return held.second->object == object; };
    return link_.is_asking_for(object) ||
           (holdings_ && std::ranges::any_of(holdings_->all(), is_it));
}

void Process::act() {
    // Frozen or cut off, it hears nothing, and trusts its numbers until its deadline.
    if (world_.has_fault(2500)) {
        frozen_until_ = world_.now() + world_.up_to(4s);
    }
    if (world_.now() < frozen_until_) {
        return;
    }
    if (holdings_ && world_.now() >= holdings_->tenure().deadline) {
        world_.count("a deadline passed");
        lose_lease();
    }
    link_.poll();
    if (is_retired_ || refusals_of_lease_ > 5) {
        return link_.open_errands() == 0 ? die() : void();
    }
    if (!holdings_) {
        return ask_for_lease();
    }
    if (is_playing_on_) {
        return;
    }
    if (token_) {
        keep_lease();
    }
    if (link_.open_errands() >= most_open_errands) {
        return;
    }
    if (!remembered_.empty() && world_.one_in(20)) {
        claim_remembered();
    } else if (world_.one_in(pace_)) {
        habits_.follow_one(*this);
    }
}

void Process::die() {
    // With a lease, others cannot tell that it is dead, so its promise lasts until the deadline.
    if (owner_.empty()) {
        holdings_->let_go_of_all();
    }
    if (world_.one_in(2)) {
        link_.close();
    }
    is_dead_ = true;
}

std::shared_ptr<Errand> Process::errand(Op op) const {
    return std::make_shared<Errand>(world_,
                                    zone::Request{.op = op, .zone = stage_.zone, .lease = token_});
}

void Process::send(std::shared_ptr<Errand> errand, Errand::Then then) {
    errand->then = [this, token = token_, handle = std::move(then)](const Errand& sent,
                                                                    const zone::Reply& reply) {
        if (token != token_) {
            return;
        }
        if (token &&
            (is_refused(reply, Error::lease_expired) || is_refused(reply, Error::unknown_zone))) {
            on_lease_ended();
        } else if (handle) {
            handle(sent, reply);
        }
    };
    link_.send(std::move(errand));
}

void Process::ask_for_lease() {
    if (world_.now() < next_lease_call_) {
        return;
    }
    next_lease_call_ = never;
    auto lease = errand(Op::lease);
    lease->request.owner = owner_;
    lease->request.ttl_ms = ttl_.count();
    lease->request.takeover = takeover_;
    if (takeover_ != Takeover::none) {
        const auto kind =
            takeover_ == Takeover::keep ? Ask::Kind::takeover_keep : Ask::Kind::takeover_release;
        lease->asks.push_back(stage_.referee.asked({.kind = kind, .party = owner_}));
    }
    send(std::move(lease), std::bind_front(&Process::on_lease, this));
}

void Process::on_lease(const Errand& errand, const zone::Reply& reply) {
    next_lease_call_ = world_.now() + world_.up_to(200ms);
    const auto* leased = std::get_if<zone::Leased>(&reply.outcome);
    if (leased == nullptr) {
        ++refusals_of_lease_;
        // The lease that is in the way may be its own, from a copy whose reply was lost.
        if (is_refused(reply, Error::owner_busy) && errand.copies > 1) {
            takeover_ = Takeover::keep;
        }
        return;
    }
    const bool by_takeover = !errand.asks.empty();
    const Tenure tenure{
        .owner = owner_,
        .ttl = ttl_,
        .asked = errand.first_sent,
        .seq = *reply.seq,
        .deadline = errand.last_sent + ttl_,
        .origin = by_takeover && errand.copies == 1 ? errand.asks.front().get() : nullptr};
    stage_.referee.told_values(leased->lease, 1);
    holdings_.emplace(world_, stage_.referee, stage_.referee.told_lease(tenure, by_takeover));
    token_ = leased->lease;
    refusals_of_lease_ = 0;
    // What a takeover kept is learnt from a list, like any other change to the lease.
    applied_ = leased->held > 0 ? 0 : leased->revision;
    renewal_ = {leased->revision, tenure.deadline};
}

void Process::keep_lease() {
    if (world_.now() >= next_lease_call_) {
        next_lease_call_ = world_.now() + world_.up_to(ttl_ / 3);
        send(errand(Op::renew), [this](const Errand& sent, const zone::Reply& reply) {
            renewal_ = {std::get<zone::Renewed>(reply.outcome).revision, sent.last_sent + ttl_};
            extend_trust();
        });
    }
    if (renewal_ && renewal_->revision > applied_ && !std::exchange(is_listing_, true)) {
        auto list = errand(Op::list);
        list->request.owner = owner_;
        send(std::move(list), [this](const Errand& sent, const zone::Reply& reply) {
            on_list(sent, std::get<zone::Page>(reply.outcome), *reply.seq);
        });
    }
}

void Process::on_list(const Errand& errand, const zone::Page& page, Seq seq) {
    for (Number number = 1; number <= highest_number; ++number) {
        const auto entry = std::ranges::find(page.entries, number, &zone::Entry::number);
        const bool was_held = holdings_->all().contains(number);
        if (entry == page.entries.end()) {
            holdings_->let_go(number, seq);
            if (was_held && !holdings_->all().contains(number)) {
                world_.count("a revision showed that a number was lost");
            }
        } else if (holdings_->take({.number = number,
                                    .object = world_.keep(entry->object),
                                    .seq = seq,
                                    .asked = errand.first_sent},
                                   entry->since) &&
                   !was_held) {
            world_.count("a revision showed a new number");
            // This sends objects back and forth while old copies of their transfers are under way.
            if (!is_retired_ && world_.below(6) < world_.taste_for("transfer")) {
                transfer(*holdings_->all().at(number));
            }
        }
    }
    is_listing_ = false;
    applied_ = seq;
    extend_trust();
}

void Process::extend_trust() {
    if (renewal_->revision <= applied_) {
        TimePoint& deadline = holdings_->tenure().deadline;
        deadline = std::max(deadline, renewal_->deadline);
    }
}

void Process::on_lease_ended() {
    stage_.referee.told_lease_ended(holdings_->tenure());
    if (!is_playing_on_ && world_.one_in(2)) {
        lose_lease();
    } else {
        is_playing_on_ = true;
    }
}

void Process::lose_lease() {
    if (holdings_) {
        remember(*holdings_);
        holdings_->let_go_of_all();
        Tenure& tenure = holdings_->tenure();
        tenure.deadline = std::min(tenure.deadline, world_.now());
        is_reclaiming_ = true;
        // It may have been superseded, so it takes nothing over.
        takeover_ = Takeover::none;
    }
    holdings_.reset();
    token_.reset();
    renewal_.reset();
    is_playing_on_ = is_listing_ = false;
    next_lease_call_ = world_.now() + (world_.one_in(3) ? world_.up_to(2s) : 0ms);
}

void Process::remember(const Holdings& holdings) {
    for (const auto& [number, belief] : holdings.all()) {
        if (!belief->object.empty()) {
            remembered_[number] = belief->object;
        }
    }
}

void Process::revoke() {
    if (token_) {
        link_.send(errand(Op::revoke));
        lose_lease();
    }
}

void Process::exit() {
    while (const Belief* belief = holdings_->any()) {
        release(*belief);
    }
    die();
}

}  // namespace numberhub::simulation
