#include "tests/zone/model.hpp"

#include <fmt/format.h>

#include <utility>

#include "tests/zone/model_rules.hpp"
#include "zone/layout_reader.hpp"

namespace numberhub::zone::test {
namespace {

/// The time is stored every second.
constexpr std::int64_t forgotten_in_crash = 1000;

class OtherRules : public Rules {
public:
    OtherRules(Model& zone, const Request& asked, const Summary& reply)
        : Rules(zone, asked, reply) {}

    Values run() {
        switch (request.op) {
            case Op::unregister:
                return unregister();
            case Op::transfer:
                return transfer();
            case Op::sweep:
                return sweep();
            case Op::list:
                return list();
            case Op::lease:
                return lease();
            case Op::renew:
                return renew(model.leases[owner]);
            case Op::revoke:
                return revoke();
            case Op::next:
                has_changed = true;
                return {std::exchange(model.next_item, model.next_item + *request.count)};
            case Op::set_pool:
                return reshape(with_pool(model.layout, request.pool, *request.settings));
            case Op::remove_pool:
                return reshape(without_pool(model.layout, request.pool));
            default:
                return set_suspended();
        }
    }

private:
    [[nodiscard]] std::optional<Number> held_number(const Item& item) const {
        const auto number =
            item.number ? item.number : std::optional<std::int64_t>{number_of(item.object)};
        if (number && model.held.contains(checked(model, *number, named))) {
            return static_cast<Number>(*number);
        }
        return std::nullopt;
    }

    [[nodiscard]] std::span<const Item> items() const {
        return request.objects ? *request.objects : *request.numbers;
    }

    [[nodiscard]] bool is_stale(Number number) const {
        return model.held.at(number).since > request.if_seq.value_or(UINT64_MAX);
    }

    [[nodiscard]] bool may_release(Number number) const {
        return model.held.at(number).owner == owner || request.force;
    }

    Values release(const std::set<Number>& numbers, const std::string& by) {
        for (const Number number : numbers) {
            model.release(number, by);
            has_changed = true;
        }
        return {numbers.size()};
    }

    Values renew(Model::Lease& lease) const {
        lease.trusted_until = model.now + lease.ttl;
        lease.end = {lease.trusted_until, lease.trusted_until};
        lease.is_renewed = true;
        return {lease.revision};
    }

    Values unregister() {
        require(request.objects || request.if_seq || request.force, Error::bad_request);
        std::set<Number> numbers;
        for (const Item& item : items()) {
            if (const auto number = held_number(item)) {
                require(!is_stale(*number), Error::stale);
                require(may_release(*number), Error::not_owner);
                numbers.insert(*number);
            }
        }
        return release(numbers, owner);
    }

    Values transfer() {
        const std::string to{request.to};
        require(model.leases.contains(to), Error::not_found);
        std::set<Number> numbers;
        for (const Item& item : items()) {
            const auto number = held_number(item);
            require(number.has_value(), Error::not_found);
            if (model.held[*number].owner != to) {
                require(!is_stale(*number), Error::stale);
                require(model.held[*number].owner == owner, Error::not_owner);
                numbers.insert(*number);
            }
        }
        for (const Number number : numbers) {
            require(!is_over_quota(model.pool_of(number), to, 1), Error::quota);
            auto& holding = model.held[number];
            holding = {holding.object, holding.tag, to, model.seq + 1, model.now};
            model.revise(to);
            has_changed = true;
        }
        return {numbers.size()};
    }

    [[nodiscard]] std::set<Number> matches() const {
        std::set<Number> numbers;
        for (const auto& [number, holding] : model.held) {
            const auto age = static_cast<std::uint64_t>(model.now - holding.taken_at);
            if ((request.tag.empty() || holding.tag == request.tag) &&
                (request.owner.empty() || holding.owner == request.owner) &&
                (named.empty() || contains(named, model.pool_of(number))) &&
                age >= request.older_than_ms.value_or(0)) {
                numbers.insert(number);
            }
        }
        return numbers;
    }

    Values sweep() {
        require(!request.tag.empty() || !request.owner.empty() || !named.empty() ||
                    request.older_than_ms,
                Error::bad_request);
        require(!request.tag.empty() || request.if_seq || request.force || request.dry_run,
                Error::bad_request);
        auto numbers = matches();
        for (const Item& item : *request.keep) {
            numbers.erase(number_of(item.object).value_or(0));
        }
        const auto skipped = std::erase_if(
            numbers, [&](Number number) { return is_stale(number) || !may_release(number); });
        if (!request.dry_run) {
            release(numbers, owner);
        }
        return {numbers.size(), skipped};
    }

    Values list() {
        Values values;
        for (const Number number : matches()) {
            if (number < *request.cursor) {
                continue;
            }
            values.push_back(number);
            if (values.size() > 2 * *request.limit) {
                break;
            }
            values.push_back(model.held[number].since);
        }
        return values;
    }

    [[nodiscard]] std::set<Number> numbers_of(const std::string& of, bool only_reserved) const {
        std::set<Number> numbers;
        for (const auto& [number, holding] : model.held) {
            if (holding.owner == of && (!only_reserved || holding.object.empty())) {
                numbers.insert(number);
            }
        }
        return numbers;
    }

    Values lease() {
        const std::string name{request.owner};
        const auto ttl = static_cast<std::int64_t>(*request.ttl_ms);
        Model::Lease fresh{actual.values.empty() ? 0 : actual.values[0], ttl};
        renew(fresh);
        if (model.leases.contains(name)) {
            require(request.takeover != Takeover::none, Error::owner_busy);
            release(numbers_of(name, request.takeover == Takeover::keep), "");
            const auto& old = model.leases[name];
            if (request.takeover == Takeover::keep) {
                fresh.predecessors_end = std::max(old.end.latest, old.predecessors_end);
            }
            for (const Number number : numbers_of(name, false)) {
                model.users[number][name].extend_to({old.trusted_until, fresh.predecessors_end});
            }
        }
        model.leases[name] = fresh;
        model.revise(name);
        has_changed = true;
        return {fresh.token, numbers_of(name, false).size(), model.seq + 1};
    }

    Values revoke() {
        if (owner.empty()) {
            return {0};
        }
        auto released = release(numbers_of(owner, false), owner);
        model.leases.erase(owner);
        has_changed = true;
        return released;
    }

    Values reshape(const ZoneLayout& layout) {
        Model after{.layout = layout};
        for (const auto& [number, holding] : model.held) {
            require(after.pool_of(number) == model.pool_of(number), Error::in_use);
        }
        has_changed = layout != model.layout;
        if (has_changed) {
            model.revise();
        }
        model.layout = layout;
        if (request.op == Op::remove_pool) {
            model.suspended.erase(named.front());
        }
        return {};
    }

    Values set_suspended() {
        for (const auto& pool : named) {
            has_changed |= request.op == Op::suspend ? model.suspended.insert(pool).second
                                                     : model.suspended.erase(pool) > 0;
        }
        if (has_changed) {
            model.revise();
        }
        return {};
    }
};

struct ValuesOf {
    using Values = std::vector<std::uint64_t>;

    Values operator()(const Registered& one) const { return {one.number, one.existing ? 1U : 0U}; }
    Values operator()(const Numbers& all) const { return {all.numbers.begin(), all.numbers.end()}; }
    Values operator()(const Released& done) const { return {done.released}; }
    Values operator()(const Swept& done) const { return {done.released, done.skipped}; }
    Values operator()(const Transferred& done) const { return {done.transferred}; }
    Values operator()(const Leased& done) const { return {done.lease, done.held, done.revision}; }
    Values operator()(const Renewed& done) const { return {done.revision}; }
    Values operator()(const Issued& done) const { return {done.first}; }
    Values operator()(const Page& page) const {
        Values values;
        for (const Entry& entry : page.entries) {
            values.insert(values.end(), {entry.number, entry.since});
        }
        if (page.cursor) {
            values.push_back(*page.cursor);
        }
        return values;
    }
    template <typename Other>
    Values operator()(const Other& /*other*/) const {
        return {};
    }
};

template <typename SomeRules>
Summary run(Model& model, const Request& request, const Summary& actual) {
    SomeRules rules{model, request, actual};
    auto values = rules.run();
    model.seq += rules.has_changed ? 1 : 0;
    return {std::nullopt, std::move(values), model.seq};
}

}  // namespace

Summary summarise(const Reply& reply) {
    if (const auto* refusal = std::get_if<Refusal>(&reply.outcome)) {
        return {refusal->error};
    }
    return {std::nullopt, std::visit(ValuesOf{}, reply.outcome), reply.seq.value()};
}

std::string to_text(const Summary& summary) {
    return summary.error ? fmt::format("error {}", static_cast<int>(*summary.error))
                         : fmt::format("[{}] at {}", fmt::join(summary.values, " "), summary.seq);
}

Summary Model::apply(const Request& request, const Summary& actual) {
    Model before = *this;
    try {
        return request.op == Op::register_objects || request.op == Op::reserve
                   ? run<TakingRules>(*this, request, actual)
                   : run<OtherRules>(*this, request, actual);
    } catch (const Rules::Refused& refused) {
        *this = std::move(before);
        return {refused.error};
    }
}

void Model::expire(const std::string& owner, std::int64_t not_before) {
    const std::int64_t latest = std::exchange(now, not_before);
    for (const auto& [number, holding] : std::map{held}) {
        if (holding.owner == owner) {
            release(number, "");
            cooldowns[number].end.latest += latest - not_before;
        }
    }
    now = latest;
    leases.erase(owner);
    ++seq;
}

void Model::restart(bool has_crashed) {
    const std::int64_t forgotten = has_crashed ? forgotten_in_crash : 0;
    for (auto& [number, cooldown] : cooldowns) {
        cooldown.end.latest += forgotten;
        cooldown.has_ended = false;
    }
    for (auto& [number, owners] : users) {
        for (auto& [owner, end] : owners) {
            end.latest += forgotten;
        }
    }
    for (auto& [owner, lease] : leases) {
        lease.predecessors_end += forgotten;
        if (std::exchange(lease.is_renewed, false)) {
            lease.end = {now + lease.ttl, now + lease.ttl};
        } else {
            lease.end.latest = std::max(lease.end.latest + forgotten, now);
        }
    }
}

void Model::revise(const std::string& owner) {
    for (auto& [name, lease] : leases) {
        if (owner.empty() || name == owner) {
            lease.revision = seq + 1;
        }
    }
}

void Model::settle_cooldowns(const std::function<bool(Number)>& is_cooling) {
    for (auto& [number, cooldown] : cooldowns) {
        if (!cooldown.has_ended && now >= cooldown.end.earliest) {
            cooldown.has_ended = now >= cooldown.end.latest || !is_cooling(number);
        }
    }
}

std::string Model::pool_of(Number number) const {
    const auto covers = [number](const std::vector<numberpool::Range>& ranges) {
        return std::any_of(ranges.begin(), ranges.end(), [number](numberpool::Range range) {
            return range.first <= number && number <= range.last;
        });
    };
    const auto& numbers = layout.numbers;
    if (number < numbers.min || number > numbers.max || covers(numbers.restricted)) {
        return "";
    }
    for (const auto& one : numbers.pools) {
        if (covers(one.ranges)) {
            return one.name;
        }
    }
    return "generic";
}

State Model::state_of(Number number) const {
    if (const auto found = held.find(number); found != held.end()) {
        return found->second.object.empty() ? State::reserved : State::registered;
    }
    const auto found = cooldowns.find(number);
    return found != cooldowns.end() && !found->second.has_ended ? State::cooling : State::free;
}

std::int64_t Model::cooldown_of(Number number) const {
    return pool(pool_of(number)).cooldown.value_or(layout.numbers.cooldown).count();
}

const numberpool::PoolLayout& Model::pool(const std::string& name) const {
    return *std::find_if(layout.numbers.pools.begin(), layout.numbers.pools.end(),
                         [&](const auto& one) { return one.name == name; });
}

void Model::release(Number number, const std::string& by) {
    const Held holding = held.extract(number).mapped();
    const std::int64_t length = cooldown_of(number);
    Cooldown cooldown{{now + length, now + length}};
    auto& owners = users[number];
    if (!holding.owner.empty() && holding.owner != by) {
        const Lease& lease = leases.at(holding.owner);
        owners[holding.owner].extend_to({lease.trusted_until, std::max(lease.end.latest, now)});
        cooldown.users.insert(holding.owner);
        revise(holding.owner);
    }
    bool is_in_doubt = false;
    for (const auto& [owner, end] : owners) {
        cooldown.end.extend_to({end.earliest + length, end.latest + length});
        is_in_doubt |= end.latest >= now;
        cooldown.possible_users.insert(owner);
        if (end.earliest > now) {
            cooldown.users.insert(owner);
        }
    }
    if (!holding.owner.empty()) {
        cooldown.possible_users.insert(holding.owner);
    }
    if (!is_in_doubt) {
        cooldown.possible_users.clear();
        owners.clear();
    }
    cooldowns[number] = cooldown;
}

}  // namespace numberhub::zone::test
