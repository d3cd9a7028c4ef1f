#include "tests/simulation/link.hpp"

#include <algorithm>

#include "tests/simulation/trace.hpp"

namespace numberhub::simulation {
namespace {

using zone::Error;

/// How long a client with no session waits before it sends a request again.
constexpr Milliseconds patience = 120ms;

bool is_waiting(const zone::Reply& reply) {
    return std::holds_alternative<zone::Waiting>(reply.outcome);
}

}  // namespace

/// One sending of an errand. It may outlive its link.
struct Link::Copy final : zone::Batch {
    Copy(const Link& link, std::shared_ptr<Errand> its_errand)
        : world(link.world_),
          server(link.server_),
          sender(link.name_),
          errand(std::move(its_errand)) {}

    void on_answered() override {
        // A transport sends nothing for a register that waits, so its seq promises nothing.
        if (zone::Reply& reply = calls.front().reply; is_waiting(reply)) {
            reply.seq.reset();
        }
        leave_server(calls.front().reply);
        back_at = world.now() + world.latency();
    }

    void on_late_reply(zone::Reply reply) {
        world.promise(!late_reply, "a waiter is answered once");
        leave_server(reply);
        late_reply = std::move(reply);
        late_back_at = world.now() + world.latency();
    }

    void leave_server(const zone::Reply& reply) const {
        trace(world, sender, errand->request, reply);
        // A `cancel` reaches only its own connection's waiters, which have ended anyway.
        const bool is_dropped =
            refusal_in(reply) != nullptr || errand->request.op == zone::Op::cancel;
        world.promise(!came_superseded || is_dropped,
                      "a late request of a session's old connection is dropped");
        world.promise(!is_refused(reply, Error::bad_request), "the request is in order");
        if (const History* history = server.history(errand->request.zone)) {
            history->check(errand->request, reply, stored_at_arrival);
        }
    }

    /// Null until the last word on the request has reached its sender.
    [[nodiscard]] const zone::Reply* outcome() const {
        if (back_at > world.now()) {
            return nullptr;
        }
        if (!is_waiting(calls.front().reply)) {
            return &calls.front().reply;
        }
        return late_back_at <= world.now() ? &*late_reply : nullptr;
    }

    World& world;
    Server& server;
    std::string_view sender;
    std::shared_ptr<Errand> errand;
    Seq stored_at_arrival = 0;
    bool came_superseded = false;
    TimePoint back_at = never;
    std::optional<zone::Reply> late_reply;
    TimePoint late_back_at = never;
};

class Link::Connection final : public zone::Caller {
public:
    Connection(World& world, Server& server)
        : Caller(world.below(2)), server_(server), run_(server.run()) {}

    [[nodiscard]] bool is_broken() const { return run_ != server_.run(); }

    void on_late_reply(std::string id, zone::Reply reply) override {
        if (const auto copy = waiters.at(id).lock()) {
            copy->on_late_reply(std::move(reply));
        }
    }

    void on_event(const zone::Event& event) override {
        server_.history(event.zone)->check(event);
        if (listener) {
            listener(event);
        }
    }

    void on_watch_lost(std::string_view /*zone*/) override { has_lost_watch = true; }

    std::map<std::string_view, std::weak_ptr<Copy>> waiters;
    std::function<void(const zone::Event&)> listener;
    bool has_lost_watch = false;

private:
    Server& server_;
    unsigned run_;
};

bool Link::is_asking_for(std::string_view object) const {
    const auto names_it = [object](const std::shared_ptr<Copy>& copy) {
        return copy->errand->request.object == object ||
               std::ranges::contains(copy->errand->items, object, &zone::Item::object);
    };
    return std::ranges::any_of(open_, names_it) || std::ranges::any_of(waiting_, names_it);
}

void Link::send(std::shared_ptr<Errand> errand) {
    open_.push_back(std::make_shared<Copy>(*this, std::move(errand)));
    if (connection_ || !has_session()) {
        transmit(open_.back());
    }
}

void Link::poll() {
    has_session() ? poll_session() : poll_each();
}

void Link::close() {
    if (connection_) {
        world_.at(std::max(last_arrival_, world_.now()), [&server = server_, old = connection_] {
            if (!old->is_broken()) {
                server.node()->disconnect(old);
            }
        });
    }
}

void Link::transmit(const std::shared_ptr<Copy>& copy) {
    Errand& errand = *copy->errand;
    errand.last_sent = world_.now();
    ++errand.copies;
    const auto connection =
        has_session() ? connection_ : std::make_shared<Connection>(world_, server_);
    if (errand.request.wait_ms) {
        connection->waiters[errand.request.id] = copy;
    }
    copy->caller = connection;
    copy->calls.push_back({errand.request});
    TimePoint arrival = world_.now() + world_.latency();
    if (has_session()) {
        arrival = last_arrival_ = std::max(last_arrival_, arrival);
    } else if (world_.has_fault(5)) {
        arrival += world_.up_to(2500ms);
    }
    // With no session, a proxy may bring the request to a later run of the server.
    world_.at(arrival, [copy, connection, is_tied = has_session()] {
        if (copy->server.node() != nullptr && !(is_tied && connection->is_broken())) {
            const History* history = copy->server.history(copy->errand->request.zone);
            copy->stored_at_arrival = history != nullptr ? history->stored() : 0;
            copy->came_superseded = connection->is_superseded();
            copy->server.node()->submit(copy);
        }
    });
}

void Link::poll_session() {
    if (connection_ &&
        (connection_->is_broken() || connection_->has_lost_watch || world_.has_fault(500))) {
        abandoned_ = std::exchange(connection_, nullptr);
    }
    if (!connection_ && server_.node() != nullptr && world_.one_in(5)) {
        connect();
    }
    const auto hear = [this](const std::shared_ptr<Copy>& copy) {
        const zone::Reply* reply = connection_ ? copy->outcome() : nullptr;
        if (reply != nullptr && is_refused(*reply, Error::unavailable)) {
            abandoned_ = std::exchange(connection_, nullptr);
        } else if (reply != nullptr) {
            deliver(*copy, *reply);
            return true;
        }
        return false;
    };
    while (connection_ && !open_.empty() && open_.front()->back_at <= world_.now()) {
        const auto copy = open_.front();
        const zone::Reply& reply = copy->calls.front().reply;
        world_.promise(reply.seq.value_or(last_seq_) >= last_seq_,
                       "requests take effect in the order sent");
        last_seq_ = reply.seq.value_or(last_seq_);
        if (is_waiting(reply)) {
            waiting_.push_back(copy);
        } else if (!hear(copy)) {
            return;
        }
        open_.pop_front();
    }
    std::erase_if(waiting_, hear);
}

void Link::poll_each() {
    for (auto left = open_.size(); left > 0; --left) {
        auto copy = std::move(open_.front());
        open_.pop_front();
        const Errand& errand = *copy->errand;
        const bool is_broken = static_cast<const Connection&>(*copy->caller).is_broken();
        const zone::Reply* reply = is_broken ? nullptr : copy->outcome();
        const Milliseconds wait{errand.request.wait_ms.value_or(0)};
        if (reply != nullptr && !is_refused(*reply, Error::unavailable)) {
            deliver(*copy, *reply);
        } else if (world_.now() >= errand.last_sent + wait + patience) {
            send(copy->errand);
        } else {
            open_.push_back(std::move(copy));
        }
    }
}

void Link::connect() {
    if (const auto old = std::exchange(abandoned_, nullptr)) {
        old->listener = nullptr;
        if (!old->is_broken()) {
            old->supersede();
            server_.node()->disconnect(old);
        }
    }
    connection_ = std::make_shared<Connection>(world_, server_);
    connection_->listener = on_event;
    last_arrival_ = world_.now();
    open_.prepend_range(std::exchange(waiting_, {}));
    const auto unanswered = std::exchange(open_, {});
    if (std::exchange(store_, server_.store()) != store_) {
        last_seq_ = 0;
        on_new_store();
    } else {
        for (const auto& copy : unanswered) {
            send(copy->errand);
        }
    }
    if (on_no_watch) {
        on_no_watch();
    }
}

void Link::deliver(const Copy& copy, const zone::Reply& reply) {
    const Errand& errand = *copy.errand;
    const zone::Refusal* refusal = refusal_in(reply);
    world_.count(refusal != nullptr ? name_of(refusal->error) : name_of(errand.request.op));
    if (copy.late_reply && refusal == nullptr) {
        world_.count("a waiter got its number");
    }
    for (const auto& ask : errand.asks) {
        ask->is_granted = refusal == nullptr;
        ask->is_refused = refusal != nullptr && errand.copies == 1;
    }
    if (errand.then) {
        errand.then(errand, reply);
    }
}

}  // namespace numberhub::simulation
