#include "tests/zone/model.hpp"

#include <fmt/format.h>

#include <array>

#include "tests/zone/rig.hpp"

namespace numberhub::zone::test {
namespace {

constexpr std::int64_t tick = 50;
constexpr Number highest = 52;

ZoneLayout small_world() {
    return layout_of({.max = highest,
                      .restricted = {{7, 8}},
                      .cooldown = 300ms,
                      .pools = {{"statics", {{1, 6}}, Selector::specific},
                                {.name = "low",
                                 .ranges = {{7, 12}},
                                 .selector = Selector::lowest,
                                 .fallback = "generic"},
                                {.name = "next",
                                 .ranges = {{13, 15}, {18, 19}},
                                 .when_cooling = numberpool::WhenCooling::reuse_oldest},
                                {.name = "random",
                                 .ranges = {{21, 26}},
                                 .selector = Selector::random,
                                 .max_per_owner = 2},
                                {"shuffled", {{27, 32}}, Selector::shuffled, 0ms},
                                {"ordered", {{33, 37}}, Selector::in_order, 100ms},
                                {"ammo-a", {{38, 40}}},
                                {.name = "ammo-b", .ranges = {{41, 43}}, .fallback = "shuffled"},
                                {.name = "generic", .selector = Selector::lowest}}},
                     {{"ammo", {"ammo-a", "ammo-b"}}}, {{"item"}});
}

/// Makes up requests that often collide, repeat, or name what has ended.
class Player {
public:
    explicit Player(std::uint64_t seed) : random_(seed) {}

    bool one_in(std::uint64_t chances) { return below(chances) == 0; }
    std::uint64_t below(std::uint64_t limit) { return random_() % limit; }

    /// It lasts until the next call.
    Request request(const Model& model) {
        items_.emplace();
        const auto roll = below(100);
        Request made = roll < 40   ? taking()
                       : roll < 72 ? releasing(model)
                       : roll < 90 ? leasing(model)
                                   : other();
        const bool needs_lease = made.op == Op::reserve || made.op == Op::transfer ||
                                 made.op == Op::renew || made.op == Op::revoke;
        if (needs_lease || (roll < 72 && one_in(2))) {
            const auto found = model.leases.find(std::string{owner()});
            made.lease = found != model.leases.end() ? found->second.token : last_token_;
            last_token_ = *made.lease;
        }
        return made;
    }

private:
    template <std::size_t size>
    std::string_view any_of(const std::array<std::string_view, size>& texts) {
        return texts.at(below(size));
    }

    std::string_view owner() { return any_of<3>({"ann", "bob", "cy"}); }
    std::string_view tag() { return any_of<4>({"", "", "red", "blue"}); }
    std::int64_t number() { return static_cast<std::int64_t>(below(highest + 2)); }

    std::string_view object() {
        constexpr std::string_view letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMN";
        return letters.substr(below(letters.size()), 1);
    }

    std::string_view pool() {
        return any_of<12>({"", "statics", "low", "next", "random", "shuffled", "ordered", "ammo",
                           "ammo", "ammo-b", "generic", "extra"});
    }

    std::string_view rare_pool() { return one_in(6) ? pool() : ""; }

    std::optional<Seq> guard(const Model& model) {
        if (one_in(2)) {
            return std::nullopt;
        }
        return model.seq - std::min<Seq>(model.seq, below(2) * below(30));
    }

    void name_targets(Request& made) {
        const bool by_number = one_in(3);
        for (auto left = 1 + below(4); left > 0; --left) {
            by_number ? items_->add({}, {}, number()) : items_->add(object());
        }
        (by_number ? made.numbers : made.objects) = items_->all();
    }

    Request taking() {
        if (one_in(5)) {
            if (!one_in(3)) {
                return {.op = Op::reserve, .pool = pool(), .count = 1 + below(4)};
            }
            items_->add({}, {}, number());
            items_->add({}, {}, number());
            return {.op = Op::reserve, .numbers = items_->all()};
        }
        Request made{
            .op = Op::register_objects, .reclaim = one_in(4), .pool = pool(), .tag = tag()};
        if (one_in(3)) {
            for (auto left = 1 + below(4); left > 0; --left) {
                one_in(4) ? items_->add(object(), {}, number())
                          : items_->add(object(), rare_pool());
            }
            made.objects = items_->all();
            return made;
        }
        made.object = object();
        if (one_in(3)) {
            made.pool = rare_pool();
            made.number = number();
        }
        return made;
    }

    Request releasing(const Model& model) {
        Request made{.op = Op::unregister, .force = one_in(4), .pool = rare_pool()};
        made.if_seq = guard(model);
        if (!one_in(6)) {
            name_targets(made);
            return made;
        }
        add_filters(made);
        items_->add(object());
        made.op = Op::sweep;
        made.keep = items_->all();
        made.dry_run = one_in(4);
        return made;
    }

    void add_filters(Request& made) {
        made.tag = tag();
        made.owner = one_in(3) ? owner() : "";
        if (one_in(3)) {
            made.older_than_ms = below(2000);
        }
    }

    Request leasing(const Model& model) {
        const auto roll = below(12);
        if (roll < 4) {
            return {.op = Op::lease,
                    .takeover = one_in(2) ? Takeover::none : static_cast<Takeover>(below(3)),
                    .owner = owner(),
                    .ttl_ms = 500 + tick * below(20)};
        }
        if (roll < 9) {
            Request made{.op = Op::transfer, .to = owner(), .if_seq = guard(model)};
            name_targets(made);
            return made;
        }
        return {.op = roll < 11 ? Op::renew : Op::revoke};
    }

    Request other() {
        const auto roll = below(12);
        if (roll < 5) {
            Request made{.op = Op::list, .pool = rare_pool(), .cursor = below(30)};
            made.limit = 1 + below(12);
            add_filters(made);
            return made;
        }
        if (roll < 6) {
            return {.op = Op::next, .sequence = "item", .count = 1 + below(5)};
        }
        if (roll < 8) {
            table_ = pool_table(48 + static_cast<std::int64_t>(below(3)), highest);
            return {.op = one_in(2) ? Op::set_pool : Op::remove_pool,
                    .pool = "extra",
                    .settings = &table_};
        }
        return {.op = one_in(4) ? Op::suspend : Op::resume,
                .pool = any_of<4>({"low", "ammo", "ammo-a", "generic"})};
    }

    std::mt19937_64 random_;
    std::optional<Items> items_;
    Setting table_;
    std::uint64_t last_token_ = 1;
};

/// Plays one game on a real zone and on the model, and compares them all the way.
class Game {
public:
    explicit Game(std::uint64_t seed) : player_(seed) { watch(); }

    void play(int turns) {
        for (int turn = 0; turn < turns; ++turn) {
            CAPTURE(turn);
            model_.settle_cooldowns(
                [&](Number number) { return rig_.state_of(number) == State::cooling; });
            if (player_.one_in(10)) {
                compare_everything();
            }
            if (player_.one_in(60)) {
                restart();
            } else if (player_.one_in(4)) {
                pass_time();
            } else {
                ask(player_.request(model_));
            }
            follow_events();
        }
        CHECK(snapshots_ > 10);
        CHECK(expiries_ > 5);
    }

private:
    void watch() { rig_.get({.op = Op::watch, .after = heard_}); }

    void ask(const Request& request) {
        const Summary actual = summarise(rig_.ask(request));
        INFO(fmt::format("op {}, pool '{}', object '{}', number {}", static_cast<int>(request.op),
                         request.pool, request.object, request.number.value_or(-1)));
        REQUIRE(to_text(actual) == to_text(model_.apply(request, actual)));
    }

    void restart() {
        snapshots_ += rig_.disk().snapshots;
        const bool has_crashed = player_.one_in(2);
        has_crashed ? rig_.crash() : rig_.restart();
        model_.restart(has_crashed);
        watch();
    }

    void pass_time() {
        rig_.wait(Milliseconds{tick});
        model_.now += tick;
        for (const Heard& event : rig_.client->events) {
            REQUIRE(event.cause == "expiry");
            REQUIRE(model_.now >= model_.leases.at(event.owner).end.earliest);
            model_.expire(event.owner, model_.now - tick);
            ++expiries_;
        }
        for (const auto& [owner, lease] : model_.leases) {
            REQUIRE(model_.now <= lease.end.latest + 500);
        }
    }

    void follow_events() {
        for (const Heard& event : std::exchange(rig_.client->events, {})) {
            REQUIRE(event.seq == ++heard_);
            for (std::size_t index = 0; index < event.numbers.size(); ++index) {
                if (event.kind == EventKind::released) {
                    REQUIRE(mirror_.erase(event.numbers[index]) == 1);
                    continue;
                }
                mirror_[event.numbers[index]] = {
                    event.objects.empty() ? "" : event.objects[index],
                    event.kind == EventKind::transferred ? event.to : event.owner};
            }
        }
        REQUIRE(heard_ == model_.seq);
    }

    void compare_everything() {
        REQUIRE(mirror_.size() == model_.held.size());
        std::map<std::string, std::array<std::uint64_t, 4>> counts;
        for (Number number = 1; number <= highest; ++number) {
            if (const auto pool = model_.pool_of(number); !pool.empty()) {
                compare(number);
                ++counts[pool].at(static_cast<std::size_t>(model_.state_of(number)));
            }
        }
        for (const PoolStatus& pool : rig_.get<ZoneStatus>({.op = Op::zone}).pools) {
            REQUIRE(counts[pool.name] ==
                    std::array{pool.free, pool.registered, pool.reserved, pool.cooling});
        }
    }

    void compare(Number number) {
        CAPTURE(number);
        const auto entry = rig_.get<Entry>({.op = Op::lookup, .number = number});
        REQUIRE(entry.state == model_.state_of(number));
        REQUIRE(entry.pool == model_.pool_of(number));
        if (const auto found = model_.held.find(number); found != model_.held.end()) {
            const Model::Held& held = found->second;
            REQUIRE(entry.object == held.object);
            REQUIRE(entry.owner == held.owner);
            REQUIRE(entry.tag == held.tag);
            REQUIRE(entry.since == held.since);
            REQUIRE(entry.age_ms == model_.now - held.taken_at);
            REQUIRE(mirror_[number] == std::pair{held.object, held.owner});
        }
    }

    Player player_;
    Model model_{.layout = small_world()};
    Rig rig_{model_.layout, {.snapshot_bytes = 200, .snapshot_piece = 4}};
    /// The object and owner of each number, as the events tell it.
    std::map<Number, std::pair<std::string, std::string>> mirror_;
    Seq heard_ = 0;
    std::size_t snapshots_ = 0;
    std::size_t expiries_ = 0;
};

TEST_CASE("random requests, expiries and crashes leave a zone as the model predicts") {
    for (std::uint64_t seed = 1; seed <= 8; ++seed) {
        CAPTURE(seed);
        Game{seed}.play(4000);
    }
}

}  // namespace
}  // namespace numberhub::zone::test
