#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "actors/dispatcher.hpp"
#include "actors/message.hpp"

namespace actors {

enum class State : std::uint8_t {
    starting,
    running,
    paused,  ///< It or an ancestor has failed, and a supervisor has yet to decide.
    restarting,
    stopping,
    stopped,
};

std::string_view to_string(State state);

struct ActorInfo {
    std::string path;
    State state = State::stopped;
    std::size_t mailbox = 0;  ///< Pending messages, with the delayed and the parked.
    std::uint64_t handled = 0;
    std::uint64_t restarts = 0;
    bool active = false;
    bool busy = false;  ///< In a handler at this moment.
};

/// The outcome of a send that can be taken back.
struct Receipt {
    Delivery delivery = Delivery::stopped;
    Ticket ticket = Ticket::none;
    explicit operator bool() const { return delivery == Delivery::accepted; }
};

/// A pending message, or nothing. The pointer is good until the message leaves the mailbox.
template <class M>
struct Peeked {
    Ticket ticket = Ticket::none;
    M* message = nullptr;
    explicit operator bool() const { return message != nullptr; }
};

template <class M>
class Ref;

/// A reference to an actor of any message type. It stays good across restarts and may outlive the
/// actor and its system. An empty one may be compared, tested, stopped, sent to and asked
/// is_stopped(), but nothing else. Any thread may call what is not marked "own thread"; those
/// calls throw std::logic_error off the actor's dispatcher.
class ActorRef {
public:
    ActorRef() = default;
    explicit ActorRef(std::shared_ptr<detail::Cell> cell) : cell_(std::move(cell)) {}

    explicit operator bool() const { return cell_ != nullptr; }
    bool operator==(const ActorRef&) const = default;

    [[nodiscard]] const std::string& path() const;
    [[nodiscard]] std::string_view name() const;
    [[nodiscard]] Dispatcher& dispatcher() const;
    [[nodiscard]] ActorInfo info() const;
    [[nodiscard]] bool is_stopped() const;
    [[nodiscard]] std::size_t mailbox_depth() const;
    [[nodiscard]] bool is_full() const;

    /// The typed reference, or an empty one if the actor takes another type.
    template <class M>
    [[nodiscard]] Ref<M> as() const {
        return takes(typeid(M)) ? Ref<M>(cell_) : Ref<M>();
    }

    /// Stops it after its current message; other mail becomes dead letters. If it and all below it
    /// are idle on the caller's dispatcher, it has stopped and its name is free on return.
    void stop() const;

    /// Stops it once the mail now queued has been handled. Later mail becomes dead letters.
    void poison() const;

    /// Shuts admission down, then stops it once all the mail that it accepted has been handled.
    void drain_and_stop() const;

    /// Makes it fail, in queue order, with FailureKind::killed.
    void kill() const;

    /// While it is inactive mail queues, but is neither received, handed over nor peeked at.
    /// Actors start active. Immediate on its own thread. A restart does not change it.
    void activate() const;
    void deactivate() const;

    /// Both refuse new mail, hand_over and park included; queued mail is still handled.
    void set_suspended(bool suspended) const;
    void shut_down() const;
    [[nodiscard]] bool is_suspended() const;
    [[nodiscard]] bool is_shut_down() const;

    [[nodiscard]] std::string category() const;
    /// Throws std::invalid_argument for an empty category.
    void set_category(std::string category) const;

    /// Own thread. Handles one due message now, if it is idle, and returns whether it did.
    bool receive_next() const;

    /// Own thread. Destroys a pending message, and returns whether there was one. Logarithmic for
    /// parked and delayed mail, linear for queued mail.
    bool remove(Ticket ticket) const { return extract(ticket) != nullptr; }

    /// Own thread. Moves a parked message to the end of the queue.
    bool unpark(Ticket ticket) const;

    /// For the library's own use.
    [[nodiscard]] const std::shared_ptr<detail::Cell>& cell() const { return cell_; }

protected:
    enum class Match : std::uint8_t { any, exact, pattern };

    [[nodiscard]] Delivery send(void* message) const;
    [[nodiscard]] Receipt send_after(Duration delay, void* message) const;
    [[nodiscard]] Receipt send_parked(void* message) const;
    void send_or_report(void* message) const;
    [[nodiscard]] bool deliver_now(void* message) const;
    [[nodiscard]] detail::Letter* find_due(Match match, std::string_view subject) const;
    [[nodiscard]] detail::Letter* find_parked(Ticket after) const;
    [[nodiscard]] std::unique_ptr<detail::Letter> extract(Ticket ticket) const;

private:
    [[nodiscard]] bool takes(const std::type_info& type) const;

    std::shared_ptr<detail::Cell> cell_;
};

/// A reference to an actor that receives `M`, which may be move-only. An `M&&` argument is moved
/// from only if it is accepted.
template <class M>
class Ref : public ActorRef {
public:
    Ref() = default;

    /// Queues the message. On the actor's own thread this takes no lock.
    Delivery tell(M&& message) const { return send(&message); }
    Delivery tell(const M& message) const { return tell(M(message)); }

    /// The message takes its place in the mailbox now, and joins the queue after `delay`.
    Receipt tell_after(Duration delay, M&& message) const { return send_after(delay, &message); }

    /// Sends a copy every `interval`. One that is not accepted becomes a dead letter.
    Timer tell_every(Duration interval, M message) const {
        return dispatcher().scheduler().every(
            interval, [self = *this, original = std::move(message)] { self.offer(M(original)); });
    }

    /// For a sender that can do nothing about a refusal: any refusal is recorded as a dead letter.
    void offer(M&& message) const { send_or_report(&message); }

    /// Runs the actor's `receive` within this call, and never queues. Returns false, having done
    /// nothing, unless the actor is on the caller's dispatcher, running, active, admitting mail,
    /// outside any handler and without queued mail; parked and delayed mail do not matter. Also
    /// returns false if `receive` throws, which goes to the actor's supervisor as usual.
    [[nodiscard]] bool hand_over(M& message) const { return deliver_now(&message); }

    /// Own thread. Keeps the message as mail that is not receivable. It counts towards the depth
    /// and the capacity, survives a restart, and becomes a dead letter when the actor stops.
    [[nodiscard]] Receipt park(M&& message) const { return send_parked(&message); }

    /// Own thread. The oldest parked message, or the oldest that was parked after `after`.
    [[nodiscard]] Peeked<M> peek_parked(Ticket after = Ticket::none) const {
        return peeked(find_parked(after));
    }

    /// Own thread. The oldest due message: any, with this subject, or with a subject that the
    /// ECMAScript regular expression matches whole.
    [[nodiscard]] Peeked<M> peek() const { return peeked(find_due(Match::any, {})); }
    [[nodiscard]] Peeked<M> peek(std::string_view subject) const {
        return peeked(find_due(Match::exact, subject));
    }
    [[nodiscard]] Peeked<M> peek_matching(std::string_view pattern) const {
        return peeked(find_due(Match::pattern, pattern));
    }

    /// Own thread. Like remove(), but returns the message.
    [[nodiscard]] std::optional<M> take(Ticket ticket) const {
        const auto letter = extract(ticket);
        if (!letter) {
            return std::nullopt;
        }
        return std::optional<M>(std::move(*static_cast<M*>(letter->message)));
    }

private:
    friend class ActorRef;
    explicit Ref(std::shared_ptr<detail::Cell> typed) : ActorRef(std::move(typed)) {}

    static Peeked<M> peeked(detail::Letter* letter) {
        return letter ? Peeked<M>{letter->ticket, static_cast<M*>(letter->message)} : Peeked<M>{};
    }
};

}  // namespace actors
