#include "actors/mailbox.hpp"

namespace actors::detail {

LetterList::~LetterList() {
    while (first_ != nullptr) {
        delete std::exchange(first_, first_->next);
    }
}

void LetterList::push(LetterPtr letter) {
    *end_ = letter.release();
    end_ = &(*end_)->next;
}

void LetterList::take_over(LetterList& other) {
    if (other.first_ != nullptr) {
        *end_ = std::exchange(other.first_, nullptr);
        end_ = std::exchange(other.end_, &other.first_);
    }
}

Delivery Mailbox::admission() const {
    if (bars.any()) {
        return bars.any(closed) ? Delivery::stopped : Delivery::refused;
    }
    return is_full() ? Delivery::full : Delivery::accepted;
}

Mailbox::Arrival Mailbox::push_from_afar(void* message) {
    const std::lock_guard lock(mutex_);
    if (const Delivery delivery = admission(); delivery != Delivery::accepted) {
        return {delivery};
    }
    inbox_.push(type_.move_into_letter(message));
    ++inbox_count_;
    shared_count_.add(1);
    const bool is_first = !has_inbox_.get();
    has_inbox_.set(true);
    return {Delivery::accepted, is_first};
}

void Mailbox::push_notice(LetterPtr notice) {
    const std::lock_guard lock(mutex_);
    if (!has_ended_) {
        inbox_.push(std::move(notice));
        has_inbox_.set(true);
    }
}

Receipt Mailbox::delay(void* message, const Function<Timer(Ticket)>& start_timer) {
    const std::lock_guard lock(mutex_);
    if (const Delivery delivery = admission(); delivery != Delivery::accepted) {
        return {delivery};
    }
    const Ticket ticket{++tickets_};
    Timer timer = start_timer(ticket);
    LetterPtr letter = type_.move_into_letter(message);
    letter->ticket = ticket;
    shelves().delayed.emplace(ticket, Delayed{std::move(letter), std::move(timer)});
    shared_count_.add(1);
    return {Delivery::accepted, ticket};
}

Delivery Mailbox::push(void* message) {
    const Delivery delivery = admission();
    if (delivery == Delivery::accepted) {
        enqueue(type_.move_into_letter(message));
    }
    return delivery;
}

bool Mailbox::enqueue(LetterPtr letter) {
    if (!letter) {
        return false;
    }
    // What other threads sent earlier may have caused this letter, and must stay ahead of it.
    if (has_inbox_.get()) {
        collect();
    }
    queue_.push(std::move(letter));
    own_count_.add(1);
    return true;
}

void Mailbox::collect() {
    const std::lock_guard lock(mutex_);
    queue_.take_over(inbox_);
    own_count_.add(inbox_count_);
    shared_count_.subtract(std::exchange(inbox_count_, 0));
    has_inbox_.set(false);
}

Receipt Mailbox::park(void* message) {
    const std::lock_guard lock(mutex_);
    if (const Delivery delivery = admission(); delivery != Delivery::accepted) {
        return {delivery};
    }
    const Ticket ticket{++tickets_};
    LetterPtr letter = type_.move_into_letter(message);
    letter->ticket = ticket;
    shelves().parked.emplace(ticket, std::move(letter));
    shared_count_.add(1);
    return {Delivery::accepted, ticket};
}

LetterPtr Mailbox::take_parked(Ticket ticket) {
    const std::lock_guard lock(mutex_);
    const auto node = shelves().parked.extract(ticket);
    if (!node) {
        return nullptr;
    }
    shared_count_.subtract(1);
    return std::move(node.mapped());
}

LetterPtr Mailbox::take_delayed(Ticket ticket) {
    const std::lock_guard lock(mutex_);
    const auto node = shelves().delayed.extract(ticket);
    if (!node) {
        return nullptr;
    }
    shared_count_.subtract(1);
    return std::move(node.mapped().letter);
}

LetterPtr Mailbox::take(Ticket ticket) {
    if (ticket == Ticket::none) {
        return nullptr;
    }
    if (LetterPtr letter = take_parked(ticket)) {
        return letter;
    }
    if (LetterPtr letter = take_delayed(ticket)) {
        return letter;
    }
    return take_first([ticket](const Letter& letter) { return letter.ticket == ticket; });
}

Letter* Mailbox::find_queued(const Function<bool(std::string_view)>& is_wanted) {
    collect();
    for (Letter* letter = queue_.first(); letter != nullptr; letter = letter->next) {
        if (letter->message != nullptr && is_wanted(type_.subject(letter->message))) {
            // Plain sends are spared the cost of a ticket until somebody looks.
            if (letter->ticket == Ticket::none) {
                const std::lock_guard lock(mutex_);
                letter->ticket = Ticket{++tickets_};
            }
            return letter;
        }
    }
    return nullptr;
}

Letter* Mailbox::find_parked(Ticket after) {
    const std::lock_guard lock(mutex_);
    const auto& parked = shelves().parked;
    const auto found = parked.upper_bound(after);
    return found == parked.end() ? nullptr : found->second.get();
}

bool Mailbox::is_drained() {
    const std::lock_guard lock(mutex_);
    return depth() == 0;
}

void Mailbox::end(LetterList& leftovers) {
    const std::lock_guard lock(mutex_);
    bars.set(closed);
    has_ended_ = true;
    leftovers.take_over(queue_);
    leftovers.take_over(inbox_);
    if (const auto shelved = std::move(shelves_)) {
        for (auto& [ticket, letter] : shelved->parked) {
            leftovers.push(std::move(letter));
        }
        for (auto& [ticket, delayed] : shelved->delayed) {
            leftovers.push(std::move(delayed.letter));
        }
    }
    inbox_count_ = 0;
    has_inbox_.set(false);
    own_count_.set(0);
    shared_count_.set(0);
}

Mailbox::Shelves& Mailbox::shelves() {
    if (!shelves_) {
        shelves_ = std::make_unique<Shelves>();
    }
    return *shelves_;
}

}  // namespace actors::detail
