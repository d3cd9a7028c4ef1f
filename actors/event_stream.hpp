#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "actors/ref.hpp"

namespace actors {

/// The base of everything on the event stream.
struct Event {
    virtual ~Event() = default;
};

enum class LogLevel : std::uint8_t { debug, info, warning, error };

struct LogEvent : Event {
    LogLevel level = LogLevel::info;
    std::string source;  ///< Usually an actor's path.
    std::string text;
};

/// Describes a message that reached nobody. The message itself is not kept.
struct DeadLetter : Event {
    std::string subject;
    std::string sender;  ///< The actor whose send failed. Empty for mail left over at a stop.
    std::string recipient;
    std::string reason;
    TimePoint time;
};

enum class Subscription : std::uint64_t {};

/// Publishes events to those who subscribed to their type or to a base of it. Any thread may call
/// it. Handlers run on the publisher's thread, one at a time, and must neither block nor throw.
class EventStream {
public:
    template <class E>
    Subscription subscribe(Function<void(const E&)> handler) {
        return add({}, [handle = std::move(handler)](const Shared& event) {
            if (const auto* wanted = dynamic_cast<const E*>(event.get())) {
                handle(*wanted);
            }
        });
    }

    /// The actor is sent each event as a std::shared_ptr<const E>, until it stops. One that it does
    /// not accept becomes a dead letter, unless it is itself a dead letter or a log event.
    template <class E, class M>
    Subscription subscribe(const Ref<M>& actor) {
        return add(actor, [actor](const Shared& event) {
            if (auto wanted = std::dynamic_pointer_cast<const E>(event)) {
                if (is_diagnostic(*event)) {
                    actor.tell(M(std::move(wanted)));
                } else {
                    actor.offer(M(std::move(wanted)));
                }
            }
        });
    }

    /// On return the handler is not running on another thread, and never runs again.
    void unsubscribe(Subscription subscription);

    template <class E>
    void publish(E event) {
        publish_shared(std::make_shared<const E>(std::move(event)));
    }

    void log(LogLevel level, std::string source, std::string text);

    /// Ends every subscription.
    void clear();

private:
    using Shared = std::shared_ptr<const Event>;
    struct Subscriber;

    static bool is_diagnostic(const Event& event);
    Subscription add(ActorRef actor, Function<void(const Shared&)> handler);
    void publish_shared(const Shared& event);
    void forget_ended();

    std::recursive_mutex mutex_;
    std::vector<std::shared_ptr<Subscriber>> subscribers_;
    std::uint64_t subscriptions_ = 0;
};

}  // namespace actors
