#include "actors/cell.hpp"

namespace actors::detail {

void Cell::launch() {
    soon([](Cell& self) {
        if (self.state_ == State::starting) {
            self.construct(nullptr);
        }
    });
}

void Cell::construct(const Failure* cause) {
    is_alive_ = supervised(FailureKind::start, [&] {
        actor_ = factory_();
        if (!actor_) {
            throw std::logic_error("the factory made no actor");
        }
        actor_->cell_ = this;
        cause != nullptr ? actor_->post_restart(*cause) : actor_->pre_start();
    });
    state_ = State::running;
    // Without an instance it must stay shut, even if a stray resume lifts its pause.
    gate_.set(unready, !is_alive_);
    schedule_if_needed();
}

Failure Cell::failure_from(FailureKind kind, std::exception_ptr error) const {
    Failure failure{kind, std::move(error), "an exception of unknown type", path_};
    try {
        std::rethrow_exception(failure.error);
    } catch (const DeathPact& pact) {
        failure.kind = FailureKind::death_pact;
        failure.what = pact.what();
    } catch (const std::exception& exception) {
        failure.what = exception.what();
    } catch (...) {
        return failure;
    }
    return failure;
}

void Cell::fail(Failure failure) {
    runtime_->events.log(LogLevel::error, path_, "failed: " + failure.what);
    report_to_parent(std::move(failure));
}

void Cell::report_to_parent(Failure failure) {
    hold(true);
    if (!parent_) {
        return stop();
    }
    // The decision is a turn of the parent's, so it waits while the parent has trouble of its own.
    Task decide = [child = shared_from_this(), failed = incarnation(), cause = std::move(failure)] {
        if (child->incarnation() == failed && !child->gate_.any(stop_wanted)) {
            child->parent_->supervise(child, cause);
        }
    };
    parent_->dispatcher_.post([supervisor = parent_, turn = std::move(decide)]() mutable {
        supervisor->take_turn(supervisor->incarnation(), std::move(turn));
    });
}

void Cell::supervise(const CellPtr& child, const Failure& failure) {
    // If `decide` throws, the child shares this actor's fate as it does after an escalation.
    extras().escalated_child = child;
    const Supervision supervision = actor_->supervision();
    const Directive directive = supervision.decide(failure);
    if (directive == Directive::escalate) {
        return report_to_parent(failure);
    }
    extras_->escalated_child.reset();
    if (directive == Directive::resume) {
        return child->soon([failure](Cell& failed) { failed.resume(failure); });
    }
    const auto affected = supervision.all_for_one ? children() : std::vector{child};
    bool may_restart = directive == Directive::restart;
    for (const CellPtr& one : affected) {
        may_restart = may_restart && one->restart_budget_.spend(supervision, dispatcher_.now());
        one->hold(true);
    }
    for (const CellPtr& one : affected) {
        if (may_restart) {
            one->soon([failure](Cell& self) { self.restart(failure); });
        } else {
            one->stop();
        }
    }
}

void Cell::resume(const Failure& cause) {
    if (state_ != State::running) {
        return;
    }
    if (!is_alive_) {
        return restart(cause);
    }
    const LetterPtr dropped = std::move(extras().failed_letter);
    const CellPtr child = std::move(extras_->escalated_child);
    hold(false);
    if (child) {
        child->soon([cause](Cell& failed) { failed.resume(cause); });
    }
}

void Cell::restart(const Failure& cause) {
    if (state_ == State::starting) {
        return hold(false);
    }
    if (state_ != State::running || gate_.any(stop_wanted)) {
        return;
    }
    state_ = State::restarting;
    gate_.set(unready);
    hold(true);
    extras().cause = cause;
    extras_->escalated_child.reset();
    if (is_alive_) {
        run_last_hook([&] { actor_->pre_restart(cause); });
    } else {
        const Turn turn(*this);
        for (const CellPtr& child : children()) {
            unwatch(child);
            child->stop();
        }
    }
    proceed();
}

void Cell::stop() {
    mailbox_.bars.set(Mailbox::closed);
    gate_.set(stop_wanted);
    soon([](Cell& self) { self.begin_stop(); });
}

void Cell::begin_stop() {
    if (state_ >= State::stopping) {
        return;
    }
    state_ = State::stopping;
    {
        // A child's hook that reaches back here must wait until all have been told.
        const Turn turn(*this);
        for (const CellPtr& child : children()) {
            child->stop();
        }
    }
    proceed();
}

void Cell::proceed() {
    if (state_ == State::stopping && !awaits_children()) {
        finish_stop();
    } else if (state_ == State::restarting && !gate_.any(stop_wanted) && !awaits_children()) {
        finish_restart();
    }
}

void Cell::finish_restart() {
    const Failure cause = std::exchange(extras_->cause, {});
    {
        const Turn turn(*this);
        actor_.reset();
        extras_->failed_letter.reset();
        incarnation_.add(1);
        std::exchange(extras_->waiting_turns, {}).clear();
    }
    ++runtime_->restarts;
    const auto kept = children();
    for (const CellPtr& child : kept) {
        child->hold(true);
    }
    hold(false);
    construct(&cause);
    if (is_alive_) {
        for (const CellPtr& child : kept) {
            child->soon([cause](Cell& self) { self.restart(cause); });
        }
    }
}

void Cell::finish_stop() {
    if (is_alive_) {
        run_last_hook([this] { actor_->post_stop(); });
    }
    discard();
    leave_tree();
}

void Cell::run_last_hook(const Task& hook) {
    is_alive_ = false;
    const Turn turn(*this);
    try {
        hook();
    } catch (...) {
        const Failure failure = failure_from(FailureKind::exception, std::current_exception());
        runtime_->events.log(LogLevel::error, path_, "failed while ending: " + failure.what);
    }
}

void Cell::discard() {
    const Turn turn(*this);
    actor_.reset();
    factory_ = {};
    while (extras_ && !extras_->watched.empty()) {
        unwatch(CellPtr(*extras_->watched.begin()));
    }
    extras_.reset();
    LetterList leftovers;
    mailbox_.end(leftovers);
    for (const Letter* letter = leftovers.first(); letter != nullptr; letter = letter->next) {
        if (letter->message != nullptr) {
            DeadLetter dead;
            dead.subject = mailbox_.type().subject(letter->message);
            dead.recipient = path_;
            dead.reason = "left over at the stop";
            runtime_->report(std::move(dead));
        }
    }
}

void Cell::abandon() {
    std::vector<CellPtr> tree{shared_from_this()};
    for (std::size_t next = 0; next < tree.size(); ++next) {
        Cell& cell = *tree[next];
        // All are shut first, because a destructor may send to any of them.
        cell.mailbox_.bars.set(Mailbox::closed);
        cell.gate_.set(stop_wanted);
        cell.state_ = State::stopped;
        const auto below = cell.children();
        tree.insert(tree.end(), below.begin(), below.end());
    }
    for (; !tree.empty(); tree.pop_back()) {
        tree.back()->discard();
        tree.back()->leave_tree();
    }
}

}  // namespace actors::detail
