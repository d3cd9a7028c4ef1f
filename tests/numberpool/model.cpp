#include "tests/numberpool/model.hpp"

#include <algorithm>
#include <utility>

namespace numberpool::test {
namespace {

bool covers(const std::vector<Range>& ranges, Number number) {
    return std::any_of(ranges.begin(), ranges.end(),
                       [&](Range range) { return range.first <= number && number <= range.last; });
}

/// Empty for a number that is in no pool.
std::string_view pool_name(const Layout& layout, Number number) {
    if (number < layout.min || number > layout.max || covers(layout.restricted, number)) {
        return {};
    }
    for (const PoolLayout& pool : layout.pools) {
        if (covers(pool.ranges, number)) {
            return pool.name;
        }
    }
    return generic_pool;
}

std::optional<PoolId> id_of(const Layout& layout, std::string_view name) {
    for (std::uint32_t index = 0; index < layout.pools.size(); ++index) {
        if (layout.pools[index].name == name) {
            return PoolId{index};
        }
    }
    return std::nullopt;
}

bool keeps_place(Selector selector) {
    return selector == Selector::next_free || selector == Selector::shuffled ||
           selector == Selector::in_order;
}

}  // namespace

void Model::set_layout(const Layout& next) {
    layout = normalised(next);
    auto earlier = std::exchange(states, {});
    for (std::uint32_t index = 0; const PoolLayout& pool : layout.pools) {
        PoolState& kept = states[pool.name] = earlier[pool.name];
        kept.passed_over.clear();
        const auto numbers = numbers_in(PoolId{index++});
        if (kept.place && keeps_place(pool.selector) && !numbers.empty()) {
            const auto above = std::upper_bound(numbers.begin(), numbers.end(), *kept.place);
            kept.place = above == numbers.begin() ? numbers.back() : above[-1];
        } else {
            kept.place.reset();
        }
    }
}

void Model::advance(Milliseconds time) {
    now += time;
    std::erase_if(cooling, [&](const auto& entry) { return entry.second.until <= now; });
    std::erase_if(users, [&](const auto& entry) { return entry.second.deadline <= now; });
}

void Model::restart() {
    for (auto& [name, pool] : states) {
        pool.suspended = false;
        pool.counts = {.high_water = select({.pool = id_of(layout, name)}, 0).size()};
    }
}

Model::Choice Model::choose(std::span<const PoolId> pools, Holder holder) const {
    Choice choice = search(pools, holder);
    const auto any = [&](auto test) { return std::any_of(pools.begin(), pools.end(), test); };
    if (any([&](PoolId pool) { return is_open(pool, holder); })) {
        const bool others_get_one = !search(pools, Holder::nobody).numbers.empty();
        choice.refusal = others_get_one ? Refusal::quota : Refusal::exhausted;
    } else if (any([&](PoolId pool) { return serves(pool); })) {
        choice.refusal = Refusal::quota;
    } else if (any([&](PoolId pool) { return settings(pool).selector != Selector::specific; })) {
        choice.refusal = Refusal::suspended;
    } else {
        choice.refusal = Refusal::exact_only;
    }
    return choice;
}

bool Model::draw(const Choice& choice, Number number, std::string_view object, const Terms& terms) {
    const PoolId pool = *pool_of(number);
    const Selector selector = settings(pool).selector;
    take(number, object, terms);
    state(choice.named).counts.fallbacks += pool != choice.named ? 1 : 0;
    state(pool).counts.reused_early += choice.is_early ? 1 : 0;
    if (choice.is_early ? selector != Selector::in_order : !keeps_place(selector)) {
        return false;
    }
    state(pool).place = number;
    for (const Number other : numbers_in(pool)) {
        if (selector == Selector::shuffled && is_free(other)) {
            state(pool).passed_over[number].insert(other);
        }
    }
    return true;
}

std::optional<Refusal> Model::refuse_claim(Number number, const Terms& terms) const {
    const auto pool = pool_of(number);
    if (!pool) {
        return Refusal::out_of_range;
    }
    if (held.contains(number)) {
        return Refusal::number_taken;
    }
    if (quota_left(*pool, terms.holder) == 0) {
        return Refusal::quota;
    }
    const auto cool = cooling.find(number);
    if (cool != cooling.end() && !cool->second.owner.empty() && cool->second.owner != terms.owner) {
        return Refusal::quarantined;
    }
    return std::nullopt;
}

void Model::take(Number number, std::string_view object, const Terms& terms) {
    cooling.erase(number);
    held[number] = {std::string{object}, std::string{terms.tag}, terms.holder, seq + 1, stamp()};
    for (auto& [drawn, waiting] : state(*pool_of(number)).passed_over) {
        waiting.erase(number);
    }
}

Model::User Model::release(Number number, Instant from, std::string_view owner) {
    held.erase(number);
    User user{std::string{owner}, from};
    if (const auto earlier = users.find(number); earlier != users.end()) {
        const bool is_another = !owner.empty() && owner != earlier->second.owner;
        user = {is_another ? std::string{several_owners} : earlier->second.owner,
                std::max(from, earlier->second.deadline)};
    }
    if (user.deadline > now) {
        users[number] = user;
    }
    if (const Instant until = user.deadline + cooldown_of(number); until > now) {
        cooling[number] = {until, user.owner};
    }
    return user;
}

void Model::commit() {
    ++seq;
    for (auto& [name, pool] : states) {
        pool.counts.high_water = std::max<std::uint64_t>(
            pool.counts.high_water, select({.pool = id_of(layout, name)}, 0).size());
    }
}

std::optional<PoolId> Model::pool_of(Number number) const {
    return id_of(layout, pool_name(layout, number));
}

const PoolLayout& Model::settings(PoolId pool) const {
    return layout.pools.at(static_cast<std::size_t>(pool));
}

std::optional<Number> Model::number_of(std::string_view object) const {
    for (const auto& [number, one] : held) {
        if (!object.empty() && one.object == object) {
            return number;
        }
    }
    return std::nullopt;
}

std::vector<Number> Model::select(const Filter& filter, Number first) const {
    std::vector<Number> numbers;
    for (const auto& [number, one] : held) {
        if (number >= first && filter.holder.value_or(one.holder) == one.holder &&
            (filter.tag.empty() || filter.tag == one.tag) &&
            (!filter.only_reserved || one.object.empty()) &&
            one.stamp <= filter.latest_stamp.value_or(one.stamp) &&
            (!filter.pool || filter.pool == pool_of(number))) {
            numbers.push_back(number);
        }
    }
    return numbers;
}

std::vector<Number> Model::stranded_by(const Layout& next) const {
    auto numbers = select({}, 0);
    std::erase_if(numbers,
                  [&](Number one) { return pool_name(next, one) == pool_name(layout, one); });
    return numbers;
}

std::uint64_t Model::quota_left(PoolId pool, Holder holder) const {
    const auto quota = settings(pool).max_per_owner;
    if (!quota || holder == Holder::nobody) {
        return UINT64_MAX;
    }
    return *quota - std::min<std::uint64_t>(*quota, select({pool, holder}, 0).size());
}

bool Model::can_draw(PoolId pool, Holder holder) const {
    return is_open(pool, holder) && !drawable(pool).empty();
}

std::optional<Instant> Model::next_thaw(PoolId pool) const {
    std::optional<Instant> next;
    for (const PoolId link : chain(pool)) {
        for (const Number number : in_turn(link)) {
            if (serves(pool) && serves(link) && cooling.contains(number)) {
                next = std::min(next.value_or(Instant::max()), cooling.at(number).until);
            }
            if (settings(link).selector == Selector::in_order) {
                break;
            }
        }
    }
    return next;
}

PoolCounts Model::counts(PoolId pool) const {
    PoolCounts result = states.at(settings(pool).name).counts;
    for (const Number number : numbers_in(pool)) {
        ++result.size;
        if (held.contains(number)) {
            ++(held.at(number).object.empty() ? result.reserved : result.registered);
        } else {
            ++(cooling.contains(number) ? result.cooling : result.free);
        }
    }
    return result;
}

Milliseconds Model::stamp() const {
    return std::chrono::floor<Milliseconds>(now.time_since_epoch());
}

std::vector<Number> Model::numbers_in(PoolId pool) const {
    std::vector<Number> numbers;
    for (std::uint64_t number = layout.min; number <= layout.max; ++number) {
        if (pool_name(layout, static_cast<Number>(number)) == settings(pool).name) {
            numbers.push_back(static_cast<Number>(number));
        }
    }
    return numbers;
}

std::vector<Number> Model::in_turn(PoolId pool) const {
    auto numbers = numbers_in(pool);
    if (const auto place = states.at(settings(pool).name).place) {
        std::rotate(numbers.begin(), std::upper_bound(numbers.begin(), numbers.end(), *place),
                    numbers.end());
    }
    return numbers;
}

std::vector<PoolId> Model::chain(PoolId pool) const {
    std::vector<PoolId> pools{pool};
    while (const auto next = id_of(layout, settings(pools.back()).fallback)) {
        pools.push_back(*next);
    }
    return pools;
}

bool Model::is_free(Number number) const {
    return !held.contains(number) && !cooling.contains(number);
}

bool Model::serves(PoolId pool) const {
    return !states.at(settings(pool).name).suspended &&
           settings(pool).selector != Selector::specific;
}

bool Model::is_open(PoolId pool, Holder holder) const {
    return serves(pool) && quota_left(pool, holder) != 0;
}

std::set<Number> Model::drawable(PoolId pool) const {
    const Selector selector = settings(pool).selector;
    const auto& passed_over = states.at(settings(pool).name).passed_over;
    std::set<Number> numbers;
    for (const Number number : in_turn(pool)) {
        if (is_free(number) && (!passed_over.contains(number) || passed_over.at(number).empty())) {
            numbers.insert(number);
        }
        const bool takes_first = selector == Selector::next_free || selector == Selector::lowest;
        if (selector == Selector::in_order || (takes_first && !numbers.empty())) {
            break;
        }
    }
    return numbers;
}

std::set<Number> Model::reusable(PoolId pool) const {
    std::map<Instant, std::set<Number>> by_end;
    for (const Number number : in_turn(pool)) {
        if (cooling.contains(number) && cooling.at(number).owner.empty()) {
            by_end[cooling.at(number).until].insert(number);
        }
        if (settings(pool).selector == Selector::in_order) {
            break;
        }
    }
    const bool may_reuse = settings(pool).when_cooling == WhenCooling::reuse_oldest;
    return may_reuse && !by_end.empty() ? by_end.begin()->second : std::set<Number>{};
}

Model::Choice Model::search(std::span<const PoolId> pools, Holder holder) const {
    std::vector<std::pair<PoolId, PoolId>> order;
    for (const PoolId named : pools) {
        order.emplace_back(named, named);
    }
    for (const PoolId named : pools) {
        for (const PoolId link : chain(named)) {
            order.emplace_back(named, link);
        }
    }
    for (const bool is_early : {false, true}) {
        for (const auto& [named, pool] : order) {
            auto numbers = is_early ? reusable(pool) : drawable(pool);
            if (is_open(named, holder) && is_open(pool, holder) && !numbers.empty()) {
                return {std::move(numbers), named, is_early};
            }
        }
    }
    return {};
}

Milliseconds Model::cooldown_of(Number number) const {
    const auto pool = pool_of(number);
    return pool ? settings(*pool).cooldown.value_or(layout.cooldown) : layout.cooldown;
}

}  // namespace numberpool::test
