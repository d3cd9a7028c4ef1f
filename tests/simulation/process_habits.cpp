#include <algorithm>

#include "tests/simulation/layouts.hpp"
#include "tests/simulation/process.hpp"

namespace numberhub::simulation {
namespace {

using zone::Error;
using zone::Op;

constexpr std::string_view used_once = "-once-";

std::string_view tag_of(std::string_view object) {
    return object.substr(0, object.find('-'));
}

/// The objects and exact numbers that a `register` or `reserve` names, in whichever form.
std::vector<zone::Item> items_of(const Errand& errand) {
    const zone::Request& request = errand.request;
    if (request.object.empty()) {
        return errand.items;
    }
    return {{request.object, request.pool, request.number}};
}

/// Whether no other request has named this object. Of those that name a once-only object, just the
/// first gives a pool.
bool is_first_mention(const Errand& errand, const zone::Item& item) {
    return item.object.contains(used_once) && !item.pool.empty() && errand.copies == 1;
}

}  // namespace

Habits<Process> Process::habits() const {
    const unsigned leased = owner_.empty() ? 0 : 1;
    return {world_,
            {{"draw", 40, &Process::draw, true},
             {"release", 60, &Process::release_any, true},
             {"bundle", 10, &Process::draw_bundle},
             {"wait", 10, &Process::wait},
             {"claim", 10, &Process::claim_any},
             {"repeat", 10, &Process::repeat},
             {"release several", 6, &Process::release_several},
             {"release unguarded", 4 * (1 - leased), &Process::release_unguarded},
             {"reserve", 10 * leased, &Process::reserve},
             {"reserve", 10 * leased, &Process::bind},
             {"transfer", 15 * leased, &Process::transfer_any},
             {"tidy", 5 * leased, &Process::tidy},
             {"revoke", leased, &Process::revoke},
             {"exit", 2 - leased, &Process::exit},
             {"next", 6, &Process::take_values, true},
             {"look", 6, &Process::look}}};
}

/// Most names come from a small set, so that they are used again, and by others.
Process::Object Process::any_object() {
    const auto index = world_.below(draw_pools.size());
    const std::string_view tag = world_.any_of(tags);
    std::string name{tag};
    if (world_.one_in(8)) {
        name += std::string{used_once} + world_.next_serial() + '.';
    } else {
        name += '-' + std::string{world_.one_in(8) ? "" : owner_} + std::to_string(index);
    }
    return {world_.keep(std::move(name)), tag,
            world_.one_in(8) ? world_.any_of(draw_pools) : draw_pools.at(index)};
}

std::string_view Process::party(std::string_view object) const {
    return owner_.empty() ? object : owner_;
}

void Process::send_taking(std::shared_ptr<Errand> taking) {
    const auto kind = taking->request.reclaim ? Ask::Kind::reclaim : Ask::Kind::claim;
    for (const zone::Item& item : items_of(*taking)) {
        if (item.number) {
            taking->asks.push_back(stage_.referee.asked({.kind = kind,
                                                         .first = static_cast<Number>(*item.number),
                                                         .party = party(item.object)}));
        }
    }
    send(std::move(taking), std::bind_front(&Process::on_taken, this));
}

void Process::on_taken(const Errand& errand, const zone::Reply& reply) {
    const auto items = items_of(errand);
    const auto take = [&](Number number, std::string_view object, bool is_drawn) {
        holdings_->take({.number = number,
                         .object = object,
                         .is_drawn = is_drawn,
                         .seq = *reply.seq,
                         .asked = errand.first_sent},
                        *reply.seq);
    };
    if (const auto* one = std::get_if<zone::Registered>(&reply.outcome)) {
        if (errand.request.reclaim && !one->existing) {
            world_.count("a reclaim or a bind got its number");
        }
        take(one->number, errand.request.object, !one->existing && !errand.request.number);
    } else if (const auto* several = std::get_if<zone::Numbers>(&reply.outcome)) {
        // A bundle's reply does not say which members were repeats, but a new name cannot be one.
        for (std::size_t index = 0; const Number number : several->numbers) {
            const zone::Item item = items.empty() ? zone::Item{} : items.at(index++);
            take(number, item.object, items.empty() || is_first_mention(errand, item));
        }
    } else if (errand.request.reclaim && is_refused(reply, Error::suspended)) {
        world_.count("a reclaim had to wait after a restore");
        remembered_.emplace(*errand.request.number, errand.request.object);
    } else {
        for (const zone::Item& item : items) {
            if (is_first_mention(errand, item)) {
                stage_.server.history(stage_.zone)->expect_never_stored(item.object);
            }
        }
    }
}

void Process::claim(Number number, std::string_view object, bool is_reclaim) {
    auto taking = errand(Op::register_objects);
    taking->request.object = object;
    taking->request.tag = tag_of(object);
    taking->request.number = number;
    taking->request.reclaim = is_reclaim;
    send_taking(std::move(taking));
}

void Process::release(const Belief& belief) {
    holdings_->let_go(belief.number, belief.seq);
    auto releasing = errand(Op::unregister);
    releasing->request.if_seq = belief.seq;
    if (belief.object.empty() || world_.one_in(2)) {
        releasing->request.number = belief.number;
    } else {
        releasing->request.object = belief.object;
    }
    send(std::move(releasing));
}

void Process::transfer(const Belief& belief) {
    const std::string_view to = world_.any_of(owners);
    if (to == owner_) {
        return;
    }
    holdings_->let_go(belief.number, belief.seq);
    auto moving = errand(Op::transfer);
    moving->request.to = to;
    moving->request.if_seq = belief.seq;
    if (belief.object.empty() || world_.one_in(2)) {
        moving->items = {{.number = belief.number}};
        moving->request.numbers = moving->items;
    } else {
        moving->items = {{.object = belief.object}};
        moving->request.objects = moving->items;
    }
    moving->asks.push_back(stage_.referee.asked(
        {.kind = Ask::Kind::transfer, .first = belief.number, .party = owner_, .to = to}));
    send(std::move(moving));
}

/// Sweeps away most of what a list showed. What the process is told after that list must stay.
void Process::sweep(const zone::Page& page, Seq seq) {
    auto sweeping = errand(Op::sweep);
    for (const zone::Entry& entry : page.entries) {
        if (!entry.object.empty() && world_.one_in(2)) {
            sweeping->items.push_back({.object = world_.keep(entry.object)});
        } else {
            holdings_->let_go(entry.number, seq);
        }
    }
    sweeping->request.owner = owner_;
    sweeping->request.keep = sweeping->items;
    sweeping->request.if_seq = seq;
    send(std::move(sweeping), [this](const Errand&, const zone::Reply& reply) {
        if (std::get<zone::Swept>(reply.outcome).skipped > 0) {
            world_.count("a guarded sweep skipped a newer holding");
        }
    });
}

void Process::draw() {
    const Object object = any_object();
    auto taking = errand(Op::register_objects);
    taking->request.object = object.name;
    taking->request.tag = object.tag;
    taking->request.pool = object.pool;
    send_taking(std::move(taking));
}

void Process::draw_bundle() {
    auto taking = errand(Op::register_objects);
    const std::string_view tag = taking->request.tag = world_.any_of(tags);
    while (taking->items.size() < 2 || world_.one_in(3)) {
        const Object object = any_object();
        if (object.tag != tag ||
            std::ranges::contains(taking->items, object.name, &zone::Item::object)) {
            continue;
        }
        taking->items.push_back(
            taking->items.size() == 1 && world_.one_in(4)
                ? zone::Item{.object = object.name, .number = 1 + world_.below(highest_number)}
                : zone::Item{.object = object.name, .pool = object.pool});
    }
    taking->request.objects = taking->items;
    send_taking(std::move(taking));
}

void Process::wait() {
    const Object object = any_object();
    const auto id = world_.keep(world_.next_serial());
    auto taking = errand(Op::register_objects);
    taking->request.id = id;
    taking->request.object = object.name;
    taking->request.tag = object.tag;
    taking->request.pool = object.pool;
    taking->request.wait_ms = 1 + world_.below(600);
    send_taking(std::move(taking));
    if (link_.has_session() && world_.one_in(4)) {
        auto cancel = errand(Op::cancel);
        cancel->request.request = id;
        send(std::move(cancel));
    }
}

void Process::claim_any() {
    const auto number =
        static_cast<Number>(1 + world_.below(world_.one_in(2) ? statics.last : highest_number));
    claim(number, any_object().name, world_.one_in(2));
}

void Process::claim_remembered() {
    const auto [number, object] = world_.any_of(remembered_);
    remembered_.erase(number);
    claim(number, object, is_reclaiming_);
}

void Process::repeat() {
    const Belief* belief = holdings_->any();
    if (belief == nullptr) {
        return;
    }
    auto taking = errand(belief->object.empty() ? Op::reserve : Op::register_objects);
    if (belief->object.empty()) {
        taking->items = {{.number = belief->number}};
        taking->request.numbers = taking->items;
    } else {
        taking->request.object = belief->object;
        taking->request.tag = tag_of(belief->object);
    }
    send_taking(std::move(taking));
}

void Process::reserve() {
    auto taking = errand(Op::reserve);
    if (world_.one_in(4)) {
        taking->items = {{.number = 1 + world_.below(highest_number)}};
        taking->request.numbers = taking->items;
    } else {
        taking->request.pool = world_.any_of(draw_pools);
        taking->request.count = 1 + world_.below(3);
    }
    send_taking(std::move(taking));
}

void Process::bind() {
    for (const auto& [number, belief] : holdings_->all()) {
        if (belief->object.empty()) {
            world_.count("bind");
            return claim(number, any_object().name, world_.one_in(2));
        }
    }
}

void Process::release_any() {
    if (const Belief* belief = holdings_->any()) {
        release(*belief);
    }
}

void Process::release_several() {
    // One guard for all needs a lease. With none, it would cover another process's repeat.
    if (!token_ || holdings_->all().size() < 2) {
        return;
    }
    auto releasing = errand(Op::unregister);
    const Belief* one = holdings_->any();
    const Belief* other = holdings_->any();
    const Seq if_seq = std::max(one->seq, other->seq);
    for (const Belief* belief : {one, other}) {
        holdings_->let_go(belief->number, if_seq);
        releasing->items.push_back({.number = belief->number});
    }
    releasing->request.numbers = releasing->items;
    releasing->request.if_seq = if_seq;
    send(std::move(releasing));
}

void Process::release_unguarded() {
    const Belief* belief = holdings_->any();
    if (belief == nullptr) {
        return;
    }
    holdings_->let_go(belief->number, belief->seq);
    auto releasing = errand(Op::unregister);
    releasing->request.object = belief->object;
    releasing->asks.push_back(stage_.referee.asked({.kind = Ask::Kind::release,
                                                    .first = 1,
                                                    .last = highest_number,
                                                    .prefix = belief->object}));
    send(std::move(releasing));
}

void Process::transfer_any() {
    if (const Belief* belief = holdings_->any()) {
        transfer(*belief);
    }
}

void Process::tidy() {
    auto list = errand(Op::list);
    list->request.owner = owner_;
    send(std::move(list), [this](const Errand&, const zone::Reply& reply) {
        sweep(std::get<zone::Page>(reply.outcome), *reply.seq);
    });
    // The game goes on while the list is on its way.
    world_.one_in(2) ? bind() : repeat();
}

void Process::take_values() {
    auto next = errand(Op::next);
    next->request.sequence = "item";
    next->request.count = 1 + world_.below(3);
    send(std::move(next), [this](const Errand&, const zone::Reply& reply) {
        if (const auto* issued = std::get_if<zone::Issued>(&reply.outcome)) {
            stage_.referee.told_values(issued->first, issued->count);
        }
    });
}

void Process::look() {
    auto lookup = errand(Op::lookup);
    if (world_.one_in(2)) {
        lookup->request.number = 1 + world_.below(highest_number);
    } else {
        lookup->request.object = any_object().name;
    }
    send(std::move(lookup));
}

}  // namespace numberhub::simulation
