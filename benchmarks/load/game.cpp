#include "benchmarks/load/game.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <random>
#include <stdexcept>
#include <thread>

#include "benchmarks/load/must.hpp"
#include "numberhub/allocator.hpp"

namespace numberhub::load {
namespace {

using namespace std::chrono_literals;
using client::Number;

constexpr std::size_t zone_count = 32;
/// The last 410 of these lie inside the pool `players`.
constexpr Number fixed_objects = 3'410;
constexpr auto tick = 10ms;

struct Pool {
    const char* name;
    Number size;
};
constexpr Number scenery_size = 3'000;
constexpr std::array<Pool, 7> pools{{{"players", 1'500},
                                     {"lockers", 500},
                                     {"tools", 4'500},
                                     {"ammo", 13'500},
                                     {"items", 3'000},
                                     {"vehicles", 2'000},
                                     {"terminals", 1'000}}};

/// The pools of a player's objects. The locker outlasts a death, and the next two end with it.
const std::vector<std::string_view> player_parts{"lockers", "players", "items", "tools", "tools",
                                                 "tools",   "ammo",    "ammo",  "ammo",  "ammo",
                                                 "ammo",    "ammo",    "ammo",  "ammo"};
const std::array<std::vector<std::string_view>, 3> vehicle_parts{{
    {"vehicles", "tools", "ammo"},
    {"vehicles", "terminals", "terminals", "terminals"},
    {"vehicles", "tools", "tools", "ammo", "ammo"},
}};

client::CreateZone layout_of(std::string zone) {
    // The game runs far faster than real time, and a cooldown would be its only limit.
    client::CreateZone layout{.zone = std::move(zone), .cooldown = 0ms};
    layout.pools["scenery"] = {{{1, scenery_size}}, "specific"};
    Number last = scenery_size;
    for (const auto& [name, size] : pools) {
        layout.pools[name] = {{{last + 1, last + size}}, "random", {}, "generic"};
        last += size;
    }
    return layout;
}

class Game {
public:
    Game(const Target& target, std::size_t players)
        : hub_(must(client::Connection::open({.addresses = {target.address}}))),
          prefix_(target.zone + "-game-") {
        boot();
        for (std::size_t player = 0; player < players; ++player) {
            players_.push_back(spawn(player % zone_count, player_parts));
        }
    }

    /// Of ten events, six are deaths, two vehicles, one a login and one a zone change.
    void play_event() {
        Things& player = players_[random_() % players_.size()];
        const auto kind = random_() % 10;
        if (kind < 6) {
            die(player);
        } else if (kind < 8) {
            keep_a_while(vehicles_, spawn(player.zone, vehicle_parts.at(random_() % 3)));
        } else {
            // A login takes the place of a logout. A traveller leaves before it arrives too.
            remove(player);
            player = spawn(kind == 8 ? player.zone : random_() % zone_count, player_parts);
        }
    }

    void poll() {
        for (client::Allocator& zone : zones_) {
            for (const client::Notice& notice : zone.poll()) {
                using Kind = client::Notice::Kind;
                if (notice.kind == Kind::object_lost || notice.kind == Kind::lease_lost) {
                    throw std::runtime_error(notice.failure.message);
                }
            }
        }
    }

    /// Waits until the server has all the game's objects and no others.
    void settle() {
        const std::uint64_t alive = zone_count * fixed_objects + acquired_ - released_;
        for (const auto deadline = Clock::now() + patience; registered() != alive; poll()) {
            if (Clock::now() > deadline) {
                throw std::runtime_error(
                    fmt::format("the server has {} objects, and the game {}", registered(), alive));
            }
            std::this_thread::sleep_for(1ms);
        }
    }

    void end() {
        for (std::size_t zone = 0; zone < zone_count; ++zone) {
            must(zones_[zone].close(patience));
            must(hub_.ask(client::DeleteZone{name_of(zone)}).get());
        }
    }

    [[nodiscard]] std::uint64_t changes() const { return acquired_ + released_; }

private:
    struct Things {
        std::size_t zone = 0;
        std::vector<Number> numbers;
    };

    [[nodiscard]] std::string name_of(std::size_t zone) const {
        return prefix_ + std::to_string(zone);
    }

    void boot() {
        client::AllocatorOptions options{.owner = "numberhub-bench", .pools = {}};
        for (const Pool& pool : pools) {
            options.pools.emplace_back(pool.name);
        }
        for (Number number = 1; number <= fixed_objects; ++number) {
            options.objects.push_back({fmt::format("fixed-{}", number), number});
        }
        for (std::size_t zone = 0; zone < zone_count; ++zone) {
            options.zone = name_of(zone);
            must(hub_.ask(layout_of(options.zone)).get());
            zones_.push_back(must(client::Allocator::open(hub_, options)));
        }
        for (client::Allocator& zone : zones_) {
            must(zone.wait_until_ready(patience));
        }
        poll();
    }

    Things spawn(std::size_t zone, std::span<const std::string_view> parts) {
        std::array<std::array<char, 16>, 14> keys{};
        std::array<client::Want, 14> wants;
        for (std::size_t part = 0; part < parts.size(); ++part) {
            fmt::format_to(keys.at(part).data(), "{:016x}", acquired_ + part);
            wants.at(part) = {parts[part], {keys.at(part).data(), keys.at(part).size()}};
        }
        for (std::optional<Clock::time_point> deadline;; poll()) {
            auto numbers = zones_[zone].acquire_all({wants.data(), parts.size()});
            if (numbers) {
                acquired_ += parts.size();
                return {zone, std::move(*numbers)};
            }
            deadline = deadline.value_or(Clock::now() + patience);
            if (Clock::now() > *deadline) {
                throw std::runtime_error(fmt::format("zone '{}' gives no numbers: {}",
                                                     name_of(zone), to_string(numbers.failure())));
            }
            std::this_thread::sleep_for(200us);
        }
    }

    void remove(const Things& things) {
        for (const Number number : things.numbers) {
            released_ += zones_[things.zone].release(number) ? 1 : 0;
        }
    }

    void die(Things& player) {
        const auto parts = player.numbers.begin();
        remove({player.zone, {parts + 1, parts + 3}});
        keep_a_while(corpses_, {player.zone, {parts + 3, player.numbers.end()}});
        const Things body = spawn(player.zone, std::span{player_parts}.subspan(1));
        std::copy(body.numbers.begin(), body.numbers.end(), parts + 1);
    }

    /// A minute of the game is taken as the time in which half of the players die.
    void keep_a_while(std::deque<Things>& line, Things things) {
        line.push_back(std::move(things));
        if (2 * line.size() > players_.size()) {
            remove(line.front());
            line.pop_front();
        }
    }

    std::uint64_t registered() {
        std::uint64_t count = 0;
        for (std::size_t zone = 0; zone < zone_count; ++zone) {
            const auto status = must(hub_.ask(client::GetZone{name_of(zone)}).get());
            for (const auto& [name, pool] : status.pools) {
                count += pool.registered;
            }
        }
        return count;
    }

    client::Connection hub_;
    std::string prefix_;
    std::vector<client::Allocator> zones_;
    std::vector<Things> players_;
    std::deque<Things> corpses_;
    std::deque<Things> vehicles_;
    std::mt19937 random_;
    std::uint64_t acquired_ = 0;
    std::uint64_t released_ = 0;
};

/// With a rate, each tick plays the events that have become due.
Report play_for(Game& game, double seconds, double rate) {
    Report report;
    const std::uint64_t changes_before = game.changes();
    const auto start = Clock::now();
    auto now = start;
    auto next_tick = start;
    for (double events = 0; report.time.count() < seconds && !is_interrupted();) {
        if (now >= next_tick) {
            game.poll();
            next_tick = now + tick;
        }
        if (rate > 0 && events >= rate * report.time.count()) {
            std::this_thread::sleep_until(next_tick);
            now = Clock::now();
        } else {
            const auto began = Clock::now();
            game.play_event();
            now = Clock::now();
            report.latency.add(now - began);
            ++events;
        }
        report.time = now - start;
    }
    report.count = game.changes() - changes_before;
    return report;
}

}  // namespace

Report play_game(const Work& work, const Target& target, std::size_t players) {
    const auto start = Clock::now();
    Game game(target, players);
    game.settle();
    fmt::print(stderr, "{} zones booted and {} players logged in within {} ms\n", zone_count,
               players, (Clock::now() - start) / 1ms);
    play_for(game, work.warm_up_seconds, work.rate);
    Report report = play_for(game, work.seconds, work.rate);
    game.settle();
    game.end();
    return report;
}

}  // namespace numberhub::load
