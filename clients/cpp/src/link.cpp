#include "clients/cpp/src/link.hpp"

#include <algorithm>
#include <future>
#include <utility>
#include <vector>

#include "clients/cpp/src/dialer.hpp"

namespace numberhub::client::detail {
namespace {

constexpr Milliseconds first_pause{20};
constexpr Milliseconds longest_pause{1'000};
constexpr Milliseconds longest_wait{60'000};
constexpr Milliseconds deadline_check_interval{100};

// Small requests share a message, as each message costs a system call.
constexpr std::size_t array_requests = 256;
constexpr std::size_t array_bytes = std::size_t{32} << 10U;

std::string random_session() {
    std::random_device entropy;
    std::string session = "client";
    for (int part = 0; part < 4; ++part) {
        session += '-' + std::to_string(entropy());
    }
    return session;
}

}  // namespace

Link::Link(const ConnectionOptions& options, Hooks hooks)
    : options_(options),
      hooks_(std::move(hooks)),
      hello_(encode_hello(random_session(), options.token)),
      jitter_(std::random_device{}()) {}

template <class Choose>
void Link::fail_calls(const Failure& failure, Choose is_chosen) {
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
        call.done(call.was_sent ? Failure{Error::unavailable,
                                          failure.message + "; the request may have been applied"}
                                : failure);
    }
}

void Link::stop() {
    if (!std::exchange(has_thread_, false)) {
        return;
    }
    std::promise<void> stopped;
    home_.post([&] {
        phase_ = Phase::stopped;
        socket_.reset();
        dial_timer_.cancel();
        fail_calls({Error::unreachable, "the connection was closed"},
                   [](const Call&) { return true; });
        stopped.set_value();
    });
    stopped.get_future().wait();
    home_.stop();
}

void Link::call(RequestId id, const AnyRequest& request, Repeat repeat, Callback done) {
    Result<Encoded> encoded = encode(id, request);
    if (calls_.size() >= options_.max_pending) {
        encoded = Failure{Error::overloaded, "max_pending requests are unanswered"};
    }
    if (!encoded) {
        return home_.post(
            [refuse = std::move(done), failure = encoded.failure()] { refuse(failure); });
    }
    const auto wait = std::clamp(encoded->wait.value_or(Milliseconds{0}), {}, longest_wait);
    calls_.emplace(id, Call{std::move(*encoded), std::move(done),
                            home_.now() + options_.request_timeout + wait, repeat});
    unsent_.push_back(id);
    if (!deadline_timer_.is_pending()) {
        deadline_timer_ =
            home_.scheduler().after(deadline_check_interval, [this] { check_deadlines(); });
    }
    if (phase_ == Phase::unused) {
        connect();
    } else if (!std::exchange(is_flush_posted_, true)) {
        home_.post([this] {
            is_flush_posted_ = false;
            flush();
        });
    }
}

void Link::connect() {
    phase_ = Phase::dialing;
    dial(home_, options_, [this](Result<std::unique_ptr<Socket>> socket) {
        if (phase_ != Phase::stopped) {
            socket ? greet(std::move(*socket)) : break_off(socket.failure().message);
        }
    });
}

// Requests wait for the answer to `hello`. If they followed at once, a socket that has been given
// up could still deliver a `hello` of its own, take the session back, and apply them out of order.
void Link::greet(std::unique_ptr<Socket> socket) {
    phase_ = Phase::greeting;
    socket_ = std::move(socket);
    socket_->start({
        .on_message =
            [this](std::string& message) {
                if (const auto fault = decode(message, *this)) {
                    // A repeat would meet the same.
                    for (auto& [id, call] : calls_) {
                        call.request.is_repeatable &= !call.was_sent;
                    }
                    break_off(*fault);
                }
            },
        .on_writable = [this] { flush(); },
        .on_broken =
            [this](const std::string& cause) { break_off("the connection broke (" + cause + ")"); },
    });
    socket_->write(hello_);
    dial_timer_ = home_.scheduler().after(options_.silence_timeout,
                                          [this] { break_off("hello was not answered"); });
}

void Link::on_greeted(std::optional<Failure> failure) {
    if (failure) {
        if (failure->error == Error::unauthorized || failure->error == Error::forbidden) {
            fail_calls(*failure, [](const Call&) { return true; });
        }
        return break_off("hello was refused (" + failure->message + ")");
    }
    dial_timer_.cancel();
    phase_ = Phase::open;
    pause_ = {};
    ++connections_;
    if (hooks_.on_connected) {
        hooks_.on_connected();
    }
    flush();
}

void Link::break_off(const std::string& cause) {
    phase_ = Phase::dialing;
    socket_.reset();
    last_break_ = cause;
    pause_ = std::clamp(2 * pause_, first_pause, longest_pause);
    std::uniform_int_distribution spread(pause_.count() / 2, pause_.count());
    dial_timer_ = home_.scheduler().after(Milliseconds{spread(jitter_)}, [this] { connect(); });

    unsent_.clear();
    for (const auto& [id, call] : calls_) {
        unsent_.push_back(id);
    }
    fail_calls({Error::unreachable, cause}, [](const Call& call) {
        return call.repeat == Repeat::never || (call.was_sent && !call.request.is_repeatable);
    });
}

void Link::flush() {
    if (phase_ != Phase::open || unsent_.empty() || !socket_->is_writable()) {
        return;
    }
    std::string message;
    std::size_t count = 0;
    for (bool is_alone = false; !is_alone && !unsent_.empty() && count < array_requests; ++count) {
        Call& call = calls_.at(unsent_.front());
        is_alone = call.request.wait || message.size() + call.request.text.size() > array_bytes;
        if (is_alone && count > 0) {
            break;
        }
        message += count == 0 ? "" : ",";
        message += call.request.text;
        call.was_sent = true;
        unsent_.pop_front();
    }
    socket_->write(count == 1 ? std::move(message) : '[' + message + ']');
}

void Link::check_deadlines() {
    fail_calls({Error::unreachable, phase_ == Phase::open || last_break_.empty()
                                        ? "the server did not answer in time"
                                        : last_break_},
               [now = home_.now()](const Call& call) { return call.deadline <= now; });
    if (!calls_.empty()) {
        deadline_timer_ =
            home_.scheduler().after(deadline_check_interval, [this] { check_deadlines(); });
    }
}

AnyReply* Link::reply_for(RequestId id) {
    if (phase_ != Phase::open) {
        return phase_ == Phase::greeting && id == hello_id ? &greeting_ : nullptr;
    }
    const auto call = calls_.find(id);
    return call != calls_.end() && call->second.was_sent ? &call->second.request.reply : nullptr;
}

void Link::on_answered(RequestId id, std::optional<Failure> failure) {
    if (id == hello_id) {
        return on_greeted(std::move(failure));
    }
    Call call = std::move(calls_.extract(id).mapped());
    failure ? call.done(std::move(*failure)) : call.done(std::move(call.request.reply));
}

void Link::on_event(Event event) {
    if (hooks_.on_event) {
        hooks_.on_event(std::move(event));
    }
}

}  // namespace numberhub::client::detail
