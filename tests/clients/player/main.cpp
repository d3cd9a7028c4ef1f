// A game that spawns and removes objects until SIGTERM, and logs when each number was valid.
// Usage: client_player HOST:PORT OWNER TTL_MS

#include <csignal>
#include <cstdlib>
#include <iostream>
#include <map>
#include <random>
#include <thread>

#include "numberhub/allocator.hpp"

namespace {

using namespace numberhub::client;
using namespace std::chrono_literals;

volatile std::sig_atomic_t is_stopping = 0;

/// The processes of one machine share this clock.
std::int64_t now() {
    return std::chrono::steady_clock::now().time_since_epoch().count();
}

class Player {
public:
    Player(Allocator ids, std::string owner)
        : ids_(std::move(ids)), owner_(std::move(owner)), random_(std::random_device{}()) {}

    void tick() {
        // Checked first, as a game that wakes from a freeze might do before it polls.
        const std::int64_t before = now();
        if (ids_.is_valid()) {
            valid_until_ = before;
        }
        for (const Notice& notice : ids_.poll()) {
            on_notice(notice);
        }
        std::cout.flush();
    }

    void play() {
        for (int step = 0; step < 8; ++step) {
            // Few keys, so that one is often released and acquired again within a batch.
            const std::string object = owner_ + '-' + std::to_string(random_() % 100);
            if (const auto old = ids_.number_of(object)) {
                end_use(*old);
                ids_.release(*old);
            } else if (const auto number = ids_.acquire("generic", object)) {
                if (!used_since_.emplace(*number, now()).second) {
                    std::abort();
                }
            }
        }
    }

    /// Whether the server holds for it exactly its objects and what it has at hand.
    bool agrees_with(const Connection& hub) {
        const auto page = hub.ask(List{.zone = "world", .owner = owner_}).get();
        if (!page || !ids_.is_valid()) {
            return false;
        }
        std::size_t objects = 0;
        for (const Entry& entry : page->entries) {
            if (ids_.object_of(entry.number).value_or("") != entry.object) {
                return false;
            }
            objects += entry.object.empty() ? 0 : 1;
        }
        return objects == used_since_.size() &&
               page->entries.size() == objects + ids_.at_hand("generic");
    }

    bool close() {
        while (!used_since_.empty()) {
            end_use(used_since_.begin()->first);
        }
        return static_cast<bool>(ids_.close(30s));
    }

private:
    void on_notice(const Notice& notice) {
        if (notice.kind == Notice::Kind::lease_lost) {
            std::cout << "lost\n";
            for (auto& [number, since] : used_since_) {
                log_use(number, std::exchange(since, INT64_MAX));
            }
            ids_.reclaim();
        } else if (notice.kind == Notice::Kind::ready) {
            for (auto& [number, since] : used_since_) {
                since = now();
            }
        } else if (notice.kind == Notice::Kind::object_lost) {
            std::cout << "gone\n";
            end_use(notice.number);
        } else if (notice.kind == Notice::Kind::object_adopted) {
            // Nobody transfers anything, so this is an object whose release was forgotten.
            std::abort();
        }
    }

    void log_use(Number number, std::int64_t since) const {
        if (since < valid_until_) {
            std::cout << "used " << number << ' ' << since << ' ' << valid_until_ << '\n';
        }
    }

    void end_use(Number number) { log_use(number, used_since_.extract(number).mapped()); }

    Allocator ids_;
    std::string owner_;
    std::mt19937 random_;
    std::map<Number, std::int64_t> used_since_;
    std::int64_t valid_until_ = 0;
};

}  // namespace

int main(int argc, char** argv) {
    if (argc != 4) {
        return EXIT_FAILURE;
    }
    static_cast<void>(std::signal(SIGTERM, [](int) { is_stopping = 1; }));
    const Connection hub = *Connection::open({.addresses = {argv[1]}});
    const Milliseconds ttl{std::stoi(argv[3])};
    Player player(std::move(*Allocator::open(hub, {.owner = argv[2], .ttl = ttl})), argv[2]);
    while (is_stopping == 0 || !player.agrees_with(hub)) {
        player.tick();
        if (is_stopping == 0) {
            player.play();
        }
        std::this_thread::sleep_for(2ms);
    }
    return player.close() ? EXIT_SUCCESS : EXIT_FAILURE;
}
