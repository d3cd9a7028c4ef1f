#include "zone/directory.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "zone/layout_reader.hpp"

namespace numberhub::zone {
namespace {

constexpr actors::AskTiming find_timing{.within = std::chrono::seconds{60}};
constexpr std::chrono::seconds tidy_pause{1};

bool creates_zone(const Call& call) {
    return !call.answered && may_create_zone(call.request.op);
}

Question question_of(const std::shared_ptr<Inquiry>& inquiry,
                     actors::Function<void(actors::Answer<Reply>)> sink) {
    return {{inquiry, &inquiry->request()},
            actors::Reply<Reply>{std::move(sink)},
            inquiry->waits_for_disk()};
}

}  // namespace

Directory::Directory(actors::Dispatcher& thread, actors::ActorRef parent, Host host)
    : thread_(thread), parent_(std::move(parent)), host_(std::move(host)) {
    // Outside the hub's own turn it stops at once, so its name is never taken when it is needed.
    host_.offer_retirement = [this](const std::string& zone) {
        thread_.post([this, zone] { retire(zone); });
    };
}

const Directory::Resident& Directory::open(std::string_view zone, bool is_tidying) {
    const std::string name{zone};
    auto seat =
        std::make_shared<Seat>(Seat{name, std::make_shared<Ledger>(name, host_.environment)});
    seat->is_tidying = is_tidying;
    auto hub = spawn_hub(parent_, thread_, host_, seat);
    return residents_.emplace(name, Resident{std::move(hub), std::move(seat)}).first->second;
}

void Directory::adopt(const std::string& zone) {
    if (!host_.is_closed && !residents_.contains(zone)) {
        open(zone);
    }
}

void Directory::reconsider() {
    for (const auto& [zone, resident] : residents_) {
        if (!resident.seat->is_vacant) {
            resident.hub.offer(Reconsider{});
        }
    }
}

void Directory::deliver(Job job) {
    if (host_.is_closed) {
        return job.refuse_all(server_stopping());
    }
    const auto found = residents_.find(job.zone());
    const auto calls = job.calls();
    const bool is_cluster = host_.placement != nullptr;
    const bool creates = (is_cluster || found == residents_.end()) &&
                         std::any_of(calls.begin(), calls.end(), creates_zone);
    // In a cluster only the journal knows whether a zone exists, and the hub asks it.
    if (found == residents_.end() && !(is_name(job.zone()) && (creates || is_cluster))) {
        return refuse_for_missing_zone(std::move(job));
    }
    const auto& [hub, seat] = found != residents_.end() ? found->second : open(job.zone());
    job.is_creating = creates;
    HubMail mail{std::move(job)};
    if (hub.tell(std::move(mail)) == actors::Delivery::full) {
        // NOLINTNEXTLINE(bugprone-use-after-move): mail that is refused stays with its sender.
        std::get<Job>(mail).refuse_all(
            refuse(Error::overloaded, "too many requests wait for zone '{}'", hub.name()));
    } else if (creates) {
        ++seat->creating_jobs;
    }
}

void Directory::refuse_for_missing_zone(Job job) {
    for (Call& call : job.calls()) {
        if (call.answered) {
            continue;
        }
        if (job.zone().empty()) {
            call.reply = {refuse(Error::bad_request, "the request needs a 'zone'")};
        } else if (creates_zone(call)) {
            call.reply = {refuse(Error::bad_request, "a zone's name must be {}", name_rule)};
        } else if (call.request.op == Op::cancel) {
            call.reply = {Cancelled{false}};
        } else {
            call.reply = {no_such_zone(job.zone())};
        }
    }
    job.deliver();
}

void Directory::deliver(const std::shared_ptr<Inquiry>& inquiry) {
    if (inquiry->request().op == Op::find && !host_.is_closed) {
        return scatter_and_gather(inquiry);
    }
    for (const auto& [zone, resident] : residents_) {
        if (!inquiry->request().scope->has(zone)) {
            continue;
        }
        Question question =
            question_of(inquiry, [inquiry, name = zone](actors::Answer<Reply> answer) {
                inquiry->add(name, answer.value ? std::move(answer.value->outcome)
                                                : Outcome{zone_unavailable(name)});
            });
        if (!host_.is_closed) {
            resident.hub.tell(std::move(question));
        }
    }
}

void Directory::scatter_and_gather(const std::shared_ptr<Inquiry>& inquiry) {
    std::vector<actors::Ref<HubMail>> hubs;
    hubs.reserve(residents_.size());
    for (const auto& [zone, resident] : residents_) {
        if (inquiry->request().scope->has(zone)) {
            hubs.push_back(resident.hub);
        }
    }
    const auto ask = [inquiry](actors::Reply<Entry> reply) {
        return question_of(inquiry, [to = std::move(reply)](actors::Answer<Reply> answer) mutable {
            if (!answer.value) {
                return;
            }
            if (auto* entry = std::get_if<Entry>(&answer.value->outcome)) {
                to.send(std::move(*entry));
            } else if (std::get<Refusal>(answer.value->outcome).error != Error::unavailable) {
                to.decline();
            }
        });
    };
    actors::ask_first<Entry>(
        thread_, std::move(hubs), find_timing, ask, [inquiry](actors::Answer<Entry> answer) {
            if (answer.value) {
                inquiry->add({}, std::move(*answer.value));
            } else if (answer.failure != actors::AskFailure::declined &&
                       answer.failure != actors::AskFailure::no_routees) {
                inquiry->add({},
                             refuse(Error::unavailable, "a zone that may have it did not answer"));
            }
        });
}

void Directory::forget(const std::shared_ptr<Caller>& caller) {
    for (const auto& [zone, resident] : residents_) {
        if (resident.seat->has_waiters || resident.seat->ledger->watches().has(*caller)) {
            resident.hub.offer(CallerGone{caller});
        }
    }
}

void Directory::wind_down(const Countdown& countdown) {
    for (const auto& [zone, resident] : residents_) {
        resident.hub.offer(WindDown{countdown});
    }
}

void Directory::retire(const std::string& zone) {
    const auto found = residents_.find(zone);
    if (found == residents_.end()) {
        return;
    }
    const auto& [hub, seat] = found->second;
    if (seat->is_vacant && seat->storage_failures == 0 && seat->ledger->is_settled() &&
        hub.mailbox_depth() == 0 && hub.info().state == actors::State::running) {
        if (seat->time_to_tidy) {
            tidy_after(*seat->time_to_tidy, zone);
        }
        hub.stop();
        residents_.erase(found);
    } else if (const auto look_again = seat->look_again) {
        look_again();
    }
}

void Directory::tidy_after(actors::Duration delay, const std::string& zone) {
    tidy_timers_[zone] = thread_.scheduler().after(delay, [this, zone] {
        const auto found = residents_.find(zone);
        if (found != residents_.end() && !found->second.seat->exists) {
            // That hub may only be telling a caller that there is no such zone.
            return tidy_after(tidy_pause, zone);
        }
        if (found == residents_.end() && !host_.is_closed) {
            open(zone, true);
        }
        tidy_timers_.erase(zone);
    });
}

}  // namespace numberhub::zone
