#include "clients/cpp/src/engine.hpp"

#include <utility>

namespace numberhub::client::detail {

namespace {

constexpr Milliseconds resume_pause{200};

}  // namespace

Engine::Engine(ConnectionOptions options)
    : options_(std::move(options)),
      traffic_(options_, {.on_connected = [this] { resume_watches(); },
                          .on_event = [this](Event event) { on_event(std::move(event)); }}),
      renewals_(options_) {}

Engine::~Engine() {
    // The traffic's thread hands work to the other, so it ends first.
    traffic_.stop();
}

RequestId Engine::submit(AnyRequest request, Link::Callback done) {
    const RequestId id = traffic_.next_id();
    traffic_.home().post([this, id, asked = std::move(request), then = std::move(done)]() mutable {
        traffic_.call(id, asked, Link::Repeat::if_safe, follow_watches(id, asked, std::move(then)));
    });
    return id;
}

void Engine::leave_for_poll(actors::Task callback) {
    const std::lock_guard lock(mutex_);
    due_.push_back(std::move(callback));
}

std::size_t Engine::poll() {
    std::vector<actors::Task> due;
    {
        const std::lock_guard lock(mutex_);
        due.swap(due_);
    }
    for (const actors::Task& callback : due) {
        callback();
    }
    return due.size();
}

Link::Callback Engine::follow_watches(RequestId id, const AnyRequest& request,
                                      Link::Callback done) {
    if (const auto* unwatch = std::get_if<Unwatch>(&request)) {
        watches_.erase(unwatch->zone);
    }
    const auto* watch = std::get_if<Watch>(&request);
    if (watch == nullptr) {
        return done;
    }
    watches_[watch->zone] = {id, watch->after};
    return [this, id, zone = watch->zone, then = std::move(done)](Result<AnyReply> reply) {
        const auto place = watches_.find(zone);
        if (place != watches_.end() && place->second.request == id) {
            if (reply) {
                place->second = {id, place->second.last.value_or(std::get<Done>(*reply).seq), true};
            } else {
                watches_.erase(place);
            }
        }
        then(std::move(reply));
    };
}

void Engine::resume_watches() {
    for (const auto& [zone, watched] : watches_) {
        auto on_reply = [this, name = zone](const Result<Done>& reply) {
            const bool may_pass = !reply && (reply.failure().error == Error::unreachable ||
                                             reply.failure().error == Error::unavailable);
            if (may_pass && traffic_.is_open()) {
                resume_timer_ =
                    traffic_.home().scheduler().after(resume_pause, [this] { resume_watches(); });
            } else if (!reply && !may_pass) {
                lose_watch(name, reply.failure().message);
            }
        };
        if (watched.is_confirmed) {
            traffic_.call(Watch{zone, watched.last}, Link::Repeat::never, std::move(on_reply));
        }
    }
}

void Engine::on_event(Event event) {
    // The server's own "watch_lost" has no seq. It then closes the socket, and the watch resumes.
    const auto watch = watches_.find(event.zone);
    if (watch == watches_.end() || event.seq != watch->second.last.value_or(event.seq - 1) + 1 ||
        event.seq == 0) {
        return;
    }
    if (is_backlog_full()) {
        traffic_.call(Unwatch{event.zone}, Link::Repeat::never, [](const Result<Done>&) {});
        return lose_watch(event.zone, "max_pending callbacks wait for poll()");
    }
    watch->second.last = event.seq;
    deliver(std::move(event));
}

void Engine::lose_watch(const std::string& zone, const std::string& cause) {
    if (const auto watch = watches_.extract(zone)) {
        deliver({.kind = "watch_lost",
                 .zone = zone,
                 .seq = watch.mapped().last.value_or(0),
                 .cause = cause});
    }
}

void Engine::deliver(Event event) {
    if (options_.on_event) {
        leave_for_poll([this, news = std::move(event)] { options_.on_event(news); });
    }
}

bool Engine::is_backlog_full() {
    const std::lock_guard lock(mutex_);
    return due_.size() >= options_.max_pending;
}

}  // namespace numberhub::client::detail
