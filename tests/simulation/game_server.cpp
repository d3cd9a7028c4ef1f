#include "tests/simulation/game_server.hpp"

namespace numberhub::simulation {
namespace {

using zone::Error;
using zone::Op;

constexpr Milliseconds ttl = 1500ms;
constexpr std::size_t most_open_errands = 6;

}  // namespace

GameServer::GameServer(World& world, std::unique_ptr<Node>& node, Referee& referee,
                       std::string zone, std::string name, bool uses_lease)
    : world_(world),
      referee_(referee),
      zone_(std::move(zone)),
      name_(std::move(name)),
      uses_lease_(uses_lease),
      link_(world, node, referee,
            [this](const Errand& errand, const zone::Reply& reply) { on_reply(errand, reply); }),
      tenure_(uses_lease ? nullptr : std::make_shared<Tenure>(Tenure{name_})) {}

void GameServer::act() {
    if (world_.has_fault(2500)) {
        frozen_until_ = world_.now() + world_.up_to(3s);
    }
    if (world_.now() < frozen_until_) {
        return;
    }
    link_.poll();
    follow_watch();
    if (is_retired_ || !keep_lease() || link_.open_errands() >= most_open_errands) {
        return;
    }
    const auto roll = world_.below(100);
    if (roll < 6) {
        take();
    } else if (roll < 14) {
        release();
    } else if (roll < 17) {
        auto lookup = errand(Op::lookup);
        lookup->request.number = 1 + world_.below(highest_number);
        link_.send(std::move(lookup));
    } else if (roll < 18) {
        auto next = errand(Op::next);
        next->request.sequence = "item";
        link_.send(std::move(next));
    }
}

std::map<Number, std::string> GameServer::lasting_numbers() const {
    return uses_lease_ ? std::map<Number, std::string>{} : held_;
}

void GameServer::check_refusals() const {
    for (const std::string& object : refused_) {
        promise(!referee_.has_ever_stored(object), "a refused request changes nothing");
    }
}

std::shared_ptr<Errand> GameServer::errand(Op op) {
    auto made = std::make_shared<Errand>();
    made->request = {.op = op, .zone = zone_};
    if (op != Op::lookup && op != Op::next && op != Op::lease && op != Op::watch) {
        made->tenure = tenure_;
        made->request.lease = tenure_->token;
    }
    return made;
}

void GameServer::follow_watch() {
    if (watching_on_) {
        for (const Heard& event : std::exchange(watching_on_->events, {})) {
            promise(event.seq <= referee_.stored(), "no event is ahead of the disk");
            promise(event == referee_.event(event.seq), "an event tells what was stored");
            promise(event.seq <= heard_ + 1, "a watcher misses no event");
            heard_ = event.seq;
        }
    }
    if (link_.client() && link_.client() != watching_on_ && !uses_lease_) {
        watching_on_ = link_.client();
        auto watch = errand(Op::watch);
        watch->request.after = heard_;
        link_.send(std::move(watch));
    }
}

bool GameServer::keep_lease() {
    if (!uses_lease_) {
        return true;
    }
    if (tenure_ && world_.has_fault(3000)) {
        tenure_->deadline = std::min(tenure_->deadline, world_.now());
        tenure_->is_given_up = true;
        link_.send(errand(Op::revoke));
    }
    // A successor may start while the old process still uses its numbers.
    if (tenure_ && (world_.now() >= tenure_->deadline || world_.has_fault(2000))) {
        std::exchange(tenure_, nullptr)->is_given_up = true;
        held_.clear();
    }
    if (!tenure_ && !std::exchange(is_asking_for_lease_, true)) {
        auto lease = errand(Op::lease);
        lease->request.owner = name_;
        lease->request.ttl_ms = ttl.count();
        lease->request.takeover = world_.one_in(2) ? zone::Takeover::keep : zone::Takeover::release;
        link_.send(std::move(lease));
    }
    if (tenure_ && world_.now() >= next_renewal_) {
        next_renewal_ = world_.now() + ttl / 3;
        link_.send(errand(Op::renew));
    }
    return tenure_ != nullptr;
}

void GameServer::take() {
    constexpr std::array<std::string_view, 4> pools{"players", "ammo", "ammo-b", "generic"};
    const bool is_block = uses_lease_ && world_.one_in(4);
    auto taking = errand(is_block ? Op::reserve : Op::register_objects);
    if (is_block) {
        taking->request.pool = pools.at(world_.below(pools.size()));
        taking->request.count = 1 + world_.below(3);
        return link_.send(std::move(taking));
    }
    for (auto left = 1 + world_.below(3); left > 0; --left) {
        const auto object = name_ + "-" + std::to_string(++objects_made_);
        if (left == 1 && world_.one_in(4)) {
            taking->items.add(object, {}, 1 + world_.below(last_static));
        } else {
            taking->items.add(object, pools.at(world_.below(pools.size())));
        }
    }
    taking->request.objects = taking->items.all();
    link_.send(std::move(taking));
}

void GameServer::release() {
    if (held_.empty()) {
        return;
    }
    const auto place = static_cast<std::ptrdiff_t>(world_.below(held_.size()));
    const Number number = held_.extract(std::next(held_.begin(), place)).key();
    referee_.end_use(number, tenure_);
    auto releasing = errand(Op::unregister);
    releasing->request.number = number;
    releasing->request.if_seq = link_.last_seq();
    link_.send(std::move(releasing));
}

void GameServer::on_reply(const Errand& errand, const zone::Reply& reply) {
    const Seq seq = reply.seq.value_or(0);
    if (const auto* refusal = std::get_if<zone::Refusal>(&reply.outcome)) {
        on_refusal(errand, refusal->error);
    } else if (const auto* taken = std::get_if<zone::Numbers>(&reply.outcome)) {
        on_numbers(errand, taken->numbers, seq);
    } else if (const auto* entry = std::get_if<zone::Entry>(&reply.outcome)) {
        on_entry(*entry, seq);
    } else if (const auto* issued = std::get_if<zone::Issued>(&reply.outcome)) {
        referee_.issue(issued->first);
    } else if (const auto* leased = std::get_if<zone::Leased>(&reply.outcome)) {
        referee_.issue(leased->lease);
        tenure_ = std::make_shared<Tenure>(Tenure{name_, leased->lease, errand.sent_at + ttl});
        is_asking_for_lease_ = false;
    } else if (errand.request.op == Op::renew && !errand.tenure->is_given_up) {
        errand.tenure->deadline = errand.sent_at + ttl;
    } else if (errand.request.op == Op::unregister) {
        promise(!referee_.at(seq).contains(static_cast<Number>(errand.request.number.value_or(0))),
                "a release has taken effect at its seq");
    }
}

void GameServer::on_refusal(const Errand& errand, Error error) {
    const Op op = errand.request.op;
    if (error == Error::lease_expired) {
        promise(errand.tenure->is_given_up || world_.now() >= errand.tenure->deadline,
                "a lease never ends early");
    } else if (error == Error::too_old) {
        // It starts again, as if from a fresh list.
        heard_ = referee_.stored();
        watching_on_.reset();
    } else if (op == Op::unregister) {
        promise(error == Error::stale && errand.attempts > 1, "only a repeated release is refused");
    } else {
        promise(op == Op::register_objects || op == Op::reserve, "the request is in order");
        for (const zone::Item& item : errand.items.all()) {
            refused_.emplace_back(item.object);
        }
    }
}

void GameServer::on_numbers(const Errand& errand, const std::vector<Number>& numbers, Seq seq) {
    for (std::size_t index = 0; index < numbers.size(); ++index) {
        const Number number = numbers[index];
        const std::string object{errand.request.objects ? errand.items.all()[index].object : ""};
        const auto& stored = referee_.at(seq);
        promise(stored.contains(number) && stored.at(number).object == object,
                "what is acknowledged is stored");
        if (errand.tenure == tenure_ && world_.now() < tenure_->deadline) {
            referee_.begin_use(number, tenure_, number > last_static);
            held_[number] = object;
        }
    }
}

void GameServer::on_entry(const zone::Entry& entry, Seq seq) const {
    const auto& stored = referee_.at(seq);
    const auto found = stored.find(entry.number);
    const bool is_held =
        entry.state == zone::State::registered || entry.state == zone::State::reserved;
    promise(is_held == (found != stored.end()) &&
                (!is_held ||
                 (found->second.object == entry.object && found->second.owner == entry.owner)),
            "a look-up shows the zone at its seq");
}

}  // namespace numberhub::simulation
