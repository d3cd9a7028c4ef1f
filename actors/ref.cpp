#include "actors/ref.hpp"

#include <array>
#include <boost/core/demangle.hpp>
#include <regex>

#include "actors/cell.hpp"

namespace actors {

using detail::Mailbox;

std::string detail::demangle(const std::type_info& type) {
    return boost::core::demangle(type.name());
}

std::string_view to_string(State state) {
    static constexpr std::array names{"starting",   "running",  "paused",
                                      "restarting", "stopping", "stopped"};
    return names.at(static_cast<std::size_t>(state));
}

const std::string& ActorRef::path() const {
    return cell_->path();
}

std::string_view ActorRef::name() const {
    return cell_->name();
}

Dispatcher& ActorRef::dispatcher() const {
    return cell_->dispatcher();
}

ActorInfo ActorRef::info() const {
    return cell_->info();
}

bool ActorRef::is_stopped() const {
    return !cell_ || cell_->is_stopped();
}

std::size_t ActorRef::mailbox_depth() const {
    return cell_->mailbox().depth();
}

bool ActorRef::is_full() const {
    return cell_->mailbox().is_full();
}

bool ActorRef::takes(const std::type_info& type) const {
    return cell_ && cell_->mailbox().type().id == type;
}

void ActorRef::stop() const {
    if (cell_) {
        cell_->stop();
    }
}

void ActorRef::poison() const {
    cell_->poison();
}

void ActorRef::drain_and_stop() const {
    cell_->drain_and_stop();
}

void ActorRef::kill() const {
    cell_->kill();
}

void ActorRef::activate() const {
    cell_->set_active(true);
}

void ActorRef::deactivate() const {
    cell_->set_active(false);
}

void ActorRef::set_suspended(bool suspended) const {
    cell_->mailbox().bars.set(Mailbox::suspended, suspended);
}

void ActorRef::shut_down() const {
    cell_->mailbox().bars.set(Mailbox::shut_down);
}

bool ActorRef::is_suspended() const {
    return cell_->mailbox().bars.any(Mailbox::suspended);
}

bool ActorRef::is_shut_down() const {
    return cell_->mailbox().bars.any(Mailbox::shut_down);
}

std::string ActorRef::category() const {
    return cell_->category();
}

void ActorRef::set_category(std::string category) const {
    cell_->set_category(std::move(category));
}

bool ActorRef::receive_next() const {
    // The handler may destroy this reference, and stop the actor.
    return detail::CellPtr(cell_)->receive_next();
}

bool ActorRef::unpark(Ticket ticket) const {
    if (!cell_->require_own_thread() || !cell_->mailbox().unpark(ticket)) {
        return false;
    }
    cell_->schedule_if_needed();
    return true;
}

Delivery ActorRef::send(void* message) const {
    return cell_ ? cell_->send(message) : Delivery::stopped;
}

Receipt ActorRef::send_after(Duration delay, void* message) const {
    return cell_ ? cell_->send_after(delay, message) : Receipt{};
}

Receipt ActorRef::send_parked(void* message) const {
    return cell_ ? cell_->park(message) : Receipt{};
}

void ActorRef::send_or_report(void* message) const {
    if (cell_) {
        cell_->send_or_report(message);
    }
}

bool ActorRef::deliver_now(void* message) const {
    return cell_ && cell_->hand_over(message);
}

detail::Letter* ActorRef::find_due(Match match, std::string_view subject) const {
    if (!cell_->require_own_thread() || !cell_->is_active()) {
        return nullptr;
    }
    if (match != Match::pattern) {
        return cell_->mailbox().find_queued(
            [&](std::string_view queued) { return match == Match::any || queued == subject; });
    }
    const std::regex pattern(subject.begin(), subject.end());
    return cell_->mailbox().find_queued([&](std::string_view queued) {
        return std::regex_match(queued.begin(), queued.end(), pattern);
    });
}

detail::Letter* ActorRef::find_parked(Ticket after) const {
    const bool may_look = cell_->require_own_thread() && cell_->is_active();
    return may_look ? cell_->mailbox().find_parked(after) : nullptr;
}

std::unique_ptr<detail::Letter> ActorRef::extract(Ticket ticket) const {
    if (!cell_->require_own_thread()) {
        return nullptr;
    }
    auto letter = cell_->mailbox().take(ticket);
    // It may have been the last that a draining actor waited for.
    cell_->schedule_if_needed();
    return letter;
}

}  // namespace actors
