#include <algorithm>
#include <map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "zone/change.hpp"
#include "zone/operations.hpp"
#include "zone/prefetch.hpp"

namespace numberhub::zone {
namespace {

using numberpool::Holding;

/// The objects or numbers that a request names, in whichever of its four forms.
class Targets {
public:
    explicit Targets(const Request& request)
        : request_(request), single_{.object = request.object, .number = request.number} {}

    [[nodiscard]] bool is_one_form() const {
        return int{!request_.object.empty()} + int{request_.number.has_value()} +
                   int{request_.objects.has_value()} + int{request_.numbers.has_value()} ==
               1;
    }
    [[nodiscard]] bool is_list() const { return request_.objects || request_.numbers; }
    [[nodiscard]] bool is_by_number() const { return request_.number || request_.numbers; }
    [[nodiscard]] std::span<const Item> items() const {
        return request_.objects.value_or(request_.numbers.value_or(std::span{&single_, 1}));
    }

private:
    const Request& request_;
    Item single_;
};

std::string name_of(const Holding& holding) {
    return holding.object.empty()
               ? fmt::format("number {}", holding.number)
               : fmt::format("object '{}' (number {})", holding.object, holding.number);
}

/// Finds what an item names, or adds a conflict if that is outside the zone or the request's pool.
std::optional<Holding> find(Zone& zone, const Asked& asked, const Item& item,
                            Conflicts& conflicts) {
    const std::int64_t named = item.number.value_or(0);
    std::optional<Holding> holding;
    if (!item.object.empty()) {
        holding = zone.numbers().find(numberpool::Key{item.object});
    } else if (std::in_range<Number>(named)) {
        holding = zone.numbers().find(static_cast<Number>(named));
    }
    if (holding ? asked.target == nullptr : !item.object.empty()) {
        return holding;
    }
    const std::int64_t number = holding ? holding->number : named;
    if (auto refusal = check_number(zone, number, asked.target)) {
        conflicts.add(std::move(*refusal), item.object, number);
        return std::nullopt;
    }
    return holding;
}

bool is_stale(const Asked& asked, const Holding& holding) {
    return asked.request.if_seq && holding.since > *asked.request.if_seq;
}

bool is_foreign(const Asked& asked, const Holding& holding) {
    return holding.holder != asked.holder() && !asked.request.force;
}

void add_stale(const Asked& asked, const Holding& holding, Conflicts& conflicts) {
    Refusal refusal = refuse(Error::stale, "{} is held since seq {}, after if_seq {}",
                             name_of(holding), holding.since, *asked.request.if_seq);
    refusal.since = holding.since;
    conflicts.add(std::move(refusal), holding.object, holding.number);
}

void add_not_owner(Zone& zone, const Holding& holding, Conflicts& conflicts) {
    conflicts.add(refuse(Error::not_owner, "{} is held {}", name_of(holding),
                         under_whom(zone, holding.holder)),
                  holding.object, holding.number);
}

/// Passes by a number that is there a second time.
std::uint64_t release(Zone& zone, const Asked& asked, std::span<const Number> numbers,
                      Cause cause) {
    Change change{zone, asked.lease};
    std::uint64_t released = 0;
    for (std::size_t index = 0; index < numbers.size(); ++index) {
        if (asked.request.object.empty() && !asked.request.objects) {
            prefetch_from(index, numbers, zone.numbers());
        }
        if (const auto holding = zone.numbers().find(numbers[index])) {
            change.release(*holding);
            ++released;
        }
    }
    change.finish(cause);
    return released;
}

std::optional<Refusal> check_quota(Zone& zone, const Lease& taker,
                                   std::span<const Number> numbers) {
    std::map<PoolId, std::uint64_t> counts;
    for (const Number number : numbers) {
        ++counts[*zone.numbers().pool_of(number)];
    }
    for (const auto& [pool, count] : counts) {
        if (const auto left = zone.numbers().quota_left(pool, taker.holder); count > left) {
            return refuse(Error::quota, "max_per_owner allows '{}' only {} more of pool '{}'",
                          taker.owner, left, zone.pool_name(pool));
        }
    }
    return std::nullopt;
}

}  // namespace

Outcome unregister(Zone& zone, const Asked& asked) {
    const Request& request = asked.request;
    const Targets targets{request};
    if (!targets.is_one_form()) {
        return refuse(Error::bad_request,
                      "unregister takes one of 'object', 'objects', 'number' and 'numbers'");
    }
    if (targets.is_by_number() && !request.if_seq && !request.force) {
        return refuse(Error::bad_request,
                      "unregistering by number needs 'if_seq' or 'force', as the number may have "
                      "gone to another object");
    }
    Conflicts conflicts;
    std::vector<Number>& numbers = zone.scratch;
    numbers.clear();
    for (std::size_t index = 0; const Item& item : targets.items()) {
        prefetch_from(index++, targets.items(), zone.numbers());
        const auto holding = find(zone, asked, item, conflicts);
        if (!holding) {
            continue;
        }
        if (is_stale(asked, *holding)) {
            add_stale(asked, *holding, conflicts);
        } else if (is_foreign(asked, *holding)) {
            add_not_owner(zone, *holding, conflicts);
        }
        numbers.push_back(holding->number);
    }
    if (conflicts.any()) {
        return conflicts.take(targets.is_list());
    }
    if (!zone.waiters.empty()) {
        for (const Item& item : targets.items()) {
            zone.waiters.end_for_object(item.object, request, asked.caller);
        }
    }
    return Released{release(zone, asked, numbers, Cause::released_by_unregister)};
}

Outcome transfer(Zone& zone, const Asked& asked) {
    const Request& request = asked.request;
    const Targets targets{request};
    if (!targets.is_one_form() || asked.lease == nullptr || request.to.empty()) {
        return refuse(Error::bad_request,
                      "transfer needs 'lease', 'to', and either 'objects' or 'numbers'");
    }
    const Lease* taker = zone.state.leases.of_owner(request.to);
    if (taker == nullptr) {
        return refuse(Error::not_found, "owner '{}' has no lease in zone '{}'", request.to,
                      zone.name);
    }
    Conflicts conflicts;
    std::vector<Number> numbers;
    for (const Item& item : targets.items()) {
        const auto conflicts_before = conflicts.size();
        const auto holding = find(zone, asked, item, conflicts);
        if (!holding && conflicts.size() == conflicts_before) {
            conflicts.add(item.number
                              ? refuse(Error::not_found, "number {} is not held", *item.number)
                              : not_registered(zone.name, item.object),
                          item.object, item.number);
        } else if (holding && holding->holder != taker->holder) {
            // What the taker has already makes this a repeat.
            if (is_stale(asked, *holding)) {
                add_stale(asked, *holding, conflicts);
            } else if (holding->holder != asked.holder()) {
                add_not_owner(zone, *holding, conflicts);
            }
            numbers.push_back(holding->number);
        }
    }
    if (conflicts.any()) {
        return conflicts.take(targets.is_list());
    }
    std::sort(numbers.begin(), numbers.end());
    numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());
    if (auto refusal = check_quota(zone, *taker, numbers)) {
        return std::move(*refusal);
    }
    Change change{zone, taker};
    for (const Number number : numbers) {
        change.transfer(*zone.numbers().find(number));
    }
    change.finish(Cause::transferred);
    return Transferred{numbers.size()};
}

std::optional<Refusal> check_sweep(const Request& request) {
    if (request.tag.empty() && request.owner.empty() && request.pool.empty() &&
        !request.older_than_ms) {
        return refuse(Error::bad_request,
                      "sweep needs at least one of 'tag', 'owner', 'pool' and 'older_than_ms'");
    }
    const bool is_everywhere = request.zone == all_zones;
    if (is_everywhere && (request.if_seq || request.lease)) {
        return refuse(Error::bad_request, "'{}' belongs to one zone, so zone '*' does not take it",
                      request.if_seq ? "if_seq" : "lease");
    }
    if (request.tag.empty() && !request.if_seq && !request.force && !request.dry_run) {
        return refuse(Error::bad_request, "a sweep without 'tag' needs {}",
                      is_everywhere ? "'force'" : "'if_seq' or 'force'");
    }
    return std::nullopt;
}

Outcome sweep(Zone& zone, const Asked& asked) {
    const Request& request = asked.request;
    if (auto refusal = check_sweep(request)) {
        return std::move(*refusal);
    }
    std::unordered_set<std::string_view> kept;
    for (const Item& item : request.keep.value_or(std::span<const Item>{})) {
        kept.insert(item.object);
    }
    Swept swept;
    std::vector<Number> numbers;
    select(zone, asked, 0, [&](const Holding& holding) {
        if (kept.contains(holding.object)) {
            return true;
        }
        if (is_stale(asked, holding) || is_foreign(asked, holding)) {
            ++swept.skipped;
        } else {
            numbers.push_back(holding.number);
        }
        return true;
    });
    swept.released = numbers.size();
    if (!request.dry_run) {
        zone.numbers_swept += release(zone, asked, numbers, Cause::released_by_sweep);
    }
    return swept;
}

}  // namespace numberhub::zone
