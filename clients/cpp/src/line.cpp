#include "clients/cpp/src/line.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include "clients/cpp/src/dialer.hpp"

namespace numberhub::client::detail {
namespace {

constexpr Milliseconds first_pause{20};
constexpr Milliseconds longest_pause{1'000};
/// Calls wait for a node that does not answer, though their zone may have moved on.
constexpr Milliseconds longest_pause_for_one_node{160};

// Small requests share a message, as each message costs a system call.
constexpr std::size_t array_requests = 256;
constexpr std::size_t array_bytes = std::size_t{32} << 10U;

constexpr const char* store_replaced = "the server's store has been replaced";

}  // namespace

Line::Line(const Commons& commons, std::optional<std::string> address)
    : commons_(commons),
      addresses_(address ? std::vector{*address} : commons.options.addresses),
      longest_pause_(address ? longest_pause_for_one_node : longest_pause),
      jitter_(std::random_device{}()) {}

template <class Choose>
void Line::fail_calls(const Failure& failure, Choose is_chosen) {
    std::vector<Call> failed;
    for (auto place = calls_.begin(); place != calls_.end();) {
        if (is_chosen(place->second)) {
            failed.push_back(std::move(place->second));
            place = calls_.erase(place);
        } else {
            ++place;
        }
    }
    if (!failed.empty()) {
        std::erase_if(unsent_, [this](RequestId id) { return !calls_.contains(id); });
    }
    for (const Call& call : failed) {
        call.done(call.is_in_flight || call.is_in_doubt
                      ? Failure{Error::unavailable,
                                failure.message + "; the request may have been applied"}
                      : failure);
    }
}

void Line::add(RequestId id, Call call) {
    calls_.emplace(id, std::move(call));
    unsent_.push_back(id);
    connect();
    if (!std::exchange(is_flush_posted_, true)) {
        commons_.home.post([this] {
            is_flush_posted_ = false;
            flush();
        });
    }
}

void Line::add(Calls calls) {
    for (auto& [id, call] : calls) {
        add(id, std::move(call));
    }
}

Calls Line::take_calls() {
    unsent_.clear();
    return std::exchange(calls_, {});
}

void Line::connect() {
    if (phase_ != Phase::idle) {
        return;
    }
    phase_ = Phase::dialing;
    std::uniform_int_distribution spread(pause_.count() / 2, pause_.count());
    dial_timer_ = commons_.home.scheduler().after(Milliseconds{spread(jitter_)}, [this] {
        dial(commons_.home, addresses_, commons_.options,
             [this](Result<std::unique_ptr<Socket>> socket) {
                 if (phase_ != Phase::stopped) {
                     socket ? greet(std::move(*socket)) : break_off(socket.failure().message);
                 }
             });
    });
}

void Line::fail_overdue_calls() {
    fail_calls(
        {Error::unreachable,
         is_open() || last_break_.empty() ? "the server did not answer in time" : last_break_},
        [now = commons_.home.now()](const Call& call) { return call.deadline <= now; });
    hand_over_moved_zones();
}

void Line::stop() {
    phase_ = Phase::stopped;
    socket_.reset();
    dial_timer_.cancel();
    fail_calls({Error::unreachable, "the connection was closed"}, [](const Call&) { return true; });
}

// Requests wait for the answer to `hello`. If they followed at once, a socket that has been given
// up could still deliver a `hello` of its own, take the session back, and apply them out of order.
void Line::greet(std::unique_ptr<Socket> socket) {
    phase_ = Phase::greeting;
    socket_ = std::move(socket);
    socket_->start({
        .on_message = [this](std::string& message) { on_message(message); },
        .on_writable = [this] { phase_ == Phase::probing ? probe_or_open() : flush(); },
        .on_broken =
            [this](const std::string& cause) { break_off("the connection broke (" + cause + ")"); },
    });
    socket_->write(commons_.hello);
    dial_timer_ = commons_.home.scheduler().after(commons_.options.silence_timeout,
                                                  [this] { break_off("hello was not answered"); });
}

void Line::on_message(std::string& message) {
    if (is_outdated()) {
        return break_off(store_replaced);
    }
    if (const auto fault = decode(message, *this)) {
        // A repeat would meet the same.
        for (auto& [id, call] : calls_) {
            call.request.is_repeatable &= !call.is_in_flight;
        }
        return break_off(*fault);
    }
    // The next socket starts afresh, and so sorts out the calls and watches of the old store.
    if (is_outdated()) {
        return break_off(store_replaced);
    }
    if (is_server_troubled_ && std::ranges::none_of(calls_, [](const auto& one) {
            return one.second.is_in_flight && !one.second.request.wait;
        })) {
        return break_off("the server is unavailable");
    }
    hand_over_moved_zones();
}

void Line::on_greeted(const Answer& answer) {
    if (const auto& failure = answer.failure) {
        if (failure->error == Error::unauthorized || failure->error == Error::forbidden) {
            fail_calls(*failure, [](const Call&) { return true; });
        }
        return break_off("hello was refused (" + failure->message + ")");
    }
    era_ = commons_.store.note_identity(answer.store);
    unprobed_.clear();
    probes_in_flight_ = 0;
    for (const auto& [id, call] : calls_) {
        if (call.request.names_seq && call.era == era_) {
            unprobed_[call.request.zone] = commons_.store.seq_of(call.request.zone);
        }
    }
    phase_ = Phase::probing;
    probe_or_open();
}

// An older copy of the store has the same identity, and only a zone's seq gives it away. So before
// a call that names a seq goes out on a new socket, a harmless request reads its zone's.
void Line::probe_or_open() {
    if (unprobed_.empty()) {
        dial_timer_.cancel();
        phase_ = Phase::open;
        pause_ = {};
        commons_.owner.on_opened(*this);
        return flush();
    }
    if (probes_in_flight_ > 0 || !socket_->is_writable()) {
        return;
    }
    std::string message;
    for (const auto& [zone, least] : unprobed_ | std::views::take(array_requests)) {
        message += probes_in_flight_++ == 0 ? "[" : ",";
        message += encode(hello_id, List{.zone = zone, .limit = 1})->text;
    }
    socket_->write(message + ']');
}

void Line::on_probed(const Answer& answer) {
    if (probes_in_flight_ == 0) {
        return break_off("hello was answered twice");
    }
    --probes_in_flight_;
    const auto probed = unprobed_.extract(unprobed_.begin());
    if (answer.seq) {
        commons_.store.note_seq(era_, probed.key(), *answer.seq, probed.mapped());
    }
    probe_or_open();
}

void Line::break_off(const std::string& cause) {
    // Calls that are made from the callbacks below must not dial yet.
    phase_ = Phase::dialing;
    socket_.reset();
    dial_timer_.cancel();
    last_break_ = cause;
    pause_ = std::clamp(2 * pause_, first_pause, longest_pause_);
    is_server_troubled_ = false;
    moved_zones_.clear();

    unsent_.clear();
    for (auto& [id, call] : calls_) {
        call.is_in_doubt |= std::exchange(call.is_in_flight, false);
        unsent_.push_back(id);
    }
    fail_calls({Error::unreachable, cause}, [](const Call& call) {
        return !call.may_repeat || (call.is_in_doubt && !call.request.is_repeatable);
    });
    phase_ = Phase::idle;
    commons_.owner.on_broken(*this);
}

void Line::flush() {
    if (is_outdated()) {
        return break_off(store_replaced);
    }
    if (!is_open() || is_server_troubled_ || !socket_->is_writable()) {
        return;
    }
    std::string message;
    std::size_t count = 0;
    const auto is_for_old_store = [this](const Call& call) { return call.era && call.era < era_; };
    bool has_old = false;
    for (bool is_alone = false; !is_alone && !unsent_.empty() && count < array_requests;
         unsent_.pop_front()) {
        Call& call = calls_.at(unsent_.front());
        has_old |= is_for_old_store(call);
        if (is_for_old_store(call) || moved_zones_.contains(call.request.zone)) {
            continue;
        }
        is_alone = call.request.wait || message.size() + call.request.text.size() > array_bytes;
        if (is_alone && count > 0) {
            break;
        }
        message += count++ == 0 ? "" : ",";
        message += call.request.text;
        call.is_in_flight = true;
        call.least_seq = commons_.store.seq_of(call.request.zone);
    }
    if (count > 0) {
        socket_->write(count == 1 ? std::move(message) : '[' + message + ']');
    }
    if (has_old) {
        fail_calls({Error::unreachable, store_replaced}, is_for_old_store);
    }
}

// A zone's calls leave together, once none is in flight, and so keep their order.
void Line::hand_over_moved_zones() {
    for (const auto& [zone, address] : std::exchange(moved_zones_, {})) {
        const auto is_of_zone = [&name = zone](const auto& one) {
            return one.second.request.zone == name;
        };
        if (std::ranges::any_of(calls_, [&](const auto& one) {
                return one.second.is_in_flight && is_of_zone(one);
            })) {
            moved_zones_.emplace(zone, address);
            continue;
        }
        Calls leaving;
        for (auto place = calls_.begin(); place != calls_.end();) {
            if (const auto one = place++; is_of_zone(*one)) {
                leaving.insert(calls_.extract(one));
            }
        }
        std::erase_if(unsent_, [&](RequestId id) { return leaving.contains(id); });
        commons_.owner.on_moved(*this, zone, address, std::move(leaving));
    }
}

AnyReply* Line::reply_for(RequestId id) {
    if (phase_ != Phase::open) {
        const bool is_opening = phase_ == Phase::greeting || phase_ == Phase::probing;
        return is_opening && id == hello_id ? &greeting_ : nullptr;
    }
    const auto call = calls_.find(id);
    return call != calls_.end() && call->second.is_in_flight ? &call->second.request.reply
                                                             : nullptr;
}

void Line::on_answered(RequestId id, Answer answer) {
    if (id == hello_id) {
        return phase_ == Phase::greeting ? on_greeted(answer) : on_probed(answer);
    }
    std::optional<Failure>& failure = answer.failure;
    if (failure && failure->error == Error::moved && Address::parse(failure->address)) {
        Call& call = calls_.at(id);
        call.is_in_flight = false;
        moved_zones_[call.request.zone] = failure->address;
        return;
    }
    const bool has_other_ways = addresses_.size() > 1 || addresses_ != commons_.options.addresses;
    is_server_troubled_ |= failure && failure->error == Error::unavailable && has_other_ways;
    Call call = std::move(calls_.extract(id).mapped());
    if (answer.seq) {
        commons_.store.note_seq(era_, call.request.zone, *answer.seq, call.least_seq);
    }
    failure ? call.done(std::move(*failure)) : call.done(std::move(call.request.reply));
}

void Line::on_event(Event event) {
    if (is_open() && !is_outdated()) {
        commons_.store.note_seq(era_, event.zone, event.seq, 0);
        commons_.owner.on_event(std::move(event));
    }
}

}  // namespace numberhub::client::detail
