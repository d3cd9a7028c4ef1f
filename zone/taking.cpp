#include <algorithm>
#include <utility>
#include <variant>
#include <vector>

#include "zone/change.hpp"
#include "zone/operations.hpp"
#include "zone/prefetch.hpp"

namespace numberhub::zone {
namespace {

using numberpool::Holding;
using numberpool::Key;
using numberpool::Registration;

constexpr std::uint64_t max_wait_ms = 60'000;

/// A draw that failed. Its refusal is worded only once the change has been undone.
struct NoDraw {
    Target* target = nullptr;
    numberpool::Refusal reason{};
};

using Taken = std::variant<Registration, Refusal, NoDraw>;

Refusal exhausted(Zone& zone, const Target& target) {
    Refusal refusal =
        refuse(Error::exhausted, "{} '{}' has too few free numbers", target.kind(), target.name);
    for (const PoolId pool : target.pools) {
        if (const auto thaw = zone.numbers().next_thaw(pool)) {
            refusal.retry_after_ms = std::min(refusal.retry_after_ms.value_or(UINT64_MAX),
                                              milliseconds_until(zone, *thaw));
        }
    }
    return refusal;
}

Refusal refusal_of(Zone& zone, const Asked& asked, const NoDraw& failure) {
    const Target& target = *failure.target;
    switch (failure.reason) {
        case numberpool::Refusal::suspended:
            return refuse(Error::suspended, "{} '{}' is suspended", target.kind(), target.name);
        case numberpool::Refusal::quota:
            return refuse(Error::quota,
                          "owner '{}' has all that max_per_owner allows it of {} '{}'",
                          asked.lease->owner, target.kind(), target.name);
        case numberpool::Refusal::exact_only:
            return refuse(Error::bad_request,
                          "{} '{}' has the selector 'specific', so the request must name a number",
                          target.kind(), target.name);
        default:
            // One that may wait is counted only if it times out.
            if (asked.request.wait_ms.value_or(0) == 0) {
                zone.pools.count_exhausted(target);
            }
            return exhausted(zone, target);
    }
}

Refusal number_taken(const Zone& zone, const Holding& holding) {
    if (holding.object.empty()) {
        return refuse(Error::number_taken, "number {} is reserved {}", holding.number,
                      under_whom(zone, holding.holder));
    }
    return refuse(Error::number_taken, "number {} is held by object '{}', {}", holding.number,
                  holding.object, under_whom(zone, holding.holder));
}

Refusal kept_back(const Zone& zone, const numberpool::Cooling& cooling) {
    Refusal refusal = refuse(Error::number_taken, "number {} is cooling", cooling.number);
    if (!cooling.owner.empty()) {
        refusal.message = fmt::format(
            "number {} is in quarantine, as {} may still be using it", cooling.number,
            cooling.owner == numberpool::several_owners ? "several owners"
                                                        : fmt::format("'{}'", cooling.owner));
    }
    refusal.retry_after_ms = milliseconds_until(zone, cooling.until);
    return refusal;
}

/// After a restore, a number that seems free may be another process's. So one that has lost its
/// lease must wait to take it back, unless an operator has resumed the pool.
std::optional<Refusal> check_reclaim(Zone& zone, std::span<const Item> items) {
    const auto must_wait = [&zone](const Item& item) {
        if (!item.number || !std::in_range<Number>(*item.number)) {
            return false;
        }
        const auto number = static_cast<Number>(*item.number);
        const auto pool = zone.numbers().pool_of(number);
        return pool && zone.numbers().is_suspended(*pool) && !zone.numbers().find(number);
    };
    auto refusal = check_restore_is_over(zone);
    return refusal && std::ranges::any_of(items, must_wait) ? refusal : std::nullopt;
}

/// Takes the numbers of one `register` or `reserve`.
class Taker {
public:
    Taker(Zone& zone, const Asked& asked)
        : zone_(zone), asked_(asked), change_(zone, asked.lease, asked.request.tag) {}

    [[nodiscard]] Change& change() { return change_; }

    /// An item without an object is reserved.
    Taken take(const Item& item) {
        Target* target = asked_.target;
        if (!item.pool.empty()) {
            target = zone_.pools.find(item.pool);
            if (target == nullptr) {
                return no_such_pool(zone_.name, item.pool);
            }
        }
        if (item.number) {
            if (auto refusal = check_number(zone_, *item.number, target)) {
                return std::move(*refusal);
            }
        }
        const Key key = item.object.empty() ? Key{} : Key{item.object};
        if (!item.object.empty()) {
            if (const auto holding = zone_.numbers().find(key)) {
                return repeat(item, target, *holding);
            }
        }
        return item.number ? claim(static_cast<Number>(*item.number), key)
                           : draw(target != nullptr ? *target : zone_.pools.generic(), key);
    }

private:
    Taken repeat(const Item& item, const Target* target, const Holding& holding) {
        if (holding.holder != asked_.holder()) {
            return refuse(Error::not_owner, "object '{}' is registered {}", item.object,
                          under_whom(zone_, holding.holder));
        }
        const PoolId pool = *zone_.numbers().pool_of(holding.number);
        const auto leads_there = [&](PoolId named) {
            return zone_.numbers().leads_to(named, pool);
        };
        if (item.number.value_or(holding.number) != holding.number ||
            (target != nullptr &&
             std::none_of(target->pools.begin(), target->pools.end(), leads_there))) {
            return refuse(Error::already_registered, "object '{}' has number {}, of pool '{}'",
                          item.object, holding.number, zone_.pool_name(pool));
        }
        if (const auto tag = asked_.request.tag; !tag.empty() && tag != holding.tag) {
            return refuse(Error::already_registered, "object '{}' has number {} with {}",
                          item.object, holding.number,
                          holding.tag.empty() ? "no tag" : fmt::format("tag '{}'", holding.tag));
        }
        change_.repeat(holding);
        return Registration{holding.number, pool, true};
    }

    Taken claim(Number number, const Key& key) {
        const PoolId pool = *zone_.numbers().pool_of(number);
        if (const auto holding = zone_.numbers().find(number)) {
            if (!holding->object.empty() || holding->holder != asked_.holder()) {
                return number_taken(zone_, *holding);
            }
            key.text.empty() ? change_.repeat(*holding) : change_.bind(number, key);
            return Registration{number, pool, key.text.empty()};
        }
        if (asked_.request.reclaim) {
            const auto cooling = zone_.numbers().find_cooling(number, zone_.state.now);
            if (cooling && cooling->owner.empty()) {
                return kept_back(zone_, *cooling);
            }
        }
        const auto claimed = change_.claim(number, key);
        if (claimed) {
            return Registration{number, pool};
        }
        if (claimed.error() == numberpool::Refusal::quota) {
            return refusal_of(zone_, asked_,
                              {zone_.pools.find(zone_.pool_name(pool)), claimed.error()});
        }
        return kept_back(zone_, zone_.numbers().find_cooling(number, zone_.state.now).value());
    }

    Taken draw(Target& target, const Key& key) {
        std::string_view hash_key = asked_.request.hash_key;
        if (hash_key.empty()) {
            hash_key = key.text.empty() ? asked_.lease->owner : key.text;
        }
        const auto drawn = change_.draw(target, key, hash_key);
        if (!drawn) {
            return NoDraw{&target, drawn.error()};
        }
        return Registration{drawn->number, drawn->pool};
    }

    Zone& zone_;
    const Asked& asked_;
    Change change_;
};

Outcome register_one(Zone& zone, const Asked& asked) {
    Taker taker{zone, asked};
    Taken taken = taker.take({.object = asked.request.object, .number = asked.request.number});
    if (const auto* done = std::get_if<Registration>(&taken)) {
        taker.change().finish(Cause::registered);
        return Registered{done->number, zone.pool_name(done->pool), done->existing};
    }
    taker.change().abandon();
    if (const auto* failure = std::get_if<NoDraw>(&taken)) {
        return refusal_of(zone, asked, *failure);
    }
    return std::get<Refusal>(std::move(taken));
}

/// Items are told apart by their objects or, having none, by their numbers.
std::optional<Refusal> find_twice_given(std::span<const Item> items) {
    std::vector<std::pair<std::string_view, std::int64_t>> names;
    names.reserve(items.size());
    for (const Item& item : items) {
        names.emplace_back(item.object, item.object.empty() ? item.number.value_or(0) : 0);
    }
    std::sort(names.begin(), names.end());
    const auto twice = std::adjacent_find(names.begin(), names.end());
    if (twice == names.end()) {
        return std::nullopt;
    }
    return twice->first.empty()
               ? refuse(Error::bad_request, "number {} is given twice", twice->second)
               : refuse(Error::bad_request, "object '{}' is given twice", twice->first);
}

Outcome take_all(Zone& zone, const Asked& asked, std::span<const Item> items, Cause cause) {
    Taker taker{zone, asked};
    Numbers reply{std::vector<Number>(items.size())};
    Conflicts conflicts;
    std::optional<NoDraw> failure;
    bool has_repeat = false;
    for (const bool exact : {true, false}) {
        for (std::size_t index = 0; index < items.size(); ++index) {
            const Item& item = items[index];
            if (item.number.has_value() != exact) {
                continue;
            }
            prefetch_from(index, items, zone.numbers());
            Taken taken = taker.take(item);
            if (const auto* done = std::get_if<Registration>(&taken)) {
                reply.numbers[index] = done->number;
                has_repeat |= done->existing;
            } else if (auto* refusal = std::get_if<Refusal>(&taken)) {
                conflicts.add(std::move(*refusal), item.object, item.number);
            } else if (!failure) {
                failure = std::get<NoDraw>(taken);
            }
        }
    }
    // The second of two equal items looks like a repeat or fails, so other bundles need no search.
    const bool is_refused = conflicts.any() || failure;
    auto twice = has_repeat || is_refused ? find_twice_given(items) : std::nullopt;
    if (!twice && !is_refused) {
        taker.change().finish(cause);
        return reply;
    }
    taker.change().abandon();
    if (twice) {
        return std::move(*twice);
    }
    return conflicts.any() ? conflicts.take() : refusal_of(zone, asked, *failure);
}

Outcome reserve_block(Zone& zone, const Asked& asked, std::uint64_t count) {
    Taker taker{zone, asked};
    Numbers reply;
    while (reply.numbers.size() < count) {
        const Taken taken = taker.take({});
        if (const auto* done = std::get_if<Registration>(&taken)) {
            reply.numbers.push_back(done->number);
        } else if (reply.numbers.empty()) {
            taker.change().abandon();
            return refusal_of(zone, asked, std::get<NoDraw>(taken));
        } else {
            break;
        }
    }
    taker.change().finish(Cause::reserved);
    return reply;
}

}  // namespace

Outcome register_objects(Zone& zone, const Asked& asked) {
    const Request& request = asked.request;
    if (request.object.empty() != request.objects.has_value()) {
        return refuse(Error::bad_request, "register takes either 'object' or 'objects'");
    }
    if (request.reclaim) {
        if (request.wait_ms) {
            return refuse(Error::bad_request, "'reclaim' does not go with 'wait_ms'");
        }
        const Item single{.number = request.number};
        if (auto refusal = check_reclaim(zone, request.objects.value_or(std::span{&single, 1}))) {
            return std::move(*refusal);
        }
    }
    if (!request.objects) {
        if (request.wait_ms > max_wait_ms) {
            return refuse(Error::bad_request, "'wait_ms' must be at most {}", max_wait_ms);
        }
        return register_one(zone, asked);
    }
    if (request.number || request.wait_ms) {
        return refuse(Error::bad_request, "'{}' goes with 'object', not with 'objects'",
                      request.number ? "number" : "wait_ms");
    }
    if (std::any_of(request.objects->begin(), request.objects->end(),
                    [](const Item& item) { return item.object.empty(); })) {
        return refuse(Error::bad_request, "each member of 'objects' needs an 'object'");
    }
    return take_all(zone, asked, *request.objects, Cause::registered);
}

Outcome reserve(Zone& zone, const Asked& asked) {
    const Request& request = asked.request;
    if (asked.lease == nullptr) {
        return refuse(Error::bad_request, "reserve needs a 'lease'");
    }
    if (request.count.has_value() == request.numbers.has_value()) {
        return refuse(Error::bad_request, "reserve takes either 'count' or 'numbers'");
    }
    if (request.numbers) {
        return take_all(zone, asked, *request.numbers, Cause::reserved);
    }
    if (*request.count == 0) {
        return refuse(Error::bad_request, "'count' must be at least 1");
    }
    if (const auto most = zone.environment.limits.items; *request.count > most) {
        return refuse(Error::too_large, "'count' must be at most {}", most);
    }
    return reserve_block(zone, asked, *request.count);
}

Outcome next_in_sequence(Zone& zone, const Request& request) {
    const std::uint64_t count = request.count.value_or(1);
    if (request.sequence.empty()) {
        return refuse(Error::bad_request, "next needs a 'sequence'");
    }
    if (count == 0) {
        return refuse(Error::bad_request, "'count' must be at least 1");
    }
    const auto& declared = zone.state.layout.sequences;
    const auto sequence = std::lower_bound(
        declared.begin(), declared.end(), request.sequence,
        [](const SequenceLayout& one, std::string_view name) { return one.name < name; });
    if (sequence == declared.end() || sequence->name != request.sequence) {
        return refuse(Error::not_found, "zone '{}' declares no sequence '{}'", zone.name,
                      request.sequence);
    }
    const std::uint64_t first = zone.state.sequences.at(sequence->name);
    if (const auto left = sequence->left_from(first); count > left) {
        return refuse(Error::exhausted, "sequence '{}' has {} values left, up to its max of {}",
                      sequence->name, left, sequence->max);
    }
    Change change{zone};
    change.issue(sequence->name, first, count);
    change.finish(Cause::sequence);
    return Issued{first, count};
}

}  // namespace numberhub::zone
