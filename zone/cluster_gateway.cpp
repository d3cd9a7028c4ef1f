#include "zone/cluster_gateway.hpp"

#include <algorithm>
#include <utility>

#include "zone/inquiry.hpp"
#include "zone/own_batch.hpp"
#include "zone/refusals.hpp"

namespace numberhub::zone {
namespace {

/// Enough for the zones of a node that has just died to move.
constexpr std::chrono::seconds patience{5};

bool needs_cluster(const Call& call) {
    return !call.answered && is_for_all_zones(call.request);
}

std::vector<ZoneReply> replies_of(std::vector<Call>& calls) {
    std::vector<ZoneReply> replies;
    for (auto& [request, reply, answered] : calls) {
        if (!is_refusal(reply.outcome, Error::unknown_zone) &&
            !is_refusal(reply.outcome, Error::not_found)) {
            replies.push_back({std::string{request.zone}, std::move(reply.outcome)});
        }
    }
    return replies;
}

}  // namespace

ClusterGateway::ClusterGateway(Relay& relay, std::vector<actors::Dispatcher*> threads,
                               Relay::Submit submit_here)
    : relay_(relay),
      threads_(std::move(threads)),
      submit_here_(std::move(submit_here)),
      lines_(threads_.size()) {}

void ClusterGateway::submit(std::shared_ptr<Batch> batch) {
    auto& lines = lines_[batch->caller->thread()];
    if (const auto line = lines.find(batch->caller.get()); line != lines.end()) {
        line->second.push_back(std::move(batch));
    } else if (std::any_of(batch->calls.begin(), batch->calls.end(), needs_cluster)) {
        lines[batch->caller.get()];
        advance(batch, 0);
    } else {
        submit_here_(std::move(batch));
    }
}

void ClusterGateway::advance(const std::shared_ptr<Batch>& batch, std::size_t first) {
    const std::size_t thread = batch->caller->thread();
    const std::span<Call> rest = std::span{batch->calls}.subspan(first);
    if (rest.empty()) {
        const auto line = lines_[thread].extract(batch->caller.get());
        for (auto& later : line.mapped()) {
            submit(std::move(later));
        }
        return batch->on_answered();
    }
    if (needs_cluster(rest.front())) {
        const auto go_on = [this, batch, first, thread] {
            threads_[thread]->post([this, batch, first] { advance(batch, first + 1); });
        };
        if (auto refusal = check_for_all_zones(rest.front().request, *batch->caller)) {
            rest.front().reply = {std::move(*refusal)};
            return go_on();
        }
        return threads_.front()->post([this, rest, go_on] { ask_all_zones(rest.front(), go_on); });
    }
    const auto part = std::make_shared<OwnBatch>(
        [this, batch, rest, first](std::vector<Call>& calls) {
            std::move(calls.begin(), calls.end(), rest.begin());
            advance(batch, first + calls.size());
        },
        batch->caller);
    part->calls.assign(rest.begin(), std::find_if(rest.begin(), rest.end(), needs_cluster));
    submit_here_(part);
}

void ClusterGateway::ask_all_zones(Call& call, std::function<void()> done) {
    relay_.take_census(
        [this, &call, go_on = std::move(done)](std::optional<storage::Census> census) {
            if (!census) {
                call.reply = {
                    refuse(Error::unavailable, "this node is out of touch with the database")};
                return go_on();
            }
            const auto zones =
                std::make_shared<std::vector<storage::ZoneOwner>>(std::move(census->zones));
            const auto batch =
                std::make_shared<OwnBatch>([&call, zones, go_on](std::vector<Call>& calls) {
                    call.reply = {combine(call.request, replies_of(calls))};
                    go_on();
                });
            for (const storage::ZoneOwner& one : *zones) {
                if (call.request.scope == nullptr || call.request.scope->has(one.zone)) {
                    batch->calls.emplace_back(Call{call.request}).request.zone = one.zone;
                }
            }
            relay_.submit(batch, patience);
        });
}

}  // namespace numberhub::zone
