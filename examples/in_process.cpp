// A small zone server that keeps its object numbers in its own process, with no numberhub server.

#include <chrono>
#include <cstdlib>
#include <deque>
#include <iostream>
#include <string>

#include "numberpool/hub.hpp"

using namespace std::chrono_literals;
using numberpool::Instant;

namespace {

const numberpool::Layout layout{
    .cooldown = 2s,
    .pools = {
        {.name = "statics", .ranges = {{1, 3000}}, .selector = numberpool::Selector::specific},
        {.name = "players", .ranges = {{3001, 4500}}, .selector = numberpool::Selector::random},
        {.name = "shots", .ranges = {{4501, 4550}}, .fallback = "generic"},
    }};

class ZoneServer {
public:
    /// The map file fixes the numbers of doors and terminals.
    bool place(const std::string& name, numberpool::Number number, Instant now) {
        return hub_.register_exact(name, number, now).has_value();
    }

    bool log_in(const std::string& name, Instant now) {
        const auto player = hub_.register_object(name, players_, now);
        if (player) {
            std::cout << name << " has number " << player->number << '\n';
        }
        return player.has_value();
    }

    bool fire(Instant now) {
        const std::string name = "shot-" + std::to_string(++shots_fired_);
        if (!hub_.register_object(name, shots_, now)) {
            return false;
        }
        flying_.push_back({name, now + 1s});
        return true;
    }

    void tick(Instant now) {
        for (; !flying_.empty() && flying_.front().lands <= now; flying_.pop_front()) {
            hub_.unregister_object(flying_.front().name, now);
        }
        hub_.thaw(now);
    }

    /// Packets name objects by number. A late one finds nothing, as its number is still cooling.
    [[nodiscard]] std::string name_of(numberpool::Number number) const {
        const auto holding = hub_.find(number);
        return holding ? std::string{holding->object} : "nothing";
    }

private:
    struct Shot {
        std::string name;
        Instant lands;
    };

    numberpool::NumberPoolHub hub_{layout, /*seed=*/1};
    numberpool::PoolId players_ = hub_.pool_named("players").value();
    numberpool::PoolId shots_ = hub_.pool_named("shots").value();
    std::deque<Shot> flying_;
    int shots_fired_ = 0;
};

}  // namespace

int main() {
    ZoneServer zone;
    Instant now = std::chrono::steady_clock::now();
    bool ok = zone.place("gate", 17, now) && zone.log_in("alice", now) && zone.log_in("bob", now);

    // Two seconds of play, with a shot in every tick.
    for (int tick = 0; tick < 40; ++tick, now += 50ms) {
        zone.tick(now);
        ok = ok && zone.fire(now);
    }
    for (const numberpool::Number number : {17, 4501, 4540}) {
        std::cout << "number " << number << " is " << zone.name_of(number) << '\n';
    }
    ok = ok && zone.name_of(4501) == "nothing" && zone.name_of(4540) == "shot-40";
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
