#include "actors/event_stream.hpp"

#include "actors/cell.hpp"

namespace actors {

struct EventStream::Subscriber {
    Subscription id;
    ActorRef actor;
    Function<void(const Shared&)> handler;
    bool is_cancelled = false;

    // Sending to an actor that is on its way out would make a dead letter of every dead letter.
    [[nodiscard]] bool has_ended() const {
        return is_cancelled || (actor && actor.cell()->mailbox().bars.any(detail::Mailbox::closed));
    }
};

void EventStream::unsubscribe(Subscription subscription) {
    const std::lock_guard lock(mutex_);
    for (const auto& subscriber : subscribers_) {
        subscriber->is_cancelled |= subscriber->id == subscription;
    }
    forget_ended();
}

void EventStream::log(LogLevel level, std::string source, std::string text) {
    LogEvent event;
    event.level = level;
    event.source = std::move(source);
    event.text = std::move(text);
    publish(std::move(event));
}

void EventStream::clear() {
    const std::lock_guard lock(mutex_);
    for (const auto& subscriber : subscribers_) {
        subscriber->is_cancelled = true;
    }
    forget_ended();
}

bool EventStream::is_diagnostic(const Event& event) {
    return dynamic_cast<const DeadLetter*>(&event) != nullptr ||
           dynamic_cast<const LogEvent*>(&event) != nullptr;
}

Subscription EventStream::add(ActorRef actor, Function<void(const Shared&)> handler) {
    const std::lock_guard lock(mutex_);
    const Subscription id{++subscriptions_};
    subscribers_.push_back(
        std::make_shared<Subscriber>(Subscriber{id, std::move(actor), std::move(handler)}));
    return id;
}

void EventStream::publish_shared(const Shared& event) {
    const std::lock_guard lock(mutex_);
    forget_ended();
    // A copy, because a handler may subscribe, unsubscribe or publish.
    for (const auto& subscriber : std::vector(subscribers_)) {
        if (!subscriber->has_ended()) {
            subscriber->handler(event);
        }
    }
}

void EventStream::forget_ended() {
    // The handlers die only when the list is whole again, as their destructors may come back here.
    const auto before = subscribers_;
    std::erase_if(subscribers_, [](const auto& subscriber) { return subscriber->has_ended(); });
}

}  // namespace actors
