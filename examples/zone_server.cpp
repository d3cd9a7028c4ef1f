// A small zone server that gets its object numbers from numberhub, with no round trip in its tick.
// Usage: zone_server [HOST:PORT]

#include <cstdlib>
#include <deque>
#include <iostream>
#include <thread>

#include "numberhub/allocator.hpp"

using namespace numberhub::client;
using namespace std::chrono_literals;

namespace {

void react(Allocator& ids, const Notice& notice) {
    if (notice.kind == Notice::Kind::lease_lost) {
        std::cout << "paused: " << notice.failure.message << '\n';
        ids.reclaim();
    } else if (notice.kind == Notice::Kind::object_lost) {
        // A real game takes the object out of its world here.
        std::cout << notice.object << " is gone: " << notice.failure.message << '\n';
    } else if (notice.kind == Notice::Kind::trouble) {
        std::cout << "numberhub: " << notice.failure.message << '\n';
    }
}

/// Two seconds of play, with a shot in every tick that flies for twenty.
void play(Allocator& ids) {
    std::deque<std::string> flying;
    for (int tick = 0; tick < 40; ++tick, std::this_thread::sleep_for(50ms)) {
        for (const Notice& notice : ids.poll()) {
            react(ids, notice);
        }
        if (!ids.is_valid()) {
            continue;  // No number may go into a packet now.
        }
        if (!ids.number_of("tank")) {
            const Want parts[] = {{"generic", "tank"}, {"generic", "tank-gun"}};
            if (const auto numbers = ids.acquire_all(parts)) {
                std::cout << "the tank has number " << numbers->front() << '\n';
            }
        }
        const std::string shot = "shot-" + std::to_string(tick);
        if (const auto number = ids.acquire("generic", shot)) {
            flying.push_back(shot);
        } else {
            std::cout << shot << " misfires: " << to_string(number.failure()) << '\n';
        }
        if (flying.size() > 20) {
            ids.release(flying.front());
            flying.pop_front();
        }
    }
    // Packets name objects by number.
    std::cout << "number 17 is " << ids.object_of(17).value_or("nothing") << '\n';
}

int fail(const Failure& failure) {
    std::cerr << failure.message << '\n';
    return EXIT_FAILURE;
}

}  // namespace

int main(int argc, char** argv) {
    const auto hub = Connection::open({.addresses = {argc > 1 ? argv[1] : "127.0.0.1:7400"}});
    if (!hub) {
        return fail(hub.failure());
    }
    // The map file fixes the numbers of doors and terminals.
    auto ids =
        Allocator::open(*hub, {.zone = "world", .owner = "zone-1", .objects = {{"gate", 17}}});
    if (!ids) {
        return fail(ids.failure());
    }
    if (const auto ready = ids->wait_until_ready(); !ready) {
        return fail(ready.failure());
    }
    play(*ids);
    const auto closed = ids->close(10s);
    return closed ? EXIT_SUCCESS : fail(closed.failure());
}
