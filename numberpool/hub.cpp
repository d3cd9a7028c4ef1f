#include "numberpool/hub.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "numberpool/hub_state.hpp"

namespace numberpool {
namespace {

using Kind = PoolRequest::Kind;

/// The log of steps gives back its memory after a change larger than this.
constexpr std::size_t steps_kept = 256;

bool send(const HubState& state, PoolEntry& entry, PoolRequest&& request) {
    if (state.access != nullptr) {
        state.access->send(entry.id, request);
    } else {
        serve(entry.pool, request);
    }
    return request.granted;
}

bool is_at_quota(const HubState& state, const PoolEntry& entry, Holder holder) {
    // The holder's total is cheaper to look up than its share of the pool.
    return entry.quota && holder != Holder::nobody &&
           state.registry.count_of(holder) >= *entry.quota &&
           state.registry.count_of(holder, entry.pool.numbers().ranges()) >= *entry.quota;
}

/// Finds the number for one draw, and says why if there is none.
class Search {
public:
    Search(HubState& state, std::span<const PoolId> pools, Holder holder, Instant now)
        : state_(state), pools_(pools), holder_(holder), now_(now) {}

    bool fill(Step& step) { return try_named(Kind::draw, step) || try_others(step); }

    [[nodiscard, gnu::noinline]] Refusal refusal() const {
        bool any_at_quota = false;
        bool any_suspended = false;
        for (const PoolId id : pools_) {
            const PoolEntry& entry = state_.pools[id];
            if (is_open(entry)) {
                return is_stopped_by_quota() ? Refusal::quota : Refusal::exhausted;
            }
            any_at_quota |= entry.serves_draws();
            any_suspended |= !entry.pool.is_exact_only();
        }
        if (any_at_quota) {
            return Refusal::quota;
        }
        if (any_suspended) {
            return Refusal::suspended;
        }
        return pools_.empty() ? Refusal::exhausted : Refusal::exact_only;
    }

private:
    [[nodiscard]] bool is_open(const PoolEntry& entry) const {
        return entry.serves_draws() && !is_at_quota(state_, entry, holder_);
    }

    bool try_pool(PoolEntry& entry, Kind kind, Step& step) const {
        step.entry = &entry;
        return is_open(entry) &&
               send(state_, entry, {.kind = kind, .now = now_, .taking = &step.taking});
    }

    bool try_named(Kind kind, Step& step) const {
        for (const PoolId id : pools_) {
            if (try_pool(state_.pools[id], kind, step)) {
                return true;
            }
        }
        return false;
    }

    [[gnu::noinline]] bool try_others(Step& step) const {
        if (try_fallbacks(Kind::draw, step)) {
            return true;
        }
        step.reused_early = true;
        return try_named(Kind::reuse, step) || try_fallbacks(Kind::reuse, step);
    }

    bool try_fallbacks(Kind kind, Step& step) const {
        for (const PoolId id : pools_) {
            PoolEntry& named = state_.pools[id];
            for (PoolEntry* entry = is_open(named) ? named.fallback : nullptr; entry != nullptr;
                 entry = entry->fallback) {
                if (try_pool(*entry, kind, step)) {
                    step.fallback_of = &named;
                    return true;
                }
            }
        }
        return false;
    }

    /// Whether the search, which has failed, would have found a number without quotas.
    [[nodiscard]] bool is_stopped_by_quota() const {
        for (const PoolId id : pools_) {
            PoolEntry& named = state_.pools[id];
            for (PoolEntry* entry = named.serves_draws() ? &named : nullptr; entry != nullptr;
                 entry = entry->fallback) {
                entry->pool.thaw(now_);
                if (entry->serves_draws() && (entry->pool.can_draw() || entry->pool.reusable())) {
                    return true;
                }
            }
        }
        return false;
    }

    HubState& state_;
    std::span<const PoolId> pools_;
    Holder holder_;
    Instant now_;
};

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
    const Record* record = state_->registry.remove_object(Key{object});
    if (record == nullptr) {
        return false;
    }
    const Number number = record->number;
    state_->registry.remove(number);
    PoolEntry& entry = *state_->pools.containing(number);
    --entry.counts.registered;
    send(*state_, entry, {.kind = Kind::release, .now = now, .numbers = {&number, 1}});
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
    if (is_at_quota(*state_, *entry, terms.holder)) {
        return Refusal::quota;
    }
    Step step{.entry = entry};
    if (!send(*state_, *entry,
              {.kind = Kind::claim,
               .now = now,
               .taking = &step.taking,
               .numbers = {&number, 1},
               .owner = terms.owner})) {
        return Refusal::quarantined;
    }
    hold(*state_, step, key, terms, now);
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
    step.tag_before = std::make_unique<std::string>(holding->tag);
    state_->registry.set_object(reserved, key);
    if (!tag.empty()) {
        state_->registry.set_tag(reserved, tag);
    }
    --step.entry->counts.reserved;
    ++step.entry->counts.registered;
}

void NumberPoolHub::release(Number number, Instant now) {
    send(*state_, forget(*state_, number),
         {.kind = Kind::release, .now = now, .numbers = {&number, 1}});
}

void NumberPoolHub::quarantine(std::span<const Number> numbers, std::string_view owner,
                               Instant deadline) {
    if (owner.empty()) {
        throw std::invalid_argument("a quarantine needs an owner");
    }
    while (!numbers.empty()) {
        PoolEntry& entry = forget(*state_, numbers.front());
        std::size_t count = 1;
        // The run ends before a number that is not held, so the pool has it by the time of the
        // throw.
        while (count < numbers.size() && state_->pools.containing(numbers[count]) == &entry &&
               state_->registry.find(numbers[count]) != nullptr) {
            forget(*state_, numbers[count++]);
        }
        send(*state_, entry,
             {.kind = Kind::release,
              .now = deadline,
              .numbers = numbers.first(count),
              .owner = owner});
        numbers = numbers.subspan(count);
    }
}

void NumberPoolHub::transfer(Number number, Holder to, Instant now) {
    check_holder(to);
    state_->registry.transfer(number, to, state_->seq + 1, state_->stamp(now));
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
        if (step->tag_before) {
            state_->registry.set_object(number, {});
            state_->registry.set_tag(number, *step->tag_before);
            --step->entry->counts.registered;
            ++step->entry->counts.reserved;
        } else {
            send(*state_, forget(*state_, number), {.kind = Kind::undo, .taking = &step->taking});
        }
    }
    forget_steps(*state_);
}

bool NumberPoolHub::can_draw(PoolId pool, Holder holder, Instant now) {
    PoolEntry& entry = state_->pools[pool];
    entry.pool.thaw(now);
    return entry.serves_draws() && entry.pool.can_draw() && !is_at_quota(*state_, entry, holder);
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
