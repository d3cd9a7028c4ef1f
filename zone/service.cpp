#include "zone/service.hpp"

#include <deque>
#include <random>
#include <utility>
#include <variant>

#include "actors/actor.hpp"
#include "actors/system.hpp"
#include "zone/cluster.hpp"
#include "zone/configurer.hpp"
#include "zone/directory.hpp"
#include "zone/node_clock.hpp"

namespace numberhub::zone {
namespace {

/// Enough for a large zone to be loaded on another node.
constexpr std::chrono::seconds configure_patience{30};

/// Most stored zones may be deleted ones, whose hubs should not all be in memory at once.
constexpr std::size_t zones_loaded_together = 256;

/// Shares one batch out among the threads, with one hand-over to each.
class Courier {
public:
    Courier(std::deque<Directory>& directories, std::size_t here)
        : directories_(directories), here_(here) {}

    template <typename Work>
    void send(std::size_t thread, Work work) {
        if (thread == here_) {
            directories_[thread].deliver(std::move(work));
        } else {
            parcels_.resize(directories_.size());
            parcels_[thread].emplace_back(std::move(work));
        }
    }

    void depart() {
        for (std::size_t thread = 0; thread < parcels_.size(); ++thread) {
            if (Directory& directory = directories_[thread]; !parcels_[thread].empty()) {
                directory.thread().post(
                    [&directory, parcel = std::move(parcels_[thread])]() mutable {
                        for (auto& work : parcel) {
                            std::visit([&](auto& one) { directory.deliver(std::move(one)); }, work);
                        }
                    });
            }
        }
    }

private:
    using Parcel = std::vector<std::variant<Job, std::shared_ptr<Inquiry>>>;

    std::deque<Directory>& directories_;
    std::size_t here_;
    std::vector<Parcel> parcels_;
};

}  // namespace

struct Service::Insides {
    storage::Journal& journal;
    Options options;
    NodeClock node_clock;
    std::atomic<std::size_t> zone_count = 0;
    std::atomic<std::size_t> troubled_zones = 0;
    std::deque<Directory> directories;
    std::optional<Cluster> cluster;
    std::optional<Configurer> configurer;

    void submit_here(std::shared_ptr<Batch> batch);

    template <typename Task>
    void on_every_thread(const Task& task) {
        for (Directory& directory : directories) {
            directory.thread().post([&directory, task] { task(directory); });
        }
    }

    /// The last holder of a countdown may be any thread, also the caller's.
    [[nodiscard]] Countdown then(actors::Task done) {
        return count_down_to([&thread = directories.front().thread(),
                              task = std::move(done)]() mutable { thread.post(std::move(task)); });
    }

    void ask_every_zone(Inquiry::Done done) {
        auto inquiry = std::make_shared<Inquiry>(
            Request{.op = Op::zones}, false,
            [this, task = std::move(done)](std::vector<ZoneReply> replies) mutable {
                directories.front().thread().post(
                    [last = std::move(task), all = std::move(replies)]() mutable {
                        last(std::move(all));
                    });
            });
        on_every_thread([inquiry](Directory& directory) { directory.deliver(inquiry); });
    }

    void load(const std::shared_ptr<std::vector<std::string>>& zones, Done done) {
        for (std::size_t count = 0; count < zones_loaded_together && !zones->empty(); ++count) {
            Directory& directory = directories[thread_of(zones->back(), directories.size())];
            directory.thread().post([&directory, name = zones->back()] { directory.adopt(name); });
            zones->pop_back();
        }
        ask_every_zone(
            [this, zones, task = std::move(done)](const std::vector<ZoneReply>& replies) {
                for (const ZoneReply& reply : replies) {
                    if (const auto* refusal = std::get_if<Refusal>(&reply.outcome)) {
                        return task(refusal->message);
                    }
                }
                zones->empty() ? task(std::nullopt) : load(zones, task);
            });
    }

    void send_to_all_zones(Job job, Courier& courier) const {
        Call& call = job.calls().front();
        if (const auto refusal = check_for_all_zones(call.request, *job.caller())) {
            return job.refuse_all(*refusal);
        }
        const auto inquiry = std::make_shared<Inquiry>(
            call.request, true,
            [&call, done = std::move(job)](std::vector<ZoneReply> replies) mutable {
                call.reply = {combine(call.request, std::move(replies))};
                done.deliver();
            });
        for (std::size_t thread = 0; thread < directories.size(); ++thread) {
            courier.send(thread, inquiry);
        }
    }
};

std::uint64_t unpredictable_bits() {
    thread_local std::random_device device;
    return std::uniform_int_distribution<std::uint64_t>{}(device);
}

Milliseconds time_since_1970() {
    return std::chrono::floor<Milliseconds>(std::chrono::system_clock::now().time_since_epoch());
}

Service::Service(const ServiceParts& parts, const Options& options)
    : insides_(new Insides{parts.journal, options, NodeClock{parts}}) {
    Insides& in = *insides_;
    const actors::ActorRef& user = parts.system.user();
    using actors::Directive;
    using actors::Supervision;
    const auto zones = spawn_supervisor(user, "zones", Supervision::always(Directive::restart));
    const auto watchers =
        spawn_supervisor(user, "watchers", Supervision::always(Directive::resume));
    if (parts.shared_journal != nullptr) {
        in.cluster.emplace(parts, in.directories, [&in](std::shared_ptr<Batch> batch) {
            in.submit_here(std::move(batch));
        });
    }
    Placement* placement = in.cluster ? &in.cluster->placement : nullptr;
    const auto loaders =
        spawn_loaders(user, parts.workers, in.journal, placement, in.options, in.node_clock);
    const auto after_every_thread = [&in](const Countdown& countdown) {
        in.on_every_thread([countdown](Directory& directory) {
            directory.host().commits.after_current([countdown] {});
        });
    };
    const Environment environment{options, std::make_shared<Templates>(), &in.zone_count,
                                  &in.node_clock};
    for (actors::Dispatcher* thread : parts.threads) {
        in.directories.emplace_back(*thread, zones,
                                    Host{.environment = environment,
                                         .commits = {*thread, parts.committer},
                                         .loaders = loaders,
                                         .placement = placement,
                                         .watchers = watchers,
                                         .troubled_zones = &in.troubled_zones,
                                         .after_every_thread = after_every_thread});
    }
    in.configurer.emplace(parts, in.directories, [&in](std::shared_ptr<Batch> batch) {
        in.cluster ? in.cluster->relay.submit(std::move(batch), configure_patience)
                   : in.submit_here(std::move(batch));
    });
}

Service::~Service() = default;

void Service::start(Done done) {
    Insides& in = *insides_;
    std::vector<std::string> zones;
    try {
        in.node_clock.resume();
        const PastRestores& restores = in.configurer->read_restores();
        for (Directory& directory : in.directories) {
            directory.host().environment.restore_gap = restores.gap;
        }
        if (in.cluster) {
            in.cluster->start();
        } else {
            zones = in.journal.zones();
        }
    } catch (const storage::StorageError& error) {
        return in.directories.front().thread().post(
            [task = std::move(done), cause = std::string{error.what()}] { task(cause); });
    }
    in.load(std::make_shared<std::vector<std::string>>(std::move(zones)), std::move(done));
}

void Service::configure(Catalogue catalogue, Done done) {
    insides_->configurer->apply(std::move(catalogue), std::move(done));
}

void Service::ensure_zone(std::string name, Done done) {
    insides_->configurer->ensure_zone(std::move(name), std::move(done));
}

void Service::survey(std::function<void(std::vector<ZoneStatus>)> done) {
    insides_->ask_every_zone([task = std::move(done)](std::vector<ZoneReply> replies) {
        task(statuses_of(std::move(replies)));
    });
}

void Service::describe_cluster(std::function<void(std::optional<ClusterStatus>)> done) {
    if (insides_->cluster) {
        insides_->cluster->describe(std::move(done));
    } else {
        insides_->directories.front().thread().post(
            [task = std::move(done)] { task(ClusterStatus{}); });
    }
}

bool Service::is_ready() const {
    const auto* journal = insides_->cluster ? &insides_->cluster->placement.journal() : nullptr;
    return insides_->troubled_zones == 0 &&
           (journal == nullptr || journal->holds(journal->session()));
}

void Service::hand_over(std::function<void()> done) {
    if (insides_->cluster) {
        insides_->cluster->hand_over(std::move(done));
    } else {
        insides_->directories.front().thread().post(std::move(done));
    }
}

void Service::end_waits(std::function<void()> done) {
    insides_->on_every_thread([countdown = insides_->then(std::move(done))](Directory& directory) {
        directory.host().environment.is_draining = true;
        directory.wind_down(countdown);
    });
}

void Service::close(std::function<void()> done) {
    const Countdown countdown = count_down_to(
        [&in = *insides_, task = std::move(done)] { in.node_clock.stop(in.then(task)); });
    insides_->on_every_thread([countdown](Directory& directory) {
        directory.host().environment.is_draining = true;
        directory.host().is_closed = true;
        directory.wind_down(countdown);
    });
}

void Service::submit(std::shared_ptr<Batch> batch) {
    if (insides_->cluster) {
        insides_->cluster->gateway.submit(std::move(batch));
    } else {
        insides_->submit_here(std::move(batch));
    }
}

void Service::Insides::submit_here(std::shared_ptr<Batch> batch) {
    Caller& caller = *batch->caller;
    actors::Dispatcher& home = directories[caller.thread()].thread();
    Courier courier{directories, caller.thread()};
    // This keeps the batch open until all its real jobs have been made.
    Job whole{batch, {}, home};
    const std::span<Call> calls{batch->calls};
    for (std::size_t first = 0, end = 0; first < calls.size(); first = end) {
        const Request& request = calls[first].request;
        end = first + 1;
        if (calls[first].answered) {
            continue;
        }
        if (is_for_all_zones(request)) {
            send_to_all_zones({batch, calls.subspan(first, 1), home}, courier);
            continue;
        }
        for (end = first; end < calls.size(); ++end) {
            if (const Request& next = calls[end].request; !calls[end].answered) {
                if (next.zone != request.zone || is_for_all_zones(next)) {
                    break;
                }
                caller.is_remembered_ |= next.op == Op::watch || next.wait_ms.has_value();
            }
        }
        courier.send(thread_of(request.zone, directories.size()),
                     Job{batch, calls.subspan(first, end - first), home});
    }
    courier.depart();
    whole.deliver();
}

void Service::disconnect(const std::shared_ptr<Caller>& caller) {
    caller->disconnected_ = true;
    if (caller->is_remembered_) {
        insides_->on_every_thread([caller](Directory& directory) { directory.forget(caller); });
    }
}

}  // namespace numberhub::zone
