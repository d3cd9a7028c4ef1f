#include "actors/cell.hpp"

namespace actors::detail {

Cell::Cell(std::shared_ptr<Runtime> runtime, CellPtr parent, std::string path,
           const MessageType& type, Factory factory, SpawnOptions options)
    : dispatcher_(*options.dispatcher),
      mailbox_(type, options.mailbox_capacity),
      will_receive_(std::move(options.will_receive)),
      runtime_(std::move(runtime)),
      parent_(std::move(parent)),
      path_(std::move(path)),
      factory_(std::move(factory)),
      category_(std::move(options.category)) {}

ActorInfo Cell::info() const {
    State state = state_;
    if (state != State::stopped && gate_.any(stop_wanted)) {
        state = State::stopping;
    } else if (state == State::running && gate_.any(paused)) {
        state = State::paused;
    }
    return {.path = path_,
            .state = state,
            .mailbox = mailbox_.depth(),
            .handled = handled_.get(),
            .restarts = incarnation(),
            .active = is_active(),
            .busy = is_busy_.get()};
}

bool Cell::require_own_thread() const {
    if (is_stopped()) {
        return false;
    }
    if (!dispatcher_.is_current()) {
        throw std::logic_error("this call must be made on the dispatcher of " + path_);
    }
    return true;
}

Delivery Cell::screen(const void* message) const {
    if (mailbox_.bars.any(Mailbox::closed)) {
        return Delivery::stopped;
    }
    const std::string_view subject = mailbox_.type().subject(message);
    const bool is_wanted = will_receive_ ? will_receive_(subject) : !subject.empty();
    return is_wanted ? Delivery::accepted : Delivery::refused;
}

Delivery Cell::noted(Delivery delivery, const void* message) {
    if (delivery == Delivery::stopped) {
        runtime_->report_failed_send(mailbox_.type().subject(message), path_, "stopped");
    }
    return delivery;
}

Delivery Cell::send(void* message) {
    if (const Delivery delivery = screen(message); delivery != Delivery::accepted) {
        return noted(delivery, message);
    }
    if (dispatcher_.is_current()) {
        const Delivery delivery = mailbox_.push(message);
        if (delivery == Delivery::accepted) {
            dispatcher_.run_queue_->add(*this);
        }
        return noted(delivery, message);
    }
    const auto [delivery, needs_wake] = mailbox_.push_from_afar(message);
    if (needs_wake) {
        wake();
    }
    return noted(delivery, message);
}

void Cell::send_or_report(void* message) {
    report_refusal(send(message), message);
}

void Cell::report_refusal(Delivery delivery, const void* message) {
    if (delivery == Delivery::full || delivery == Delivery::refused) {
        runtime_->report_failed_send(mailbox_.type().subject(message), path_,
                                     delivery == Delivery::full ? "mailbox full" : "refused");
    }
}

Receipt Cell::send_after(Duration delay, void* message) {
    if (const Delivery delivery = screen(message); delivery != Delivery::accepted) {
        return {noted(delivery, message)};
    }
    if (dispatcher_.scheduler().is_shut_down()) {
        return {Delivery::refused};
    }
    const Receipt receipt = mailbox_.delay(message, [this, delay](Ticket ticket) {
        return dispatcher_.scheduler().after(delay, [self = shared_from_this(), ticket] {
            self->mailbox_.release(ticket);
            self->schedule_if_needed();
        });
    });
    return {noted(receipt.delivery, message), receipt.ticket};
}

Receipt Cell::park(void* message) {
    const Delivery delivery = require_own_thread() ? screen(message) : Delivery::stopped;
    const Receipt receipt =
        delivery == Delivery::accepted ? mailbox_.park(message) : Receipt{delivery};
    return {noted(receipt.delivery, message), receipt.ticket};
}

bool Cell::hand_over(void* message) {
    if (gate_.any() || mailbox_.bars.any() || !dispatcher_.is_current() || is_busy_.get() ||
        mailbox_.has_queued()) {
        return false;
    }
    return supervised(FailureKind::exception, [&] { deliver(message); });
}

void Cell::set_active(bool active) {
    if (gate_.set(inactive, !active) && active) {
        wake();
    }
}

void Cell::poison() {
    if (mailbox_.bars.set(Mailbox::closed)) {
        notify(Notice::Kind::poison);
    }
}

void Cell::kill() {
    notify(Notice::Kind::kill);
}

void Cell::drain_and_stop() {
    mailbox_.bars.set(Mailbox::shut_down);
    is_draining_ = true;
    wake();
}

void Cell::notify(Notice::Kind kind, CellPtr watched) {
    mailbox_.push_notice(std::make_unique<Notice>(kind, std::move(watched)));
    wake();
}

void Cell::wake() {
    if (is_stopped()) {
        return;
    }
    if (dispatcher_.is_current()) {
        return schedule_if_needed();
    }
    dispatcher_.post([self = shared_from_this()] {
        if (self->has_work()) {
            self->dispatcher_.run_queue_->add_and_run(*self);
        }
    });
}

void Cell::schedule_if_needed() {
    if (has_work()) {
        dispatcher_.run_queue_->add(*this);
    }
}

bool Cell::has_work() const {
    return !gate_.any(halted) &&
           (mailbox_.has_queued() || is_draining_ || (extras_ && !extras_->waiting_turns.empty()));
}

bool Cell::can_work(unsigned obstacles) const {
    return !gate_.any(obstacles) && !is_busy_.get();
}

std::size_t Cell::run(std::size_t budget) {
    std::size_t done = 0;
    while (done < budget && (run_waiting_turn() || receive_one())) {
        ++done;
    }
    if (is_draining_ && can_work(halted) && mailbox_.is_drained()) {
        stop();
    }
    return done;
}

void Cell::take_turn(std::uint32_t incarnation, Task task) {
    if (incarnation != incarnation_.get() || gate_.any(stop_wanted)) {
        return;
    }
    if (can_work(halted) && (!extras_ || extras_->waiting_turns.empty())) {
        supervised(FailureKind::exception, task);
    } else {
        extras().waiting_turns.push_back(std::move(task));
    }
    schedule_if_needed();
}

bool Cell::run_waiting_turn() {
    if (!extras_ || extras_->waiting_turns.empty() || !can_work(halted)) {
        return false;
    }
    const Task task = std::move(extras_->waiting_turns.front());
    extras_->waiting_turns.pop_front();
    supervised(FailureKind::exception, task);
    return true;
}

bool Cell::receive_next() {
    if (!require_own_thread()) {
        return false;
    }
    const bool has_received = receive_one();
    schedule_if_needed();
    return has_received;
}

bool Cell::receive_one() {
    if (!mailbox_.has_queued() || !can_work(halted | inactive)) {
        return false;
    }
    LetterPtr letter;
    const Letter* examined = nullptr;
    const bool has_succeeded = supervised(FailureKind::exception, [&] {
        letter = mailbox_.take_first([&](const Letter& queued) {
            examined = &queued;
            return queued.message == nullptr || actor_->selects(queued.message);
        });
        if (letter && letter->message != nullptr) {
            deliver(letter->message);
        }
    });
    if (!has_succeeded) {
        // A message on which the filter throws must go too, or it would fail every new instance.
        extras().failed_letter =
            letter ? std::move(letter)
                   : mailbox_.take_first([&](const Letter& queued) { return &queued == examined; });
        return true;
    }
    if (letter && letter->message == nullptr) {
        handle(static_cast<const Notice&>(*letter));
    }
    return letter != nullptr;
}

void Cell::deliver(void* message) {
    handled_.add(1);
    actor_->deliver(message);
}

void Cell::handle(const Notice& notice) {
    if (notice.kind == Notice::Kind::poison) {
        stop();
    } else if (notice.kind == Notice::Kind::kill) {
        supervised(FailureKind::killed, [] { throw std::runtime_error("killed"); });
    } else if (extras().watched.erase(notice.watched) != 0) {
        supervised(FailureKind::exception,
                   [&] { actor_->on_terminated(ActorRef(notice.watched)); });
    }
}

void* Cell::failed_message() const {
    return extras_ && extras_->failed_letter ? extras_->failed_letter->message : nullptr;
}

Cell::Extras& Cell::extras() {
    if (!extras_) {
        extras_ = std::make_unique<Extras>();
    }
    return *extras_;
}

}  // namespace actors::detail
