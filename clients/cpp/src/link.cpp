#include "clients/cpp/src/link.hpp"

#include <algorithm>
#include <future>
#include <utility>

namespace numberhub::client::detail {
namespace {

constexpr Milliseconds longest_wait{60'000};
constexpr Milliseconds deadline_check_interval{100};

std::string random_session() {
    std::random_device entropy;
    std::string session = "client";
    for (int part = 0; part < 4; ++part) {
        session += '-' + std::to_string(entropy());
    }
    return session;
}

}  // namespace

Link::Link(const ConnectionOptions& options, KnownStore& store, Hooks hooks)
    : hooks_(std::move(hooks)),
      commons_{*this, home_, options, store, encode_hello(random_session(), options.token)},
      main_(&lines_.try_emplace({}, commons_).first->second) {}

void Link::stop() {
    if (!std::exchange(has_thread_, false)) {
        return;
    }
    std::promise<void> stopped;
    home_.post([&] {
        for (auto& [address, line] : lines_) {
            line.stop();
        }
        stopped.set_value();
    });
    stopped.get_future().wait();
    home_.stop();
}

void Link::call(RequestId id, const AnyRequest& request, Repeat repeat, Callback done) {
    Result<Encoded> encoded = encode(id, request);
    if (pending() >= commons_.options.max_pending) {
        encoded = Failure{Error::overloaded, "max_pending requests are unanswered"};
    }
    if (!encoded) {
        return home_.post(
            [refuse = std::move(done), failure = encoded.failure()] { refuse(failure); });
    }
    const auto wait = std::clamp(encoded->wait.value_or(Milliseconds{0}), {}, longest_wait);
    const bool is_for_one_store = repeat == Repeat::never || encoded->names_seq;
    const auto era = is_for_one_store ? std::optional{commons_.store.era()} : std::nullopt;
    const auto route = routes_.find(encoded->zone);
    (route != routes_.end() ? route->second : main_)
        ->add(id, {std::move(*encoded), std::move(done),
                   home_.now() + commons_.options.request_timeout + wait, repeat == Repeat::if_safe,
                   era});
    watch_deadlines();
}

std::size_t Link::pending() const {
    std::size_t count = 0;
    for (const auto& [address, line] : lines_) {
        count += line.size();
    }
    return count;
}

void Link::watch_deadlines() {
    if (std::exchange(is_watching_deadlines_, true)) {
        return;
    }
    deadline_timer_ = home_.scheduler().after(deadline_check_interval, [this] {
        for (auto& [address, line] : lines_) {
            line.fail_overdue_calls();
        }
        is_watching_deadlines_ = false;
        if (pending() > 0) {
            watch_deadlines();
        }
    });
}

void Link::announce_new_way() {
    ++connections_;
    if (hooks_.on_connected) {
        hooks_.on_connected();
    }
}

void Link::on_opened(Line& line) {
    if (&line == main_) {
        announce_new_way();
    }
}

void Link::on_broken(Line& line) {
    if (&line == main_) {
        // A second socket of this session to one node would close the first, so an open one serves.
        const auto open =
            std::ranges::find_if(lines_, [](const auto& one) { return one.second.is_open(); });
        main_ = &(open != lines_.end() ? open : lines_.begin())->second;
    }
    std::erase_if(
        routes_, [&](const auto& route) { return route.second == &line || route.second == main_; });
    if (&line != main_) {
        main_->add(line.take_calls());
    }
    main_->is_open() ? announce_new_way() : main_->connect();
}

// Going by way of the main line keeps a second line from being opened to its node.
void Link::on_moved(Line& line, const std::string& zone, const std::string& address, Calls calls) {
    Line* next =
        &line == main_ ? &lines_.try_emplace(address, commons_, address).first->second : main_;
    if (next == main_) {
        routes_.erase(zone);
    } else {
        routes_[zone] = next;
    }
    next->add(std::move(calls));
}

void Link::on_event(Event event) {
    if (hooks_.on_event) {
        hooks_.on_event(std::move(event));
    }
}

}  // namespace numberhub::client::detail
