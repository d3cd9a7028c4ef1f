// Times a NumberPoolHub in process. The arguments name the parts to run; none runs them all.

#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <ctime>
#include <fstream>
#include <stdexcept>
#include <string>
#include <vector>

#include "numberpool/hub.hpp"
#include "numberpool/restorer.hpp"
#include "numberpool/shuffle.hpp"

namespace {

using namespace numberpool;
using namespace std::chrono_literals;

constexpr Instant start = Instant{} + 1h;
constexpr PoolId generic{0};
constexpr Number million = 1'000'000;
constexpr Number highest = 4'294'967'295;

void expect(bool condition) {
    if (!condition) {
        throw std::runtime_error("the hub gave a wrong answer");
    }
}

/// Counts this thread's processor time, so that other programs add little to it.
class Stopwatch {
public:
    [[nodiscard]] double ns() const { return read() - started_; }
    [[nodiscard]] double ms() const { return ns() / 1e6; }

private:
    static double read() {
        timespec time{};
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
        return static_cast<double>(time.tv_sec) * 1e9 + static_cast<double>(time.tv_nsec);
    }

    double started_ = read();
};

double resident_bytes() {
    malloc_trim(0);
    double total = 0;
    double resident = 0;
    std::ifstream{"/proc/self/statm"} >> total >> resident;
    return resident * static_cast<double>(sysconf(_SC_PAGESIZE));
}

/// Keys of one length, at least 8 bytes. Each lasts until the next is made.
class Keys {
public:
    explicit Keys(std::size_t bytes = 16) : text_(bytes, 'k') {}

    std::string_view operator()(std::uint64_t id) {
        std::memcpy(text_.data(), &id, sizeof id);
        return text_;
    }

private:
    std::string text_;
};

Layout one_pool(Number size, Selector selector = Selector::next_free, Milliseconds cooldown = 5s) {
    return {
        .max = size, .cooldown = cooldown, .pools = {{.name = "generic", .selector = selector}}};
}

void fill(NumberPoolHub& hub, Number count, Instant now = start) {
    Keys keys;
    for (Number id = 0; id < count; ++id) {
        expect(hub.register_object(keys(id), generic, now).has_value());
    }
}

struct Churn {
    Selector selector = Selector::next_free;
    Number size = 65'535;
    Number held = 1000;
    /// Time moves a millisecond with each release, so this is also how many numbers cool.
    Milliseconds cooldown = 32ms;
    std::size_t key_bytes = 16;
};

/// The median time of an operation, while a random object leaves and a new one comes, in turn.
double churn_ns(const Churn& churn) {
    constexpr std::size_t pairs = 100'000;
    NumberPoolHub hub{one_pool(churn.size, churn.selector, churn.cooldown), 1};
    Keys keys{churn.key_bytes};
    std::vector<std::uint32_t> ids(churn.held);
    std::uint32_t next_id = 0;
    Instant now = start;
    const auto enter = [&](Number seat) {
        const auto key = keys(ids[seat] = next_id++);
        expect((churn.selector == Selector::specific ? hub.register_exact(key, seat + 1, now)
                                                     : hub.register_object(key, generic, now))
                   .has_value());
    };
    for (Number seat = 0; seat < churn.held; ++seat) {
        enter(seat);
    }
    Random random;
    std::array<double, 5> times{};
    for (double& time : times) {
        const Stopwatch watch;
        for (std::size_t pair = 0; pair < pairs; ++pair) {
            // A strict order can go on only if the oldest leaves.
            const auto seat = static_cast<Number>(churn.selector == Selector::in_order
                                                      ? next_id % churn.held
                                                      : (random() >> 32U) * churn.held >> 32U);
            expect(hub.unregister_object(keys(ids[seat]), now += 1ms));
            enter(seat);
        }
        time = watch.ns() / (2 * pairs);
    }
    expect(hub.held() == churn.held);
    std::sort(times.begin(), times.end());
    return times[times.size() / 2];
}

void rounds() {
    constexpr Number size = 65'535;
    constexpr int count = 20;
    for (const Milliseconds cooldown : {0ms, 5000ms}) {
        NumberPoolHub hub{one_pool(size, Selector::next_free, cooldown), 1};
        Keys keys;
        double registering = 0;
        double unregistering = 0;
        for (int round = 0; round < count; ++round) {
            const Instant now = start + round * cooldown;
            const Stopwatch filling;
            fill(hub, size, now);
            registering += filling.ns() / size / count;
            const Stopwatch emptying;
            for (Number id = 0; id < size; ++id) {
                expect(hub.unregister_object(keys(id), now));
            }
            hub.thaw(now + cooldown);
            unregistering += emptying.ns() / size / count;
        }
        std::printf(
            "filling and emptying 65,535, cooldown %s: %.0f ns a register, %.0f ns an "
            "unregister\n",
            cooldown == 0ms ? "off" : "on", registering, unregistering);
    }
}

void selectors() {
    for (const Number size : {Number{65'535}, million}) {
        std::printf("ns a register or unregister, pool of %u\n%-10s %21s %21s\n%-10s", size, "",
                    "64 held", "99.9% held", "cooldown");
        std::printf(" %10s %10s %10s %10s\n", "off", "on", "off", "on");
        for (std::size_t index = 0; index < selector_names.size(); ++index) {
            std::printf("%-10s", std::string{selector_names.at(index)}.c_str());
            for (const Number held : {Number{64}, size - size / 1000}) {
                for (const Milliseconds cooldown : {0ms, 32ms}) {
                    std::printf(" %10.0f",
                                churn_ns({static_cast<Selector>(index), size, held, cooldown}));
                }
            }
            std::printf("\n");
        }
    }
}

void keys() {
    for (const std::size_t bytes : {8, 16, 36, 200}) {
        std::printf("%zu-byte keys, 10,000 held: %.0f ns a register or unregister\n", bytes,
                    churn_ns({.held = 10'000, .key_bytes = bytes}));
    }
}

void memory() {
    for (const Number size : {2 * million, highest}) {
        for (const Selector selector :
             {Selector::next_free, Selector::random, Selector::shuffled}) {
            const double before = resident_bytes();
            const Stopwatch watch;
            NumberPoolHub hub{one_pool(size, selector), 1};
            fill(hub, million);
            const double ns = watch.ns() / million;
            std::printf("a million from a %s pool of %u: %.1f bytes and %.0f ns each\n",
                        std::string{selector_names.at(static_cast<std::size_t>(selector))}.c_str(),
                        size, (resident_bytes() - before) / million, ns);
        }
    }
}

void startup() {
    const auto before = mallinfo2().uordblks;
    const Stopwatch watch;
    NumberPoolHub hub{one_pool(highest, Selector::random), 1};
    fill(hub, 1);
    const double us = watch.ns() / 1000;
    std::printf("a random pool of %u, with its first draw: %.0f us, %zu bytes\n", highest, us,
                mallinfo2().uordblks - before);
}

void quarantine() {
    constexpr Number count = 60'000;
    const Terms terms{.holder = Holder{1}, .owner = "shard-1", .tag = "match-1"};
    NumberPoolHub hub{one_pool(65'535), 1};
    Keys keys;
    for (Number id = 0; id < count; ++id) {
        expect(hub.draw({&generic, 1}, Key{keys(id)}, terms, start).has_value());
        hub.commit();
    }
    const Stopwatch watch;
    std::vector<Number> numbers;
    hub.select({.holder = terms.holder}, 0, [&](const Holding& holding) {
        numbers.push_back(holding.number);
        return true;
    });
    hub.quarantine(numbers, terms.owner, start);
    hub.commit();
    const double ms = watch.ms();
    expect(hub.counts(generic, start).cooling == count);
    const Stopwatch thawing;
    expect(hub.counts(generic, start + 5s).cooling == 0);
    std::printf("60,000 objects of one holder: %.1f ms to quarantine, %.1f ms to thaw\n", ms,
                thawing.ms());
}

/// Reading the clock costs more than an operation, so each time is that of a hundred.
template <typename Operation>
void print_pauses(const char* name, Number count, const Operation& operation) {
    constexpr Number run = 100;
    double longest = 0;
    double total = 0;
    for (Number first = 0; first < count; first += run) {
        const Stopwatch watch;
        for (Number id = first; id < first + run; ++id) {
            operation(id);
        }
        const double ns = watch.ns();
        longest = std::max(longest, ns);
        total += ns;
    }
    std::printf("%s: %.0f ns each, longest pause %.2f ms\n", name, total / count, longest / 1e6);
}

void pauses() {
    constexpr Number count = 10 * million;
    NumberPoolHub hub{one_pool(2 * count), 1};
    Keys keys;
    print_pauses("registering ten million", count, [&](Number id) {
        expect(hub.register_object(keys(id), generic, start).has_value());
    });
    print_pauses("unregistering them, over 10 s", count, [&](Number id) {
        expect(hub.unregister_object(keys(id), start + id * 1us));
        hub.thaw(start + id * 1us);
    });
}

void restore() {
    constexpr Number count = 10 * million;
    Keys keys;
    const Stopwatch watch;
    Restorer restorer;
    restorer.set_layout(one_pool(2 * count));
    for (Number id = 0; id < count; ++id) {
        restorer.hold({.number = id + 1, .object = keys(id), .since = id + 1});
    }
    const NumberPoolHub hub = std::move(restorer).finish(1, count, start);
    const double ms = watch.ms();
    expect(hub.held() == count && hub.find(Key{keys(million)})->number == million + 1);
    std::printf("restoring ten million: %.0f ms\n", ms);
}

struct Part {
    std::string_view name;
    void (*run)();
};

constexpr std::array<Part, 8> parts{{{"startup", startup},
                                     {"memory", memory},
                                     {"rounds", rounds},
                                     {"selectors", selectors},
                                     {"keys", keys},
                                     {"quarantine", quarantine},
                                     {"pauses", pauses},
                                     {"restore", restore}}};

}  // namespace

int main(int argc, char** argv) {
    const std::vector<std::string_view> asked(argv + 1, argv + argc);
    std::vector<Part> chosen;
    std::string usage = "usage: numberpool-bench";
    for (const Part& part : parts) {
        usage.append(" [").append(part.name).append("]");
        if (asked.empty() || std::count(asked.begin(), asked.end(), part.name) != 0) {
            chosen.push_back(part);
        }
    }
    if (chosen.size() < asked.size()) {
        std::fprintf(stderr, "%s\n", usage.c_str());
        return 2;
    }
    for (const Part& part : chosen) {
        part.run();
    }
}
