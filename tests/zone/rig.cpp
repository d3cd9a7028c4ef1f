#include "tests/zone/rig.hpp"

#include <algorithm>
#include <utility>

#include "storage/sqlite_journal.hpp"

namespace numberhub::zone::test {

Disk::Disk(const std::string& folder) : journal_(storage::open_sqlite_journal(folder)) {}

void Disk::submit(std::vector<storage::Append> added, Done done) {
    if (is_held_) {
        held_.emplace_back(std::move(added), std::move(done));
        return;
    }
    if (fate != Fate::lost) {
        journal_->commit(added);
        ++commits;
        rows += added.size();
        for (const auto& row : added) {
            snapshots += row.ends_snapshot && storage::is_zone(row.zone) ? 1 : 0;
        }
    }
    done(std::move(added),
         fate == Fate::stored ? std::nullopt : std::optional<std::string>{"the disk is broken"});
}

void Disk::release() {
    is_held_ = false;
    for (auto& [added, done] : std::exchange(held_, {})) {
        submit(std::move(added), std::move(done));
    }
}

// NOLINTNEXTLINE(cert-msc32-c,cert-msc51-cpp): a simulation repeats on purpose.
Rig::Rig(const ZoneLayout& layout, Options options) : options_(std::move(options)) {
    options_.random = [this] { return random_(); };
    options_.wall = [this] {
        return std::chrono::floor<Milliseconds>(clock.now().time_since_epoch()) + wall_offset;
    };
    start();
    REQUIRE(configure({{"z", layout}}).value_or("") == "");
}

Rig::~Rig() {
    stop();
}

std::shared_ptr<Sent> Rig::submit(const std::vector<Request>& requests,
                                  const std::shared_ptr<Client>& from) {
    auto sent = std::make_shared<Sent>();
    sent->caller = from;
    for (Request request : requests) {
        if (request.zone.empty() && request.op != Op::zones && request.op != Op::find) {
            request.zone = "z";
        }
        sent->calls.push_back({request});
    }
    node_->submit(sent);
    return sent;
}

std::shared_ptr<Sent> Rig::send(const std::vector<Request>& requests) {
    auto sent = submit(requests, client);
    settle();
    return sent;
}

Reply Rig::ask(const Request& request, const std::shared_ptr<Client>& from) {
    const auto sent = submit({request}, from ? from : client);
    settle();
    REQUIRE(sent->is_answered);
    return sent->reply();
}

Number Rig::draw(std::string_view object, std::string_view pool) {
    return get<Registered>({.op = Op::register_objects, .object = object, .pool = pool}).number;
}

std::uint64_t Rig::lease(std::string_view owner, Milliseconds ttl) {
    return get<Leased>({.op = Op::lease, .owner = owner, .ttl_ms = ttl.count()}).lease;
}

State Rig::state_of(Number number) {
    return get<Entry>({.op = Op::lookup, .number = number}).state;
}

PoolStatus Rig::pool(std::string_view name) {
    const auto pools = get<ZoneStatus>({.op = Op::zone}).pools;
    const auto found = std::find_if(pools.begin(), pools.end(),
                                    [&](const PoolStatus& one) { return one.name == name; });
    REQUIRE(found != pools.end());
    return *found;
}

void Rig::disconnect(const std::shared_ptr<Client>& gone) {
    node_->disconnect(gone);
    settle();
}

void Rig::crash(Milliseconds downtime) {
    disk().fate = Disk::Fate::lost;
    stop();
    clock.advance(downtime);
    start();
}

void Rig::restart() {
    stop();
    start();
}

void Rig::start() {
    disk_ = std::make_unique<Disk>(folder_.path());
    node_ = std::make_unique<Node>(clock, disk_->journal(), *disk_, options_);
    REQUIRE(node_->start().value_or("") == "");
}

void Rig::stop() {
    disk_->release();
    CHECK(node_->stop().value_or("") == "");
    node_.reset();
    disk_.reset();
}

ZoneLayout layout_of(const numberpool::Layout& numbers, std::vector<GroupLayout> groups,
                     std::vector<SequenceLayout> sequences) {
    const auto by_name = [](const auto& one, const auto& other) { return one.name < other.name; };
    std::sort(groups.begin(), groups.end(), by_name);
    std::sort(sequences.begin(), sequences.end(), by_name);
    return {numberpool::normalised(numbers), std::move(groups), std::move(sequences)};
}

Setting pool_table(std::int64_t first, std::int64_t last, const std::string& selector) {
    const Setting range{Setting::List{Setting{first}, Setting{last}}};
    return {Setting::Table{{"ranges", {Setting::List{range}}}, {"selector", {selector}}}};
}

}  // namespace numberhub::zone::test
