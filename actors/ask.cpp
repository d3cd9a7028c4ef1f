#include "actors/ask.hpp"

namespace actors::detail {

void Race::start() {
    auto self = shared_from_this();
    if (!home_.is_current()) {
        return home_.post([self] { self->start(); });
    }
    const auto end_with = [self](AskFailure failure) {
        return [self, failure] {
            if (self->finish()) {
                self->give_up(failure);
            }
        };
    };
    if (attempts_ == 0) {
        return home_.post(end_with(AskFailure::no_routees));
    }
    deadline_ = home_.scheduler().after(timing_.within, end_with(AskFailure::timeout));
    if (!deadline_.is_pending()) {
        return home_.post(end_with(AskFailure::unanswered));
    }
    attempt_next();
}

bool Race::finish() {
    pause_.cancel();
    deadline_.cancel();
    return !std::exchange(finished_, true);
}

void Race::attempt_failed(AskFailure failure) {
    if (finished_) {
        return;
    }
    all_declined_ = all_declined_ && failure == AskFailure::declined;
    if (++failed_ == attempts_) {
        finish();
        give_up(all_declined_ ? AskFailure::declined : AskFailure::unanswered);
    } else {
        attempt_next();
    }
}

void Race::attempt_next() {
    pause_.cancel();
    while (started_ < attempts_) {
        attempt(started_++);
        if (timing_.interval > Duration::zero() && started_ < attempts_) {
            pause_ = home_.scheduler().after(timing_.interval, [this] { attempt_next(); });
            return;
        }
    }
}

}  // namespace actors::detail
