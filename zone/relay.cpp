#include "zone/relay.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "zone/letters.hpp"
#include "zone/own_batch.hpp"
#include "zone/refusals.hpp"

namespace numberhub::zone {
namespace {

constexpr std::chrono::milliseconds retry_pause{50};

bool calls_for_retry(const Outcome& outcome) {
    return is_refusal(outcome, Error::moved) || is_refusal(outcome, Error::unavailable);
}

}  // namespace

struct Relay::Errand {
    /// Empty once it is answered.
    std::shared_ptr<Batch> batch;
    std::size_t calls_left = 0;
    actors::Timer deadline;
};

Relay::Relay(Placement& placement, actors::Dispatcher& thread, actors::Dispatcher& worker,
             Submit submit_here)
    : placement_(placement),
      thread_(thread),
      worker_(worker),
      submit_here_(std::move(submit_here)) {}

void Relay::submit(std::shared_ptr<Batch> batch, std::chrono::milliseconds patience) {
    for (Call& call : batch->calls) {
        call.reply = {refuse(Error::unavailable, "the node that has zone '{}' did not answer",
                             call.request.zone)};
    }
    std::vector<std::size_t> calls(batch->calls.size());
    std::iota(calls.begin(), calls.end(), 0);
    const auto errand = std::make_shared<Errand>(Errand{std::move(batch), calls.size()});
    if (calls.empty()) {
        return finish(*errand);
    }
    errand->deadline = thread_.scheduler().after(patience, [this, weak = std::weak_ptr{errand}] {
        if (const auto late = weak.lock()) {
            finish(*late);
        }
    });
    attempt(errand, std::move(calls));
}

void Relay::take_census(OnCensus done) {
    worker_.post([this, task = std::move(done)]() mutable {
        std::optional<storage::Census> census;
        try {
            census = placement_.journal().census();
        } catch (const storage::StorageError&) {
            census.reset();
        }
        thread_.post([last = std::move(task), result = std::move(census)]() mutable {
            last(std::move(result));
        });
    });
}

void Relay::on_mail(std::string bytes) {
    std::shared_ptr<Letter> letter;
    try {
        letter = std::make_shared<Letter>(std::move(bytes));
    } catch (const storage::DamageError&) {
        return;
    }
    if (letter->reply_to == storage::Session::none) {
        return end_part(letter->id, letter->calls);
    }
    const auto batch = std::make_shared<OwnBatch>([this, letter](std::vector<Call>& calls) {
        send(letter->reply_to, write_replies(letter->id, calls), [] {});
    });
    batch->calls = std::move(letter->calls);
    submit_here_(batch);
}

void Relay::on_roll_call(const std::vector<storage::Node>& nodes) {
    std::vector<std::uint64_t> lost;
    for (const auto& [id, part] : parts_) {
        const auto is_asked = [asked = part.node](const auto& node) {
            return node.session == asked;
        };
        if (std::none_of(nodes.begin(), nodes.end(), is_asked)) {
            lost.push_back(id);
        }
    }
    for (const auto id : lost) {
        end_part(id, {});
    }
}

void Relay::attempt(const std::shared_ptr<Errand>& errand, std::vector<std::size_t> calls) {
    take_census([this, errand, open = std::move(calls)](const auto& census) {
        if (errand->batch) {
            census ? share_out(errand, open, *census) : retry(errand, open);
        }
    });
}

void Relay::retry(const std::shared_ptr<Errand>& errand, std::vector<std::size_t> calls) {
    thread_.scheduler()
        .after(retry_pause, [this, errand, open = std::move(calls)] { attempt(errand, open); })
        .detach();
}

void Relay::share_out(const std::shared_ptr<Errand>& errand, const std::vector<std::size_t>& calls,
                      const storage::Census& census) {
    const storage::Session me = placement_.journal().session();
    std::map<storage::Session, std::vector<std::size_t>> shares;
    for (const std::size_t call : calls) {
        const auto zone = errand->batch->calls[call].request.zone;
        const auto found =
            std::ranges::lower_bound(census.zones, zone, {}, &storage::ZoneOwner::zone);
        const bool exists = found != census.zones.end() && found->zone == zone;
        storage::Session node = exists ? found->owner : me;
        if (node == storage::Session::none) {
            const storage::Node* home = placement_.home_of(zone, census.nodes);
            node = home != nullptr ? home->session : me;
        }
        shares[node].push_back(call);
    }
    for (auto& [node, share] : shares) {
        std::vector<const Call*> requests;
        for (const std::size_t call : share) {
            requests.push_back(&errand->batch->calls[call]);
        }
        const auto id = ++last_id_;
        parts_.emplace(id, Part{errand, node, std::move(share)});
        send(node, write_requests(me, id, requests), [this, id] { end_part(id, {}); });
    }
}

void Relay::send(storage::Session to, std::string letter, std::function<void()> on_failure) {
    if (to == placement_.journal().session()) {
        return thread_.post([this, bytes = std::move(letter)] { on_mail(bytes); });
    }
    worker_.post([this, to, bytes = std::move(letter), fail = std::move(on_failure)] {
        try {
            placement_.journal().send(to, bytes);
        } catch (const storage::StorageError&) {
            thread_.post(fail);
        }
    });
}

void Relay::end_part(std::uint64_t id, std::span<Call> replies) {
    const auto ended = parts_.extract(id);
    if (!ended) {
        return;
    }
    const Part& part = ended.mapped();
    Errand& errand = *part.errand;
    if (replies.size() != part.calls.size()) {
        return retry(part.errand, part.calls);
    }
    std::vector<std::size_t> open;
    bool has_found = false;
    for (std::size_t index = 0; index < replies.size(); ++index) {
        Outcome& outcome = errand.batch->calls[part.calls[index]].reply.outcome;
        outcome = std::move(replies[index].reply.outcome);
        has_found |= std::holds_alternative<Entry>(outcome);
        if (calls_for_retry(outcome)) {
            std::get<Refusal>(outcome).error = Error::unavailable;
            open.push_back(part.calls[index]);
        }
    }
    errand.calls_left -= replies.size() - open.size();
    if (errand.calls_left == 0 || has_found) {
        finish(errand);
    } else if (!open.empty()) {
        retry(part.errand, std::move(open));
    }
}

void Relay::finish(Errand& errand) {
    errand.deadline.cancel();
    if (auto batch = std::move(errand.batch)) {
        thread_.post([answered = std::move(batch)] { answered->on_answered(); });
    }
    std::erase_if(parts_, [](const auto& part) { return !part.second.errand->batch; });
}

}  // namespace numberhub::zone
