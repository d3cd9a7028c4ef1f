#include "tests/simulation/history.hpp"

#include <algorithm>

#include "zone/history.hpp"

namespace numberhub::simulation {

using zone::EventKind;

Seq History::start_of(std::string_view row) {
    struct Start final : zone::RecordVisitor {
        void row_start(const zone::RowStart& start) override { seq = start.seq; }
        Seq seq = 0;
    } start;
    zone::read_records(row, start);
    return start.seq;
}

void History::store(const std::string& row) {
    world_.promise(start_of(row) == stored_, "seq has no gaps, and never goes back");
    zone::for_each_event({}, {.after = stored_, .bytes = row},
                         [this](const zone::Event& event) { apply(event); });
}

void History::restore(Seq backed_up, Seq restored) {
    stored_ = restored;
    events_.erase(events_.upper_bound(backed_up), events_.end());
    for (auto& [number, steps] : steps_) {
        std::erase_if(steps, [backed_up](const Step& step) { return step.seq > backed_up; });
        if (!at(number, backed_up).owner.empty()) {
            steps.push_back({restored});
        }
    }
}

void History::check(const zone::Request& request, const zone::Reply& reply,
                    Seq stored_at_arrival) const {
    if (const auto* refusal = std::get_if<zone::Refusal>(&reply.outcome)) {
        return check_refusal(*refusal, stored_at_arrival);
    }
    if (!reply.seq) {
        return;
    }
    const Seq seq = *reply.seq;
    world_.promise(seq <= stored_, "no reply is ahead of the disk");
    world_.promise(seq >= stored_at_arrival, "nothing stored is forgotten");
    const auto check_taken = [&](Number number, std::string_view object) {
        const Step step = at(number, seq);
        world_.promise(step.is_held && step.object == object, "what is acknowledged is stored");
    };
    if (const auto* one = std::get_if<zone::Registered>(&reply.outcome)) {
        check_taken(one->number, request.object);
    } else if (const auto* several = std::get_if<zone::Numbers>(&reply.outcome)) {
        for (std::size_t index = 0; const Number number : several->numbers) {
            check_taken(number, request.objects ? (*request.objects)[index++].object : "");
        }
    } else if (const auto* entry = std::get_if<zone::Entry>(&reply.outcome)) {
        check_entry(*entry, seq);
    } else if (const auto* page = std::get_if<zone::Page>(&reply.outcome)) {
        check_page(request, *page, seq);
    } else if (request.op == zone::Op::unregister) {
        check_release(request, seq);
    }
}

void History::check(const zone::Event& event) const {
    const auto found = events_.find(event.seq);
    world_.promise(found != events_.end(), "no event is ahead of the disk");
    world_.promise(found == events_.end() || found->second == zone::test::Heard{event},
                   "an event tells what was stored");
}

void History::check_refusals() const {
    for (const std::string_view object : refused_) {
        world_.promise(!objects_.contains(object), "a refused request changes nothing");
    }
}

History::Step History::at(Number number, Seq seq) const {
    const auto found = steps_.find(number);
    if (found == steps_.end()) {
        return {};
    }
    const auto next = std::ranges::upper_bound(found->second, seq, {}, &Step::seq);
    return next == found->second.begin() ? Step{} : *std::prev(next);
}

bool History::was_held(Number number, Seq since) const {
    const auto found = steps_.find(number);
    const auto is_taking = [since](const Step& step) { return step.is_held && step.seq > since; };
    return at(number, since).is_held ||
           (found != steps_.end() && std::ranges::any_of(found->second, is_taking));
}

void History::apply(const zone::Event& event) {
    stored_ = event.seq;
    events_.emplace(event.seq, event);
    if (event.cause == "delete_zone") {
        for (auto& [number, steps] : steps_) {
            steps.push_back({stored_});
        }
        return;
    }
    for (std::size_t index = 0; index < event.numbers.size(); ++index) {
        const Number number = event.numbers[index];
        const Step before = at(number, stored_);
        if (event.kind == EventKind::released) {
            world_.promise(before.is_held, "only what is held is released");
            steps_[number].push_back({stored_});
        } else if (event.kind == EventKind::transferred) {
            world_.promise(before.is_held && before.owner == event.owner,
                           "only its holder transfers a number");
            steps_[number].push_back(
                {stored_, true, before.object, world_.keep(std::string{event.to})});
        } else {
            take(event, number, event.objects.empty() ? "" : event.objects[index]);
        }
    }
}

void History::take(const zone::Event& event, Number number, std::string_view object) {
    const Step before = at(number, stored_);
    const bool is_same_holder = before.is_held && before.owner == event.owner;
    const bool is_repeat = is_same_holder && before.object == object;
    const bool is_bind = is_same_holder && before.object.empty();
    world_.promise(!before.is_held || is_repeat || is_bind, "a number has at most one holder");
    world_.promise(is_repeat == std::ranges::contains(event.existing, number),
                   "an event says which numbers were held already");
    if (!is_repeat && !object.empty()) {
        for (const auto& [other, steps] : steps_) {
            world_.promise(steps.empty() || steps.back().object != object,
                           "an object has at most one number");
        }
    }
    object = *objects_.insert(world_.keep(std::string{object})).first;
    steps_[number].push_back({stored_, true, object, world_.keep(std::string{event.owner})});
}

void History::check_refusal(const zone::Refusal& refusal, Seq stored_at_arrival) const {
    constexpr std::string_view what = "no refusal is ahead of the disk";
    world_.promise(refusal.since.value_or(0) <= stored_, what);
    if (refusal.error == zone::Error::number_taken && !refusal.conflicts.empty()) {
        const auto number = static_cast<Number>(refusal.conflicts.front().number.value_or(0));
        const bool is_cooling = refusal.retry_after_ms.has_value();
        world_.promise(was_held(number, is_cooling ? 0 : stored_at_arrival), what);
    }
}

void History::check_entry(const zone::Entry& entry, Seq seq) const {
    const Step step = at(entry.number, seq);
    const bool is_held =
        entry.state == zone::State::registered || entry.state == zone::State::reserved;
    world_.promise(
        is_held == step.is_held && step.object == entry.object && step.owner == entry.owner,
        "a look-up shows the zone at its seq");
}

void History::check_page(const zone::Request& request, const zone::Page& page, Seq seq) const {
    for (const zone::Entry& entry : page.entries) {
        check_entry(entry, seq);
    }
    if (request.pool.empty()) {
        const auto matches = std::ranges::count_if(steps_, [&](const auto& one) {
            const Step step = at(one.first, seq);
            return step.is_held && (request.owner.empty() || step.owner == request.owner);
        });
        world_.promise(matches == std::ssize(page.entries), "a list leaves nothing out");
    }
}

void History::check_release(const zone::Request& request, Seq seq) const {
    const zone::Item single{.object = request.object, .number = request.number};
    const auto targets = request.objects.value_or(request.numbers.value_or(std::span{&single, 1}));
    for (const auto& [number, steps] : steps_) {
        const Step step = at(number, seq);
        for (const zone::Item& target : targets) {
            const bool is_target =
                target.number ? target.number == number : target.object == step.object;
            world_.promise(!is_target || !step.is_held, "a release has taken effect at its seq");
        }
    }
}

}  // namespace numberhub::simulation
