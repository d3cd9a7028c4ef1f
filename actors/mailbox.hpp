#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <utility>

#include "actors/flags.hpp"
#include "actors/ref.hpp"

namespace actors::detail {

using LetterPtr = std::unique_ptr<Letter>;

/// Owns letters, oldest first, and links them through their `next`.
class LetterList {
public:
    LetterList() = default;
    LetterList(const LetterList&) = delete;
    LetterList& operator=(const LetterList&) = delete;
    ~LetterList();

    [[nodiscard]] Letter* first() const { return first_; }
    void push(LetterPtr letter);
    void take_over(LetterList& other);

    template <class Predicate>
    LetterPtr take_first(const Predicate& is_wanted) {
        for (Letter** link = &first_; *link != nullptr; link = &(*link)->next) {
            if (is_wanted(**link)) {
                LetterPtr letter(std::exchange(*link, (*link)->next));
                if (std::exchange(letter->next, nullptr) == nullptr) {
                    end_ = link;
                }
                return letter;
            }
        }
        return nullptr;
    }

private:
    Letter* first_ = nullptr;
    Letter** end_ = &first_;
};

/// One actor's pending mail: queued, parked and delayed. Other threads leave theirs in a locked
/// inbox, which the actor's thread moves to the queue all at once. A letter without a message is a
/// notice of the runtime's, which keeps its place in the queue but does not count.
class Mailbox {
public:
    enum Bar : std::uint8_t { suspended = 1, shut_down = 2, closed = 4 };

    struct Arrival {
        Delivery delivery;
        bool needs_wake = false;
    };

    Mailbox(const MessageType& type, std::size_t capacity) : type_(type), capacity_(capacity) {}

    // Any thread.

    Flags bars;
    [[nodiscard]] const MessageType& type() const { return type_; }
    [[nodiscard]] std::size_t depth() const { return own_count_.get() + shared_count_.get(); }
    [[nodiscard]] bool is_full() const { return depth() >= capacity_; }
    Arrival push_from_afar(void* message);
    void push_notice(LetterPtr notice);

    /// `start_timer` must arrange for release() to be called with the ticket.
    Receipt delay(void* message, const Function<Timer(Ticket)>& start_timer);

    // The actor's thread.

    [[nodiscard]] bool has_queued() const { return queue_.first() != nullptr || has_inbox_.get(); }
    Delivery push(void* message);
    Receipt park(void* message);

    /// Moves a parked or a delayed message to the end of the queue.
    bool unpark(Ticket ticket) { return enqueue(take_parked(ticket)); }
    bool release(Ticket ticket) { return enqueue(take_delayed(ticket)); }

    template <class Predicate>
    LetterPtr take_first(const Predicate& is_wanted) {
        LetterPtr letter = queue_.take_first(is_wanted);
        if (!letter && has_inbox_.get()) {
            collect();
            letter = queue_.take_first(is_wanted);
        }
        if (letter && letter->message != nullptr) {
            own_count_.subtract(1);
        }
        return letter;
    }

    LetterPtr take(Ticket ticket);
    Letter* find_queued(const Function<bool(std::string_view subject)>& is_wanted);
    Letter* find_parked(Ticket after);

    /// Once admission is barred, true means that no more can come.
    bool is_drained();

    /// Hands over all that is pending. Not even a notice gets in afterwards.
    void end(LetterList& leftovers);

private:
    struct Delayed {
        LetterPtr letter;
        Timer timer;
    };

    /// Most actors never have any of these.
    struct Shelves {
        std::map<Ticket, LetterPtr> parked;
        std::map<Ticket, Delayed> delayed;
    };

    [[nodiscard]] Delivery admission() const;
    void collect();
    bool enqueue(LetterPtr letter);
    LetterPtr take_parked(Ticket ticket);
    LetterPtr take_delayed(Ticket ticket);
    Shelves& shelves();

    const MessageType& type_;
    const std::size_t capacity_;
    LetterList queue_;
    Gauge<std::size_t> own_count_;

    /// Guards all that follows.
    std::mutex mutex_;
    LetterList inbox_;
    std::size_t inbox_count_ = 0;
    Gauge<std::size_t> shared_count_;
    std::unique_ptr<Shelves> shelves_;
    std::uint64_t tickets_ = 0;
    Gauge<bool> has_inbox_;
    bool has_ended_ = false;
};

}  // namespace actors::detail
