#include "clients/cpp/src/engine.hpp"

#include <utility>

namespace numberhub::client::detail {

namespace {

constexpr Milliseconds resume_pause{200};

}  // namespace

Failure inherited_failure() {
    return {Error::unreachable,
            "the connection belongs to the parent process; open a new one after fork()"};
}

std::shared_ptr<Engine> Engine::start(ConnectionOptions options) {
    return {new Engine(std::move(options)), [](const Engine* engine) {
                if (!engine->origin_.is_inherited()) {
                    delete engine;
                }
            }};
}

Engine::Engine(ConnectionOptions options)
    : options_(std::move(options)),
      traffic_(options_, store_,
               {.on_connected = [this] { resume_watches(); },
                .on_event = [this](Event event) { on_event(std::move(event)); }}),
      renewals_(options_, store_) {}

Engine::~Engine() {
    // The traffic's thread hands work to the other, so it ends first.
    traffic_.stop();
}

RequestId Engine::submit(AnyRequest request, Link::Callback done) {
    const RequestId id = traffic_.next_id();
    if (origin_.is_inherited()) {
        done(inherited_failure());
        return id;
    }
    traffic_.home().post([this, id, asked = std::move(request), then = std::move(done)]() mutable {
        traffic_.call(id, asked, Link::Repeat::if_safe,
                      guard_sequence(asked, follow_watches(id, asked, std::move(then))));
    });
    return id;
}

void Engine::leave_for_poll(actors::Task callback) {
    if (origin_.is_inherited()) {
        const auto lock = hold_off_fork();
        return due_in_child_.push_back(std::move(callback));
    }
    const std::lock_guard lock(mutex_);
    due_.push_back(std::move(callback));
}

std::size_t Engine::poll() {
    std::vector<actors::Task> due;
    // A child must not get the parent's replies, as their numbers are the parent's.
    if (origin_.is_inherited()) {
        const auto lock = hold_off_fork();
        due.swap(due_in_child_);
    } else {
        const std::lock_guard lock(mutex_);
        due.swap(due_);
    }
    const Origin here;
    for (const actors::Task& callback : due) {
        callback();
        if (here.is_inherited()) {
            break;  // The callback has forked, and the rest are the parent's.
        }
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
                place->second = {id, place->second.last.value_or(std::get<Done>(*reply).seq),
                                 store_.era()};
            } else {
                watches_.erase(place);
            }
        }
        then(std::move(reply));
    };
}

// A zone answers in the order of the requests, and a lost reply's values were never seen. So in one
// store each reply is above all before it, however requests are pipelined or repeated.
Link::Callback Engine::guard_sequence(const AnyRequest& request, Link::Callback done) {
    const auto* next = std::get_if<Next>(&request);
    if (next == nullptr) {
        return done;
    }
    return [this, key = std::pair{next->zone, next->sequence},
            then = std::move(done)](Result<AnyReply> reply) {
        if (reply) {
            const Issued& issued = std::get<Issued>(*reply);
            const auto [highest, is_first] = highest_values_.try_emplace(key);
            if (!is_first && issued.first <= highest->second) {
                return then(Failure{Error::stale, "sequence '" + key.second + "' gave " +
                                                      std::to_string(issued.first) +
                                                      ", but had reached " +
                                                      std::to_string(highest->second) +
                                                      ": the server's store has been replaced"});
            }
            highest->second = issued.first + issued.count - 1;
        }
        then(std::move(reply));
    };
}

void Engine::resume_watches() {
    for (auto place = watches_.begin(); place != watches_.end();) {
        const auto& [zone, watched] = *place++;
        if (watched.confirmed_in && watched.confirmed_in != store_.era()) {
            lose_watch(zone, "the server's store has been replaced");
        }
    }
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
        if (watched.confirmed_in) {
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
                 .zone = watch.key(),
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
