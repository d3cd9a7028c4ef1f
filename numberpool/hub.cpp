#include "numberpool/hub.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "numberpool/hub_state.hpp"
#include "numberpool/search.hpp"

namespace numberpool {
namespace {

using Kind = PoolRequest::Kind;

/// The log of steps gives back its memory after a change larger than this.
constexpr std::size_t steps_kept = 256;

void forget_steps(HubState& state) {
    state.steps.clear();
    if (state.steps.capacity() > steps_kept) {
        state.steps.shrink_to_fit();
    }
}

void count_step(const Step& step) {
    step.entry->raise_high_water();
    step.entry->counts.reused_early += step.reused_early ? 1 : 0;
    if (step.fallback_of != nullptr) {
        ++step.fallback_of->counts.fallbacks;
    }
}

void count_steps(HubState& state) {
    std::for_each(state.steps.begin(), state.steps.end(), count_step);
    forget_steps(state);
}

/// Takes a number out of the registry, and returns its pool.
PoolEntry& forget(HubState& state, Number number) {
    const bool had_object = state.registry.remove(number);
    PoolEntry& entry = *state.pools.containing(number);
    --entry.held(had_object);
    return entry;
}

/// Each run of one pool's numbers goes back in one request.
void give_back_runs(HubState& state, std::span<const Number> numbers, Instant from,
                    std::string_view owner) {
    for (std::size_t first = 0, end = 0; first < numbers.size(); first = end) {
        if (first % prefetch_run == 0) {
            state.registry.prefetch(numbers.subspan(first));
        }
        PoolEntry& entry = forget(state, numbers[end++]);
        // A run ends before a number that is not held, so the pool has it by the time of the throw.
        while (end < numbers.size() && end % prefetch_run != 0 &&
               state.pools.containing(numbers[end]) == &entry &&
               state.registry.find(numbers[end]) != nullptr) {
            forget(state, numbers[end++]);
        }
        state.send(entry, {.kind = Kind::release,
                           .now = from,
                           .numbers = numbers.subspan(first, end - first),
                           .owner = owner});
    }
}

/// With an `owner`, the numbers go into quarantine, and `from` is that owner's deadline.
void give_back(HubState& state, std::span<const Number> numbers, Instant from,
               std::string_view owner) {
    if (owner.empty()) {
        state.doubts.drop_ended(from);
    }
    std::size_t first = 0;
    for (std::size_t index = 0; index < numbers.size() && !state.doubts.empty(); ++index) {
        if (const auto known = state.doubts.find(numbers[index])) {
            const Doubt doubt = owner.empty() ? *known : known->joined_with({owner, from});
            give_back_runs(state, numbers.subspan(first, index - first), from, owner);
            give_back_runs(state, numbers.subspan(index, 1), doubt.deadline, doubt.owner);
            state.doubts.remove(numbers[index]);
            first = index + 1;
        }
    }
    give_back_runs(state, numbers.subspan(first), from, owner);
}

bool is_valid_key(std::string_view object) {
    return !object.empty() && object.size() <= max_key_bytes;
}

void check_holder(Holder holder) {
    if (holder > Holder{max_holder}) {
        throw std::out_of_range("a holder is above max_holder");
    }
}

std::optional<Refusal> refuse_key(const HubState& state, const Key& key) {
    if (key.text.size() > max_key_bytes) {
        return Refusal::bad_key;
    }
    if (!key.text.empty() && state.registry.find(key) != nullptr) {
        return Refusal::already_registered;
    }
    return std::nullopt;
}

void hold(HubState& state, const Step& step, const Key& key, const Terms& terms, Instant now) {
    state.registry.add(step.taking.number, key, terms, state.seq + 1, state.stamp(now));
    ++step.entry->held(!key.text.empty());
}

}  // namespace

NumberPoolHub::NumberPoolHub(const Layout& layout, std::uint64_t seed)
    : state_(std::make_unique<HubState>(layout, seed, 0)) {}
NumberPoolHub::NumberPoolHub(std::unique_ptr<HubState> state) : state_(std::move(state)) {}
NumberPoolHub::NumberPoolHub(NumberPoolHub&&) noexcept = default;
NumberPoolHub& NumberPoolHub::operator=(NumberPoolHub&&) noexcept = default;
NumberPoolHub::~NumberPoolHub() = default;

Result<Registration> NumberPoolHub::register_object(std::string_view object, PoolId pool,
                                                    Instant now) {
    if (!is_valid_key(object)) {
        return Refusal::bad_key;
    }
    const Key key{object};
    if (const Record* earlier = state_->registry.find(key)) {
        const PoolId actual = *pool_of(earlier->number);
        if (!leads_to(pool, actual)) {
            return Refusal::already_registered;
        }
        return Registration{earlier->number, actual, true};
    }
    // This step is never rolled back, so it need not be kept.
    Step step;
    if (Search search{*state_, {&pool, 1}, Holder::nobody, now}; !search.fill(step)) {
        return search.refusal();
    }
    hold(*state_, step, key, {}, now);
    count_step(step);
    commit();
    return Registration{step.taking.number, step.entry->id};
}

Result<Registration> NumberPoolHub::register_exact(std::string_view object, Number number,
                                                   Instant now) {
    if (!is_valid_key(object)) {
        return Refusal::bad_key;
    }
    const Key key{object};
    if (const Record* earlier = state_->registry.find(key)) {
        if (earlier->number != number) {
            return Refusal::already_registered;
        }
        return Registration{number, *pool_of(number), true};
    }
    const auto pool = claim(number, key, {}, now);
    if (!pool) {
        return pool.error();
    }
    commit();
    return Registration{number, *pool};
}

bool NumberPoolHub::unregister_object(std::string_view object, Instant now) {
    if (!state_->doubts.empty()) [[unlikely]] {
        const Record* record = state_->registry.find(Key{object});
        return record != nullptr && unregister_number(record->number, now);
    }
    const auto number = state_->registry.remove(Key{object});
    if (!number) {
        return false;
    }
    PoolEntry& entry = *state_->pools.containing(*number);
    --entry.counts.registered;
    state_->send(entry, {.kind = Kind::release, .now = now, .numbers = {&*number, 1}});
    commit();
    return true;
}

bool NumberPoolHub::unregister_number(Number number, Instant now) {
    const bool is_held = state_->registry.find(number) != nullptr;
    if (is_held) {
        release(number, now);
        commit();
    }
    return is_held;
}

Result<Drawn> NumberPoolHub::draw(std::span<const PoolId> pools, const Key& key, const Terms& terms,
                                  Instant now) {
    check_holder(terms.holder);
    if (const auto refusal = refuse_key(*state_, key)) {
        return *refusal;
    }
    Step step;
    if (Search search{*state_, pools, terms.holder, now}; !search.fill(step)) {
        return search.refusal();
    }
    hold(*state_, step, key, terms, now);
    const Drawn drawn{step.taking.number, step.entry->id, step.taking.moved_place};
    state_->steps.push_back(std::move(step));
    return drawn;
}

Result<PoolId> NumberPoolHub::claim(Number number, const Key& key, const Terms& terms,
                                    Instant now) {
    check_holder(terms.holder);
    if (const auto refusal = refuse_key(*state_, key)) {
        return *refusal;
    }
    PoolEntry* entry = state_->pools.containing(number);
    if (entry == nullptr) {
        return Refusal::out_of_range;
    }
    if (state_->registry.find(number) != nullptr) {
        return Refusal::number_taken;
    }
    if (state_->is_at_quota(*entry, terms.holder)) {
        return Refusal::quota;
    }
    Step step{.entry = entry};
    if (!state_->send(*entry, {.kind = Kind::claim,
                               .now = now,
                               .taking = &step.taking,
                               .numbers = {&number, 1},
                               .owner = terms.owner})) {
        return Refusal::quarantined;
    }
    hold(*state_, step, key, terms, now);
    if (const auto& left = step.taking.cooling;
        left && !left->owner.empty() && left->deadline > now) {
        state_->doubts.add(number, {left->owner, left->deadline});
    }
    state_->steps.push_back(std::move(step));
    return entry->id;
}

void NumberPoolHub::bind(Number reserved, const Key& key, std::string_view tag) {
    const auto holding = find(reserved);
    if (!holding || !holding->object.empty() || key.text.empty() || refuse_key(*state_, key)) {
        throw std::invalid_argument("bind needs a reserved number and a valid key that has none");
    }
    Step& step = state_->steps.emplace_back();
    step.entry = state_->pools.containing(reserved);
    step.taking.number = reserved;
    step.is_bind = true;
    state_->registry.set_object(reserved, key);
    if (!tag.empty()) {
        step.tag_before = std::make_unique<std::string>(holding->tag);
        state_->registry.set_tag(reserved, tag);
    }
    --step.entry->counts.reserved;
    ++step.entry->counts.registered;
}

void NumberPoolHub::release(Number number, Instant now) {
    if (!state_->doubts.empty()) [[unlikely]] {
        return give_back(*state_, {&number, 1}, now, {});
    }
    state_->send(forget(*state_, number),
                 {.kind = Kind::release, .now = now, .numbers = {&number, 1}});
}

void NumberPoolHub::release(std::span<const Number> numbers, Instant now) {
    give_back(*state_, numbers, now, {});
}

void NumberPoolHub::quarantine(std::span<const Number> numbers, std::string_view owner,
                               Instant deadline) {
    if (owner.empty()) {
        throw std::invalid_argument("a quarantine needs an owner");
    }
    give_back(*state_, numbers, deadline, owner);
}

void NumberPoolHub::transfer(Number number, Holder to, Instant now) {
    check_holder(to);
    state_->registry.transfer(number, to, state_->seq + 1, state_->stamp(now));
}

void NumberPoolHub::add_doubt(Number number, const Doubt& doubt, Instant now) {
    if (doubt.owner.empty() || state_->registry.find(number) == nullptr) {
        throw std::invalid_argument("a doubt needs an owner and a held number");
    }
    state_->doubts.drop_ended(now);
    state_->doubts.add(number, doubt);
}

Seq NumberPoolHub::commit() {
    if (!state_->steps.empty()) {
        count_steps(*state_);
    }
    return ++state_->seq;
}

void NumberPoolHub::roll_back() {
    for (auto step = state_->steps.rbegin(); step != state_->steps.rend(); ++step) {
        const Number number = step->taking.number;
        if (step->is_bind) {
            state_->registry.set_object(number, {});
            if (step->tag_before) {
                state_->registry.set_tag(number, *step->tag_before);
            }
            --step->entry->counts.registered;
            ++step->entry->counts.reserved;
        } else {
            state_->doubts.remove(number);
            state_->send(forget(*state_, number), {.kind = Kind::undo, .taking = &step->taking});
        }
    }
    forget_steps(*state_);
}

bool NumberPoolHub::can_draw(PoolId pool, Holder holder, Instant now) {
    PoolEntry& entry = state_->pools[pool];
    entry.pool.thaw(now);
    return entry.serves_draws() && entry.pool.can_draw() && !state_->is_at_quota(entry, holder);
}

void NumberPoolHub::set_layout(const Layout& layout, Instant now) {
    if (const auto stranded = stranded_by(layout, 1); !stranded.empty()) {
        throw std::invalid_argument("the layout would take the held number " +
                                    std::to_string(stranded.front()) + " out of its pool");
    }
    count_steps(*state_);
    thaw(now);
    state_->pools.set_layout(layout);
}

}  // namespace numberpool
