#include "zone/waiters.hpp"

#include <boost/multi_index/key.hpp>
#include <boost/multi_index/ordered_index.hpp>
#include <boost/multi_index_container.hpp>
#include <map>
#include <string>
#include <utility>

#include "actors/ask.hpp"
#include "zone/refusals.hpp"

namespace numberhub::zone {

struct Waiters::Waiter {
    std::uint64_t arrival = 0;
    Seq began_at = 0;
    Instant deadline;
    std::shared_ptr<Caller> caller;
    std::string id;
    std::string object;
    std::string pool;
    std::string tag;
    std::string hash_key;
    std::optional<std::uint64_t> lease;
    std::vector<Parked> parked;
    mutable actors::Reply<Reply> reply;

    [[nodiscard]] const Caller* sender() const { return caller.get(); }

    [[nodiscard]] Request request(bool goes_on_waiting) const {
        return {.op = Op::register_objects,
                .object = object,
                .pool = pool,
                .tag = tag,
                .hash_key = hash_key,
                .lease = lease,
                .wait_ms = goes_on_waiting ? 1 : 0};
    }
};

namespace {

namespace index = boost::multi_index;

/// Keeps those with equal keys in order of arrival.
template <auto key>
using By = index::ordered_non_unique<index::key<key>, std::less<>>;

enum Index : std::uint8_t { by_arrival, by_deadline, by_caller, by_object, by_pool, by_lease };

Refusal connection_gone() {
    return refuse(Error::cancelled, "the connection has closed");
}

}  // namespace

struct Waiters::Queue
    : boost::multi_index_container<
          Waiter,
          index::indexed_by<By<&Waiter::arrival>, By<&Waiter::deadline>, By<&Waiter::sender>,
                            By<&Waiter::object>, By<&Waiter::pool>, By<&Waiter::lease>>> {};

Waiters::Waiters() : queue_(std::make_unique<Queue>()) {}
Waiters::~Waiters() = default;

bool Waiters::calls_for_waiting(const Outcome& outcome) {
    return is_refusal(outcome, Error::exhausted) || is_refusal(outcome, Error::suspended);
}

void Waiters::add(const Request& request, std::shared_ptr<Caller> caller, actors::Dispatcher& home,
                  Seq seq, Instant deadline, std::vector<Parked> parked) {
    actors::Reply<Reply> reply{[caller, &home, id = std::string{request.id},
                                zone = std::string{request.zone}](actors::Answer<Reply> answer) {
        home.post(
            [caller, id, late = std::move(answer.value).value_or(Reply{zone_unavailable(zone)})] {
                caller->on_late_reply(id, late);
            });
    }};
    queue_->insert(Waiter{++arrivals_, seq, deadline, std::move(caller), std::string{request.id},
                          std::string{request.object}, std::string{request.pool},
                          std::string{request.tag}, std::string{request.hash_key}, request.lease,
                          std::move(parked), std::move(reply)});
    ++size_;
}

std::optional<Instant> Waiters::first_deadline() const {
    return empty() ? std::nullopt : std::optional{queue_->get<by_deadline>().begin()->deadline};
}

void Waiters::serve(const Attempt& attempt) {
    // Only the first in each pool's line is tried, and of those the earliest first.
    const auto& lines = queue_->get<by_pool>();
    std::map<std::uint64_t, decltype(lines.begin())> firsts;
    for (auto first = lines.begin(); first != lines.end(); first = lines.upper_bound(first->pool)) {
        firsts.emplace(first->arrival, first);
    }
    while (!firsts.empty()) {
        const auto waiter = firsts.extract(firsts.begin()).mapped();
        Reply reply =
            waiter->caller->is_gone() ? Reply{connection_gone()} : attempt(waiter->request(true));
        if (calls_for_waiting(reply.outcome)) {
            continue;
        }
        if (const auto next = std::next(waiter);
            next != lines.end() && next->pool == waiter->pool) {
            firsts.emplace(next->arrival, next);
        }
        end(*waiter, std::move(reply));
    }
}

void Waiters::time_out(Instant now, const Attempt& attempt) {
    while (!empty() && first_deadline() <= now) {
        const Waiter& waiter = *queue_->get<by_deadline>().begin();
        end(waiter,
            waiter.caller->is_gone() ? Reply{connection_gone()} : attempt(waiter.request(false)));
    }
}

bool Waiters::cancel(const Caller& caller, std::string_view id) {
    const auto size_before = size_;
    auto [waiter, last] = queue_->get<by_caller>().equal_range(&caller);
    while (waiter != last) {
        if (const Waiter& one = *waiter++; one.id == id) {
            end(one, {refuse(Error::cancelled, "the request was cancelled while it waited")});
        }
    }
    return size_ < size_before;
}

void Waiters::end_for_caller(const Caller& caller) {
    end_each(queue_->get<by_caller>().equal_range(&caller), connection_gone());
}

void Waiters::end_for_object(std::string_view object, const Request& unregister,
                             const Caller* sender) {
    auto [waiter, last] = queue_->get<by_object>().equal_range(object);
    while (waiter != last) {
        const Waiter& one = *waiter++;
        // A connection's requests come in order, so its own unregister is never a late one.
        const bool is_own = one.sender() == sender;
        const bool is_late = !is_own && unregister.if_seq && *unregister.if_seq < one.began_at;
        const bool has_right =
            unregister.force || unregister.lease == one.lease || (is_own && !unregister.lease);
        if (has_right && !is_late) {
            end(one,
                {refuse(Error::cancelled, "object '{}' was unregistered while it waited", object)});
        }
    }
}

void Waiters::end_for_lease(std::uint64_t token) {
    end_each(queue_->get<by_lease>().equal_range(std::optional{token}),
             refuse(Error::lease_expired, "the lease ended while the request waited"));
}

void Waiters::end_all(const Refusal& refusal) {
    end_each(std::pair{queue_->begin(), queue_->end()}, refusal);
}

template <typename Iterator>
void Waiters::end_each(std::pair<Iterator, Iterator> range, const Refusal& refusal) {
    while (range.first != range.second) {
        end(*range.first++, {refusal});
    }
}

void Waiters::end(const Waiter& waiter, Reply reply) {
    for (const Parked& parked : waiter.parked) {
        parked.accessor.remove(parked.ticket);
    }
    replies_.emplace_back([to = std::move(waiter.reply), late = std::move(reply)]() mutable {
        to.send(std::move(late));
    });
    queue_->erase(queue_->iterator_to(waiter));
    --size_;
}

}  // namespace numberhub::zone
