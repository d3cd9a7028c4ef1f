#include "tests/http/site.hpp"

#include <array>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <utility>

#include "actors/io_dispatcher.hpp"
#include "actors/system.hpp"
#include "http/listener.hpp"
#include "storage/group_committer.hpp"
#include "storage/sqlite_journal.hpp"
#include "tests/scratch_folder.hpp"
#include "zone/service.hpp"

namespace numberhub::http::test {
namespace {

/// Runs tasks at once or, while it is shut, later and in order.
class Gate {
public:
    void pass(actors::Task task) {
        const std::scoped_lock lock(mutex_);
        is_shut_ ? held_.push_back(std::move(task)) : task();
    }

    void set_shut(bool is_shut) {
        const std::scoped_lock lock(mutex_);
        is_shut_ = is_shut;
        for (const actors::Task& task : std::exchange(held_, {})) {
            task();
        }
    }

private:
    std::mutex mutex_;
    bool is_shut_ = false;
    std::vector<actors::Task> held_;
};

}  // namespace

struct Site::Parts final : storage::Committer, zone::Gateway {
    Parts() = default;
    ~Parts() override {
        worker.stop();
        for (auto& thread : threads) {
            thread.stop();
        }
        committer.close();
    }

    void submit(std::vector<storage::Append> rows, Done done) override {
        disk.pass([this, all = std::move(rows), then = std::move(done)]() mutable {
            committer.submit(std::move(all), std::move(then));
        });
    }

    void submit(std::shared_ptr<zone::Batch> batch) override {
        const std::size_t size = batch->calls.size();
        auto& home = threads.at(batch->caller->thread());
        calls.pass([this, &home, batch] { home.post([this, batch] { service.submit(batch); }); });
        submitted += size;
    }

    void disconnect(const std::shared_ptr<zone::Caller>& caller) override {
        service.disconnect(caller);
    }

    ScratchFolder folder;
    std::unique_ptr<storage::Journal> journal = storage::open_sqlite_journal(folder.path());
    std::array<actors::ThreadDispatcher, 2> threads;
    actors::ThreadDispatcher worker;
    actors::System system{threads[0]};
    storage::GroupCommitter committer{*journal};
    zone::Service service{{system, {&threads[0], &threads[1]}, {&worker}, *journal, *this}, {}};
    std::optional<Listener> listener;
    Gate disk;
    Gate calls;
    std::atomic<std::size_t> submitted = 0;
};

Site::Site(Options options) : parts_(std::make_unique<Parts>()) {
    Parts& parts = *parts_;
    options.port = 0;
    options.version = "1.2.3";
    parts.listener.emplace(
        std::vector{&parts.threads[0].io(), &parts.threads[1].io()}, parts, std::move(options),
        Probes{.is_ready = [this] { return is_ready.load(); },
               .metrics = [](const auto& /*scope*/, const auto& done) { done("figure 1\n"); },
               .system = parts.system,
               .workers = parts.worker});
    const auto started = std::make_shared<std::promise<void>>();
    parts.service.start([started](const auto& /*failure*/) { started->set_value(); });
    started->get_future().wait();
    parts.listener->start();

    Client client = connect();
    const Response created =
        client.call("PUT /v1/zones/z",
                    R"({"max":100000,"cooldown_ms":0,"pools":{"one":{"ranges":[[100000,100000]]}},)"
                    R"("sequences":{"item":{}}})",
                    "Connection: close\r\n");
    client.close();
    if (created.status != 200 || !eventually([this] { return traffic().rest_connections == 0; })) {
        throw std::runtime_error("cannot create the zone: " + created.body);
    }
    parts.submitted = 0;
}

Site::~Site() = default;

Client Site::connect() const {
    return Client(parts_->listener->port());
}

Client Site::websocket() const {
    Client client = connect();
    client.upgrade();
    return client;
}

void Site::hold_disk() {
    parts_->disk.set_shut(true);
}

void Site::release_disk() {
    parts_->disk.set_shut(false);
}

void Site::hold_calls() {
    parts_->calls.set_shut(true);
}

void Site::release_calls() {
    parts_->calls.set_shut(false);
}

std::size_t Site::submitted() const {
    return parts_->submitted;
}

void Site::reload(Credentials credentials) {
    const auto reloaded = std::make_shared<std::promise<void>>();
    parts_->listener->reload(std::move(credentials), [reloaded] { reloaded->set_value(); });
    reloaded->get_future().wait();
}

void Site::lose_letter(std::string_view recipient) {
    parts_->system.report_dead_letter("note", recipient, "no such actor");
}

std::future<void> Site::drain() {
    const auto drained = std::make_shared<std::promise<void>>();
    parts_->service.end_waits(
        [this, drained] { parts_->listener->drain([drained] { drained->set_value(); }); });
    return drained->get_future();
}

Traffic Site::traffic() const {
    const auto counted = std::make_shared<std::promise<Traffic>>();
    parts_->listener->count_traffic([counted](Traffic all) { counted->set_value(std::move(all)); });
    return counted->get_future().get();
}

std::uint64_t Site::count(std::string_view op, std::string_view outcome) const {
    for (const auto& operation : traffic().operations) {
        for (const auto& one : operation.outcomes) {
            if (operation.name == op && one.name == outcome) {
                return one.count;
            }
        }
    }
    return 0;
}

}  // namespace numberhub::http::test
