#include "zone/history.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace numberhub::zone {
namespace {

struct EventName {
    EventKind kind;
    std::string_view cause;
};

/// In the order of Cause.
constexpr std::array<EventName, static_cast<std::size_t>(Cause::pool_resumed) + 1> event_names{{
    {EventKind::registered, ""},         {EventKind::reserved, ""},
    {EventKind::transferred, ""},        {EventKind::sequence, ""},
    {EventKind::released, "unregister"}, {EventKind::released, "sweep"},
    {EventKind::released, "revoke"},     {EventKind::released, "expiry"},
    {EventKind::released, "takeover"},   {EventKind::lease, "lease"},
    {EventKind::lease, "revoke"},        {EventKind::lease, "expiry"},
    {EventKind::lease, "takeover"},      {EventKind::layout, "create_zone"},
    {EventKind::layout, "delete_zone"},  {EventKind::layout, "configuration"},
    {EventKind::layout, "set_pool"},     {EventKind::layout, "remove_pool"},
    {EventKind::layout, "suspend"},      {EventKind::layout, "resume"},
}};

class EventBuilder final : public RecordVisitor {
public:
    EventBuilder(std::string_view zone, Seq after, const std::function<void(const Event&)>& visit)
        : event_{.zone = zone, .seq = after}, visit_(visit) {}

    void terms(const numberpool::Terms& terms) override { terms_ = terms; }

    void giver(std::string_view owner) override {
        has_several_givers_ |= has_giver_ && owner != event_.owner;
        has_giver_ = true;
        event_.owner = owner;
    }

    void step(Step step, Number number, std::string_view object) override {
        // Numbers that came before the first giver were under no lease.
        if (!has_giver_) {
            giver({});
        }
        event_.numbers.push_back(number);
        event_.objects.push_back(object);
        if (step == Step::repeated) {
            event_.existing.push_back(number);
        }
    }

    void lease_set(const LeaseRecord& lease) override { event_.owner = lease.owner; }
    void lease_ended(Holder /*holder*/, std::string_view owner) override { event_.owner = owner; }

    void issued(std::string_view sequence, std::uint64_t first, std::uint64_t count) override {
        if (count > 0) {
            event_.sequence = sequence;
            event_.first = first;
            event_.count = count;
        }
    }

    void commit(Cause cause) override {
        const EventName& name = event_names.at(static_cast<std::size_t>(cause));
        event_.kind = name.kind;
        event_.cause = name.cause;
        event_.tag = terms_.tag;
        if (name.kind == EventKind::transferred) {
            event_.to = terms_.owner;
        } else if (!terms_.owner.empty() || has_several_givers_) {
            event_.owner = terms_.owner;
        }
        if (name.kind == EventKind::reserved) {
            event_.objects.clear();
        }
        ++event_.seq;
        visit_(event_);
        forget_change();
    }

private:
    void forget_change() {
        event_.numbers.clear();
        event_.objects.clear();
        event_.existing.clear();
        event_.owner = event_.to = event_.sequence = {};
        terms_ = {};
        has_giver_ = has_several_givers_ = false;
    }

    Event event_;
    numberpool::Terms terms_;
    bool has_giver_ = false;
    bool has_several_givers_ = false;
    const std::function<void(const Event&)>& visit_;
};

std::size_t memory_of(const ChangeRow& row) {
    constexpr std::size_t bookkeeping = 64;
    return row.bytes.size() + sizeof(ChangeRow) + bookkeeping;
}

}  // namespace

void History::start_at(Seq seq) {
    rows_.clear();
    bytes_ = 0;
    floor_ = seq;
}

void History::add(SharedRow row) {
    bytes_ += memory_of(*row);
    rows_.push_back(std::move(row));
    while (bytes_ > max_bytes_) {
        bytes_ -= memory_of(*rows_.front());
        floor_ = rows_.front()->last;
        rows_.pop_front();
    }
}

std::vector<SharedRow> History::rows_after(Seq seq) const {
    const auto first = std::partition_point(
        rows_.begin(), rows_.end(), [seq](const SharedRow& row) { return row->last <= seq; });
    return {first, rows_.end()};
}

void for_each_event(std::string_view zone, const ChangeRow& row,
                    const std::function<void(const Event&)>& visit) {
    EventBuilder builder{zone, row.after, visit};
    read_records(row.bytes, builder);
}

}  // namespace numberhub::zone
