#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "actors/ref.hpp"

namespace actors {

enum class AskFailure : std::uint8_t {
    timeout,
    declined,    ///< Everyone asked has said no.
    unanswered,  ///< Nobody is left to answer, and a request was refused or dropped.
    no_routees,
};

/// A value, or why there is none.
template <class R>
struct Answer {
    std::optional<R> value;
    AskFailure failure = AskFailure::unanswered;  ///< Means nothing if there is a value.
};

/// Travels in a request and answers it once, from any thread. Destroying it unused tells the asker
/// at once that no answer will come.
template <class R>
class Reply {
public:
    Reply() = default;
    explicit Reply(Function<void(Answer<R>)> sink) : sink_(std::move(sink)) {}
    Reply(Reply&&) noexcept = default;
    Reply& operator=(Reply&& other) noexcept {
        const Reply replaced(std::exchange(sink_, std::move(other.sink_)));
        return *this;
    }
    ~Reply() { finish({.failure = AskFailure::unanswered}); }

    void send(R value) { finish({.value = std::move(value)}); }
    void decline() { finish({.failure = AskFailure::declined}); }

private:
    void finish(Answer<R> answer) {
        if (const auto sink = std::move(sink_)) {
            sink(std::move(answer));
        }
    }

    Function<void(Answer<R>)> sink_;
};

struct AskTiming {
    /// From the first attempt to the timeout.
    Duration within = std::chrono::seconds(5);

    /// Between attempts; zero makes them all at once. A failed attempt starts the next early.
    Duration interval{};
};

namespace detail {

/// The attempts and timers of one first_reply. It lives on its dispatcher, and its deadline keeps
/// it alive.
class Race : public std::enable_shared_from_this<Race> {
public:
    Race(Dispatcher& home, std::size_t attempts, AskTiming timing)
        : home_(home), attempts_(attempts), timing_(timing) {}
    virtual ~Race() = default;
    void start();

protected:
    virtual void attempt(std::size_t index) = 0;
    virtual void give_up(AskFailure failure) = 0;

    /// Ends the race, and returns false if it had already ended.
    bool finish();
    void attempt_failed(AskFailure failure);
    [[nodiscard]] Dispatcher& home() const { return home_; }

private:
    void attempt_next();

    Dispatcher& home_;
    std::size_t attempts_;
    AskTiming timing_;
    std::size_t started_ = 0;
    std::size_t failed_ = 0;
    bool all_declined_ = true;
    bool finished_ = false;
    Timer deadline_;
    Timer pause_;
};

template <class R>
class RaceFor final : public Race {
public:
    RaceFor(Dispatcher& on, std::size_t attempts, AskTiming timing,
            Function<void(std::size_t, Reply<R>)> send, Function<void(Answer<R>)> done)
        : Race(on, attempts, timing), send_(std::move(send)), done_(std::move(done)) {}

private:
    void attempt(std::size_t index) override {
        const std::weak_ptr weak = std::static_pointer_cast<RaceFor>(shared_from_this());
        send_(index, Reply<R>([weak](Answer<R> answer) {
                  if (const auto race = weak.lock()) {
                      race->home().post([race, given = std::move(answer)]() mutable {
                          race->settle(std::move(given));
                      });
                  }
              }));
    }

    void settle(Answer<R> answer) {
        if (!answer.value) {
            attempt_failed(answer.failure);
        } else if (finish()) {
            report(std::move(answer));
        }
    }

    void give_up(AskFailure failure) override { report({.failure = failure}); }

    // Whichever thread lets go of the race last, the callbacks end on this one.
    void report(Answer<R> answer) {
        send_ = {};
        std::exchange(done_, {})(std::move(answer));
    }

    Function<void(std::size_t, Reply<R>)> send_;
    Function<void(Answer<R>)> done_;
};

}  // namespace detail

/// Calls `attempt(index, reply)` for up to `attempts` indexes in order, and gives `done` the first
/// value that any of them sends, or the failure. The attempts need not involve actors. Any thread
/// may call this and what follows. Both callbacks run on `home`, the attempts possibly within the
/// call, and `done` once and later.
template <class R>
void first_reply(Dispatcher& home, std::size_t attempts, AskTiming timing,
                 Function<void(std::size_t, Reply<R>)> attempt, Function<void(Answer<R>)> done) {
    std::make_shared<detail::RaceFor<R>>(home, attempts, timing, std::move(attempt),
                                         std::move(done))
        ->start();
}

/// Sends each routee the message `make(Reply<R>)`: all at once (scatter-gather), or in order with
/// `timing.interval` between them (tail-chopping).
template <class R, class M, class Make>
void ask_first(Dispatcher& home, std::vector<Ref<M>> routees, AskTiming timing, Make make,
               Function<void(Answer<R>)> done) {
    const auto attempts = routees.size();
    first_reply<R>(
        home, attempts, timing,
        [asked = std::move(routees), request = std::move(make)](std::size_t index,
                                                                Reply<R> reply) mutable {
            asked[index].tell(M(request(std::move(reply))));
        },
        std::move(done));
}

template <class R, class M, class Make>
void ask(Dispatcher& home, const Ref<M>& actor, Duration timeout, Make make,
         Function<void(Answer<R>)> done) {
    ask_first<R, M>(home, {actor}, {.within = timeout}, std::move(make), std::move(done));
}

}  // namespace actors
