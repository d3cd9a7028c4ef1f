#include "numberpool/pool.hpp"

#include <random>
#include <utility>

namespace numberpool {

void serve(Pool& pool, PoolRequest& request) {
    switch (request.kind) {
        case PoolRequest::Kind::draw:
            request.granted = pool.draw(*request.taking, request.now);
            break;
        case PoolRequest::Kind::reuse:
            request.granted = pool.reuse(*request.taking, request.now);
            break;
        case PoolRequest::Kind::claim:
            request.granted =
                pool.claim(*request.taking, request.numbers.front(), request.owner, request.now);
            break;
        case PoolRequest::Kind::undo:
            pool.undo(*request.taking);
            break;
        case PoolRequest::Kind::release:
            for (const Number number : request.numbers) {
                pool.release(number, request.now, request.owner);
            }
            break;
    }
}

void Pool::configure(const PoolLayout& layout, Milliseconds cooldown, std::vector<Range> ranges) {
    when_cooling_ = layout.when_cooling;
    cooldown_ = cooldown;
    if (layout.selector == selector_ && ranges == free_.ranges()) {
        return;
    }
    selector_ = layout.selector;
    free_.set_ranges(std::move(ranges));
    set_place(place_);
    turns_.reset();
    if (selector_ == Selector::shuffled && free_.size() != 0) {
        turns_ = std::make_unique<Turns>(Turns{Shuffle{free_.size(), key_}});
        free_.taken().visit(all_numbers, [this](Number number) {
            turns_->taken.insert(turn_of(number));
            return true;
        });
    }
}

bool Pool::can_draw() const {
    return free_.count() != 0 && !is_exact_only() &&
           (selector_ != Selector::in_order || free_.is_free(next_in_order()));
}

std::optional<Number> Pool::reusable() const {
    if (when_cooling_ != WhenCooling::reuse_oldest || coolings_.size() == 0) {
        return std::nullopt;
    }
    if (selector_ != Selector::in_order) {
        return coolings_.oldest();
    }
    const auto next = coolings_.find(next_in_order());
    return next && next->owner.empty() ? std::optional{next->number} : std::nullopt;
}

Instant Pool::next_supply() const {
    if (selector_ != Selector::in_order || coolings_.size() == 0) {
        return coolings_.next_end();
    }
    const auto next = coolings_.find(next_in_order());
    return next ? next->until : Instant::max();
}

bool Pool::draw(Taking& taking, Instant now) {
    thaw(now);
    if (!can_draw()) {
        return false;
    }
    start_taking(taking);
    taking.number = choose();
    take(taking.number);
    if (keeps_place()) {
        move_place(taking);
    }
    return true;
}

bool Pool::reuse(Taking& taking, Instant now) {
    thaw(now);
    const auto number = reusable();
    if (!number) {
        return false;
    }
    start_taking(taking);
    taking.number = *number;
    taking.cooling = std::make_unique<RemovedCooling>(coolings_.remove(*number));
    if (selector_ == Selector::in_order) {
        move_place(taking);
    }
    return true;
}

bool Pool::claim(Taking& taking, Number number, std::string_view owner, Instant now) {
    thaw(now);
    const auto cooling = coolings_.find(number);
    if (cooling && !cooling->owner.empty() &&
        (cooling->owner != owner || owner == several_owners)) {
        return false;
    }
    start_taking(taking);
    taking.number = number;
    if (cooling) {
        taking.cooling = std::make_unique<RemovedCooling>(coolings_.remove(number));
    } else {
        take(number);
    }
    return true;
}

void Pool::undo(const Taking& taking) {
    place_ = taking.place_before;
    random_ = taking.random_before;
    if (taking.cooling) {
        coolings_.put_back(*taking.cooling);
    } else {
        give_back(taking.number);
    }
}

void Pool::release(Number number, Instant from, std::string_view owner) {
    if (cooldown_ == Milliseconds{0} && owner.empty()) {
        give_back(number);
    } else {
        coolings_.add({number, from + cooldown_, owner, from});
    }
}

void Pool::take(Number number) {
    free_.take(number);
    if (turns_) {
        turns_->taken.insert(turn_of(number));
    }
}

void Pool::adopt(const Cooling& cooling) {
    take(cooling.number);
    coolings_.add(cooling);
}

RemovedCooling Pool::disown(Number cooling) {
    give_back(cooling);
    return coolings_.remove(cooling);
}

void Pool::set_place(std::optional<Number> place) {
    place_.reset();
    if (place && keeps_place() && free_.size() != 0) {
        place_ = free_.at_or_before(*place);
    }
}

bool Pool::keeps_place() const {
    return selector_ == Selector::next_free || selector_ == Selector::shuffled ||
           selector_ == Selector::in_order;
}

Number Pool::next_in_order() const {
    return place_ ? free_.after(*place_) : free_.at(0);
}

Number Pool::turn_of(Number number) const {
    return static_cast<Number>(turns_->shuffle.turn_of(free_.index_of(number)));
}

inline Number Pool::choose() {
    switch (selector_) {
        case Selector::lowest:
            return free_.lowest_free();
        case Selector::random:
            return choose_at_random();
        case Selector::shuffled:
            return choose_next_turn();
        case Selector::in_order:
            return next_in_order();
        default:
            return free_.next_free(next_in_order());
    }
}

Number Pool::choose_at_random() {
    const auto below = [this](std::uint64_t end) {
        return std::uniform_int_distribution<std::uint64_t>{0, end - 1}(random_);
    };
    // Guessing is cheaper than counting while most guesses succeed. Both ways are uniform.
    for (int guesses = free_.count() > free_.size() / 4 ? 4 : 0; guesses > 0; --guesses) {
        if (const Number number = free_.at(below(free_.size())); free_.is_free(number)) {
            return number;
        }
    }
    return free_.nth_free(below(free_.count()));
}

Number Pool::choose_next_turn() {
    std::uint64_t turn =
        turns_->taken.next_absent(place_ ? turn_of(*place_) + std::uint64_t{1} : 0);
    if (turn >= free_.size()) {
        turn = turns_->taken.next_absent(0);
    }
    return free_.at(turns_->shuffle.index_at(turn));
}

void Pool::start_taking(Taking& taking) const {
    taking.place_before = place_;
    taking.random_before = random_;
}

void Pool::move_place(Taking& taking) {
    place_ = taking.number;
    taking.moved_place = true;
}

void Pool::give_back(Number number) {
    free_.give_back(number);
    if (turns_) {
        turns_->taken.erase(turn_of(number));
    }
}

}  // namespace numberpool
