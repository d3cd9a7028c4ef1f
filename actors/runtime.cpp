#include "actors/runtime.hpp"

#include <chrono>
#include <string>
#include <utility>

#include "actors/cell.hpp"

namespace actors::detail {
namespace {

constexpr std::size_t dead_letters_kept = 1000;
constexpr unsigned logged_in_a_row = 10;
constexpr std::chrono::minutes log_pause{5};

}  // namespace

void Runtime::report_failed_send(std::string_view subject, std::string_view recipient,
                                 std::string_view reason) {
    DeadLetter letter;
    letter.subject = subject;
    letter.recipient = recipient;
    letter.reason = reason;
    if (const Cell* sender = Cell::current()) {
        letter.sender = sender->path();
    }
    report(std::move(letter));
}

void Runtime::report(DeadLetter letter) {
    std::unique_lock lock(mutex_);
    if (has_ended_) {
        return;
    }
    letter.time = clock_.now();
    ++dead_letter_total_;
    if (dead_letters_.size() == dead_letters_kept) {
        dead_letters_.pop_front();
    }
    dead_letters_.push_back(letter);
    const unsigned ordinal = letter.time < silent_until_ ? 0 : ++logged_;
    if (ordinal == logged_in_a_row) {
        logged_ = 0;
        silent_until_ = letter.time + log_pause;
    }
    lock.unlock();

    if (ordinal != 0) {
        log(letter, ordinal);
    }
    events.publish(std::move(letter));
}

void Runtime::log(const DeadLetter& letter, unsigned ordinal) {
    std::string text = "dead letter " + letter.subject + ": " + letter.reason;
    if (ordinal == logged_in_a_row) {
        text += "; no more are logged for " + std::to_string(log_pause.count()) + " minutes";
    }
    events.log(LogLevel::info, letter.recipient, std::move(text));
}

std::vector<DeadLetter> Runtime::dead_letters() const {
    const std::lock_guard lock(mutex_);
    return {dead_letters_.begin(), dead_letters_.end()};
}

std::uint64_t Runtime::dead_letter_total() const {
    const std::lock_guard lock(mutex_);
    return dead_letter_total_;
}

void Runtime::end() {
    events.clear();
    const std::lock_guard lock(mutex_);
    has_ended_ = true;
}

}  // namespace actors::detail
