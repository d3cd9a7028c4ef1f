#include "zone/inquiry.hpp"

#include <algorithm>
#include <utility>

#include "zone/operations.hpp"

namespace numberhub::zone {
namespace {

Outcome first_found(const Request& request, std::vector<ZoneReply>& replies) {
    for (ZoneReply& reply : replies) {
        if (std::holds_alternative<Entry>(reply.outcome)) {
            return std::move(reply.outcome);
        }
    }
    if (!replies.empty()) {
        return std::move(replies.front().outcome);
    }
    return refuse(Error::not_found, "object '{}' is not registered in any zone", request.object);
}

Outcome sum_of_sweeps(const Request& request, std::vector<ZoneReply>& replies) {
    Swept sum;
    bool has_pool = replies.empty();
    for (ZoneReply& reply : replies) {
        if (const auto* swept = std::get_if<Swept>(&reply.outcome)) {
            sum.released += swept->released;
            sum.skipped += swept->skipped;
            has_pool = true;
        } else if (!is_refusal(reply.outcome, Error::unknown_pool)) {
            return std::move(reply.outcome);
        }
    }
    if (!has_pool) {
        return refuse(Error::unknown_pool, "no zone has a pool '{}'", request.pool);
    }
    return sum;
}

}  // namespace

bool is_for_all_zones(const Request& request) {
    return ((request.op == Op::zones || request.op == Op::find) && request.zone.empty()) ||
           (request.op == Op::sweep && request.zone == all_zones);
}

std::optional<Refusal> check_for_all_zones(const Request& request, const Caller& caller) {
    if (caller.is_superseded()) {
        return session_superseded();
    }
    if (request.op == Op::find && request.object.empty()) {
        return refuse(Error::bad_request, "find needs an 'object'");
    }
    return request.op == Op::sweep ? check_sweep(request) : std::nullopt;
}

Inquiry::Inquiry(const Request& request, bool waits_for_disk, Done done)
    : object_(request.object),
      scope_(request.scope != nullptr ? *request.scope : Scope{}),
      request_(request),
      waits_for_disk_(waits_for_disk),
      done_(std::move(done)) {
    request_.object = object_;
    request_.scope = &scope_;
}

void Inquiry::add(std::string zone, Outcome outcome) {
    if (is_refusal(outcome, Error::unknown_zone)) {
        return;
    }
    const bool is_found = std::holds_alternative<Entry>(outcome);
    {
        const std::scoped_lock lock{mutex_};
        replies_.push_back({std::move(zone), std::move(outcome)});
    }
    if (is_found) {
        finish();
    }
}

void Inquiry::finish() {
    std::unique_lock lock{mutex_};
    const Done done = std::exchange(done_, {});
    auto replies = std::exchange(replies_, {});
    lock.unlock();
    if (done) {
        std::sort(replies.begin(), replies.end(), [](const ZoneReply& one, const ZoneReply& other) {
            return one.zone < other.zone;
        });
        done(std::move(replies));
    }
}

Outcome combine(const Request& request, std::vector<ZoneReply> replies) {
    if (request.op == Op::zones) {
        return Zones{statuses_of(std::move(replies))};
    }
    return request.op == Op::find ? first_found(request, replies) : sum_of_sweeps(request, replies);
}

std::vector<ZoneStatus> statuses_of(std::vector<ZoneReply> replies) {
    std::vector<ZoneStatus> statuses;
    statuses.reserve(replies.size());
    for (ZoneReply& reply : replies) {
        auto* status = std::get_if<ZoneStatus>(&reply.outcome);
        statuses.push_back(status != nullptr ? std::move(*status)
                                             : ZoneStatus{std::move(reply.zone), false});
    }
    return statuses;
}

}  // namespace numberhub::zone
