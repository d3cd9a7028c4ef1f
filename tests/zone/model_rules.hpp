#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include "tests/zone/model.hpp"

namespace numberhub::zone::test {

/// What the rules of several operations share. A rule refuses by throwing an Error.
class Rules {
protected:
    using Values = std::vector<std::uint64_t>;

    Rules(Model& zone, const Request& asked, const Summary& reply)
        : model(zone), request(asked), actual(reply) {
        for (const auto& [name, lease] : model.leases) {
            if (lease.token == request.lease) {
                owner = name;
            }
        }
        require(!request.lease || !owner.empty() || request.op == Op::revoke, Error::lease_expired);
        if (!request.pool.empty() && request.op != Op::set_pool) {
            named = members_of(request.pool);
        }
    }

    static void require(bool condition, Error otherwise) {
        if (!condition) {
            throw Refused{otherwise};
        }
    }

    template <typename List, typename Value>
    static bool contains(const List& list, const Value& value) {
        return std::find(list.begin(), list.end(), value) != list.end();
    }

    [[nodiscard]] std::vector<std::string> members_of(std::string_view name) const {
        for (const auto& group : model.layout.groups) {
            if (group.name == name) {
                return group.pools;
            }
        }
        const auto& pools = model.layout.numbers.pools;
        require(std::any_of(pools.begin(), pools.end(),
                            [&](const auto& pool) { return pool.name == name; }),
                Error::unknown_pool);
        return {std::string{name}};
    }

    static Number checked(const Model& zone, std::int64_t number,
                          const std::vector<std::string>& pools) {
        const auto pool = number < 0 ? "" : zone.pool_of(static_cast<Number>(number));
        require(!pool.empty() && (pools.empty() || contains(pools, pool)), Error::out_of_range);
        return static_cast<Number>(number);
    }

    [[nodiscard]] std::optional<Number> number_of(std::string_view object) const {
        for (const auto& [number, holding] : model.held) {
            if (!object.empty() && holding.object == object) {
                return number;
            }
        }
        return std::nullopt;
    }

    [[nodiscard]] bool is_over_quota(const std::string& pool, const std::string& of,
                                     std::uint64_t more) const {
        for (const auto& [number, holding] : model.held) {
            more += holding.owner == of && model.pool_of(number) == pool ? 1 : 0;
        }
        return !of.empty() && more > model.pool(pool).max_per_owner.value_or(UINT64_MAX);
    }

    Model& model;
    const Request& request;
    const Summary& actual;
    std::string owner;
    std::vector<std::string> named;

public:
    struct Refused {
        Error error;
    };

    bool has_changed = false;
};

class TakingRules : public Rules {
public:
    TakingRules(Model& zone, const Request& asked, const Summary& reply)
        : Rules(zone, asked, reply) {}

    Values run() {
        if (request.count) {
            return reserve_block();
        }
        if (request.objects || request.numbers) {
            return take_all(request.objects ? *request.objects : *request.numbers);
        }
        const bool is_repeat = number_of(request.object).has_value();
        return {take({.object = request.object, .number = request.number}, 0), is_repeat ? 1U : 0U};
    }

private:
    Values reserve_block() {
        Values numbers{take({}, 0)};
        try {
            while (numbers.size() < *request.count) {
                numbers.push_back(take({}, numbers.size()));
            }
        } catch (const Refused&) {
            return numbers;
        }
        return numbers;
    }

    Values take_all(std::span<const Item> items) {
        std::set<std::string> names;
        for (const Item& item : items) {
            const auto name =
                item.object.empty() ? std::to_string(*item.number) : std::string{item.object};
            require(names.insert(name).second, Error::bad_request);
        }
        Values numbers(items.size());
        std::optional<Refused> failed_draw;
        for (const bool exact : {true, false}) {
            for (std::size_t index = 0; index < items.size(); ++index) {
                if (items[index].number.has_value() != exact) {
                    continue;
                }
                try {
                    is_drawing_ = false;
                    numbers[index] = take(items[index], index);
                } catch (const Refused& refused) {
                    require(is_drawing_, refused.error);
                    failed_draw = failed_draw.value_or(refused);
                }
            }
        }
        require(!failed_draw, failed_draw.value_or(Refused{}).error);
        return numbers;
    }

    Number take(const Item& item, std::size_t index) {
        const auto pools = item.pool.empty() ? named : members_of(item.pool);
        if (item.number) {
            checked(model, *item.number, pools);
        }
        if (const auto number = number_of(item.object)) {
            const auto& holding = model.held[*number];
            require(holding.owner == owner, Error::not_owner);
            require(item.number.value_or(*number) == *number &&
                        (request.tag.empty() || request.tag == holding.tag) &&
                        (pools.empty() || contains(with_fallbacks(pools), model.pool_of(*number))),
                    Error::already_registered);
            return confirm(*number);
        }
        if (item.number) {
            return claim(static_cast<Number>(*item.number), item.object);
        }
        is_drawing_ = true;
        const auto choice = index < actual.values.size() ? actual.values[index] : 0;
        return hold(draw(pools.empty() ? std::vector<std::string>{"generic"} : pools, choice),
                    item.object);
    }

    Number claim(Number number, std::string_view object) {
        if (model.held.contains(number)) {
            auto& holding = model.held[number];
            require(holding.object.empty() && holding.owner == owner, Error::number_taken);
            if (!object.empty()) {
                holding.object = object;
                holding.tag = request.tag;
            }
            return confirm(number);
        }
        const bool is_barred = model.state_of(number) == State::cooling && bars_claim(number);
        const bool is_over = is_over_quota(model.pool_of(number), owner, 1);
        require(!is_barred || !is_over,
                actual.error == Error::quota ? Error::quota : Error::number_taken);
        require(!is_barred, Error::number_taken);
        require(!is_over, Error::quota);
        return hold(number, object);
    }

    /// Where the server may be careful for longer than it must, it has the choice.
    [[nodiscard]] bool bars_claim(Number number) const {
        const Model::Cooldown& cooldown = model.cooldowns.at(number);
        const auto has_other = [this](const std::set<std::string>& owners) {
            return owners.size() > owners.count(owner);
        };
        const bool is_refused = actual.error == Error::number_taken;
        if (request.reclaim && !cooldown.users.contains(owner)) {
            return !cooldown.possible_users.contains(owner) || is_refused ||
                   has_other(cooldown.users);
        }
        return has_other(cooldown.users) || (has_other(cooldown.possible_users) && is_refused);
    }

    /// The caller is told once more that the number is its own.
    Number confirm(Number number) {
        model.held[number].since = model.seq + 1;
        model.held[number].taken_at = model.now;
        has_changed = true;
        return number;
    }

    Number hold(Number number, std::string_view object) {
        model.cooldowns.erase(number);
        model.held[number] = {std::string{object}, std::string{request.tag}, owner, model.seq + 1,
                              model.now};
        has_changed = true;
        return number;
    }

    [[nodiscard]] std::vector<std::string> with_fallbacks(std::vector<std::string> pools) const {
        for (std::size_t index = 0; index < pools.size(); ++index) {
            if (const auto& fallback = model.pool(pools[index]).fallback; !fallback.empty()) {
                pools.push_back(fallback);
            }
        }
        return pools;
    }

    Number draw(std::vector<std::string> pools, std::uint64_t choice) {
        require(model.pool(pools.front()).selector != numberpool::Selector::specific ||
                    (model.suspended.contains(pools.front()) && actual.error == Error::suspended),
                Error::bad_request);
        std::erase_if(pools, [&](const auto& pool) { return model.suspended.contains(pool); });
        require(!pools.empty(), Error::suspended);
        require(!is_over_quota(pools.front(), owner, 1), Error::quota);
        auto allowed = free_in(pools);
        if (allowed.empty()) {
            allowed = free_in(with_fallbacks(pools));
        }
        const bool is_reuse = allowed.empty();
        if (is_reuse) {
            allowed = reusable_in(pools.front(), choice);
        }
        require(!allowed.empty(), Error::exhausted);
        const Number number = contains(allowed, choice) ? static_cast<Number>(choice) : allowed[0];
        if (!is_reuse) {
            model.places[model.pool_of(number)] = number;
        }
        return number;
    }

    /// What the selectors of these pools could draw next.
    [[nodiscard]] std::vector<Number> free_in(const std::vector<std::string>& pools) const {
        using numberpool::Selector;
        std::vector<Number> allowed;
        for (const auto& pool : pools) {
            const Selector selector = model.pool(pool).selector;
            auto numbers =
                model.suspended.contains(pool) ? std::vector<Number>{} : numbers_of(pool);
            if (selector != Selector::lowest && model.places.contains(pool)) {
                const auto next =
                    std::upper_bound(numbers.begin(), numbers.end(), model.places.at(pool));
                std::rotate(numbers.begin(), next, numbers.end());
            }
            if (selector == Selector::in_order && !numbers.empty()) {
                numbers.resize(1);
            }
            std::erase_if(numbers,
                          [&](Number number) { return model.state_of(number) != State::free; });
            if (selector != Selector::random && selector != Selector::shuffled &&
                !numbers.empty()) {
                numbers.resize(1);
            }
            allowed.insert(allowed.end(), numbers.begin(), numbers.end());
        }
        return allowed;
    }

    [[nodiscard]] std::vector<Number> reusable_in(const std::string& pool,
                                                  std::uint64_t choice) const {
        auto numbers = numbers_of(pool);
        std::erase_if(numbers, [&](Number number) {
            return model.pool(pool).when_cooling != numberpool::WhenCooling::reuse_oldest ||
                   model.state_of(number) != State::cooling ||
                   !model.cooldowns.at(number).users.empty() ||
                   (!model.cooldowns.at(number).possible_users.empty() && number != choice);
        });
        return numbers;
    }

    [[nodiscard]] std::vector<Number> numbers_of(const std::string& pool) const {
        std::vector<Number> numbers;
        for (Number number = model.layout.numbers.min; number <= model.layout.numbers.max;
             ++number) {
            if (model.pool_of(number) == pool) {
                numbers.push_back(number);
            }
        }
        return numbers;
    }

    bool is_drawing_ = false;
};

}  // namespace numberhub::zone::test
