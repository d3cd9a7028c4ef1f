#include "zone/service.hpp"

#include <deque>
#include <random>
#include <utility>
#include <variant>

#include "actors/actor.hpp"
#include "actors/system.hpp"
#include "zone/directory.hpp"
#include "zone/operations.hpp"

namespace numberhub::zone {
namespace {

/// The service's own requests come from here.
class Operator final : public Caller {
public:
    Operator() : Caller(0) {}
    void on_late_reply(std::string /*id*/, Reply /*reply*/) override {}
    void on_event(const Event& /*event*/) override {}
    void on_watch_lost(std::string_view /*zone*/) override {}
};

class ConfigureBatch final : public Batch {
public:
    /// `texts` keeps alive what the calls point to.
    ConfigureBatch(std::shared_ptr<const void> texts, Service::Done done)
        : texts_(std::move(texts)), done_(std::move(done)) {
        caller = std::make_shared<Operator>();
    }

    void on_answered() override {
        for (const Call& call : calls) {
            if (const auto* refusal = std::get_if<Refusal>(&call.reply.outcome)) {
                return done_(refusal->message);
            }
        }
        done_(std::nullopt);
    }

private:
    std::shared_ptr<const void> texts_;
    Service::Done done_;
};

std::shared_ptr<Batch> batch_of(const std::shared_ptr<const Catalogue>& catalogue, bool dry_run,
                                Service::Done done) {
    auto batch = std::make_shared<ConfigureBatch>(catalogue, std::move(done));
    for (const auto& [name, layout] : catalogue->zones) {
        batch->calls.push_back(
            {{.op = Op::configure, .dry_run = dry_run, .zone = name, .layout = &layout}});
    }
    return batch;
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
    std::atomic<std::size_t> zone_count = 0;
    std::atomic<std::size_t> troubled_zones = 0;
    std::deque<Directory> directories;

    [[nodiscard]] std::size_t thread_of(std::string_view zone) const {
        return directories.size() == 1 ? 0
                                       : std::hash<std::string_view>{}(zone) % directories.size();
    }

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

    void send_to_all_zones(Job job, Courier& courier) {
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
    : insides_(new Insides{parts.journal, options}) {
    Insides& in = *insides_;
    const actors::ActorRef& user = parts.system.user();
    using actors::Directive;
    using actors::Supervision;
    const auto zones = spawn_supervisor(user, "zones", Supervision::always(Directive::restart));
    const auto watchers =
        spawn_supervisor(user, "watchers", Supervision::always(Directive::resume));
    const auto loaders = spawn_loaders(user, parts.workers, in.journal, in.options);
    const auto after_every_thread = [&in](const Countdown& countdown) {
        in.on_every_thread([countdown](Directory& directory) {
            directory.host().commits.after_current([countdown] {});
        });
    };
    const Environment environment{options, std::make_shared<Templates>(), &in.zone_count};
    for (actors::Dispatcher* thread : parts.threads) {
        in.directories.emplace_back(*thread, zones,
                                    Host{.environment = environment,
                                         .commits = {*thread, parts.committer},
                                         .loaders = loaders,
                                         .watchers = watchers,
                                         .troubled_zones = &in.troubled_zones,
                                         .after_every_thread = after_every_thread});
    }
}

Service::~Service() = default;

void Service::start(Done done) {
    Insides& in = *insides_;
    try {
        for (std::string& zone : in.journal.zones()) {
            Directory& directory = in.directories[in.thread_of(zone)];
            directory.thread().post([&directory, name = std::move(zone)] { directory.open(name); });
        }
    } catch (const storage::StorageError& error) {
        return in.directories.front().thread().post(
            [task = std::move(done), cause = std::string{error.what()}] { task(cause); });
    }
    in.ask_every_zone([task = std::move(done)](const std::vector<ZoneReply>& replies) {
        for (const ZoneReply& reply : replies) {
            if (const auto* refusal = std::get_if<Refusal>(&reply.outcome)) {
                return task(refusal->message);
            }
        }
        task(std::nullopt);
    });
}

void Service::configure(Catalogue catalogue, Done done) {
    const auto shared = std::make_shared<const Catalogue>(std::move(catalogue));
    const auto apply = [this, shared, task = std::move(done)](std::optional<std::string> failure) {
        if (const auto most = insides_->options.limits.zones; shared->zones.size() > most) {
            failure = fmt::format("the file has more zones than the limit of {}", most);
        }
        if (failure) {
            return task(std::move(failure));
        }
        insides_->on_every_thread(
            [templates = std::make_shared<const Templates>(shared->templates)](
                Directory& directory) { directory.host().environment.templates = templates; });
        submit(batch_of(shared, false, task));
    };
    insides_->directories.front().thread().post(
        [this, shared, apply] { submit(batch_of(shared, true, apply)); });
}

void Service::ensure_zone(std::string name, Done done) {
    const auto zone = std::make_shared<const std::string>(std::move(name));
    const auto batch = std::make_shared<ConfigureBatch>(zone, std::move(done));
    batch->calls.push_back({{.op = Op::configure, .zone = *zone}});
    insides_->directories.front().thread().post([this, batch] { submit(batch); });
}

void Service::survey(std::function<void(std::vector<ZoneStatus>)> done) {
    insides_->ask_every_zone([task = std::move(done)](std::vector<ZoneReply> replies) {
        task(statuses_of(std::move(replies)));
    });
}

bool Service::is_ready() const {
    return insides_->troubled_zones == 0;
}

void Service::end_waits(std::function<void()> done) {
    insides_->on_every_thread([countdown = insides_->then(std::move(done))](Directory& directory) {
        directory.host().environment.is_draining = true;
        directory.wind_down(countdown);
    });
}

void Service::close(std::function<void()> done) {
    insides_->on_every_thread([countdown = insides_->then(std::move(done))](Directory& directory) {
        directory.host().environment.is_draining = true;
        directory.host().is_closed = true;
        directory.wind_down(countdown);
    });
}

void Service::submit(std::shared_ptr<Batch> batch) {
    Insides& in = *insides_;
    Caller& caller = *batch->caller;
    actors::Dispatcher& home = in.directories[caller.thread()].thread();
    Courier courier{in.directories, caller.thread()};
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
            in.send_to_all_zones({batch, calls.subspan(first, 1), home}, courier);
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
        courier.send(in.thread_of(request.zone),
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
