#include "benchmarks/load/engine.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <random>
#include <stdexcept>

namespace numberhub::load {
namespace {

Clock::duration from_seconds(double seconds) {
    return std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(seconds));
}

/// Writes the low digits of `value` in hexadecimal, over all of `text`.
void write_hex(std::uint64_t value, std::span<char> text) {
    for (auto digit = text.rbegin(); digit != text.rend(); ++digit, value >>= 4) {
        *digit = "0123456789abcdef"[value & 15];
    }
}

struct Pending {
    Clock::time_point start;
    bool registers;
};

struct Zone {
    std::string name;
    std::vector<bool> taken;
};

struct Connection {
    Socket socket;
    std::size_t index;
    Zone& zone;
    /// The numbers of each held bundle, in a ring.
    std::vector<std::uint32_t> numbers;

    std::deque<Pending> pending;
    std::uint64_t requests_sent = 0;
    std::uint64_t registers_sent = 0;
    std::uint64_t registers_answered = 0;
    std::uint64_t unregisters_sent = 0;
    std::uint64_t last_seq = 0;
    /// When the next request is to go, at a fixed rate.
    Clock::time_point due;

    std::string input;
    std::string output;
    bool awaits_room = false;
};

class Engine {
public:
    Engine(const Work& work, const Target& target, Protocol& protocol)
        : work_(work),
          protocol_(protocol),
          allocates_(protocol.allocates()),
          // With no fewer than this, a register is answered before its unregister is sent.
          held_bundles_(std::max(work.depth, work.held / work.connections / work.bundle)),
          zones_(std::max<std::size_t>(work.zones, 1), {target.zone}) {
        // A key ends in a count. What room there is before it tells this run from others.
        std::string key(work.key_bytes, '0');
        write_hex(std::random_device{}(), std::span(key).first(key.size() - count_digits));
        keys_.assign(work.bundle, key);
        for (std::size_t index = 0; index < work.zones; ++index) {
            zones_[index].name += fmt::format("-{}", index);
        }
        connections_.reserve(work.connections);
        for (std::size_t index = 0; index < work.connections; ++index) {
            auto& connection = connections_.emplace_back(
                Connection{Socket::connect(target.address), index, zones_[index % zones_.size()]});
            connection.numbers.resize((held_bundles_ + 1) * work.bundle);
            protocol.greet(connection.socket);
            poller_.add(connection.socket.descriptor(), index);
        }
    }

    Report fill() {
        measure_from_ = Clock::now();
        measure_until_ = Clock::time_point::max();
        run_phase(Phase::filling);
        report_.time = Clock::now() - measure_from_;
        return std::move(report_);
    }

    Report cycle() {
        run_phase(Phase::filling);

        const auto start = Clock::now();
        if (work_.rate > 0) {
            interval_ = from_seconds(static_cast<double>(work_.connections) / work_.rate);
            for (auto& connection : connections_) {
                connection.due =
                    start + from_seconds(static_cast<double>(connection.index) / work_.rate);
            }
        }
        measure_from_ = start + from_seconds(work_.warm_up_seconds);
        measure_until_ = measure_from_ + from_seconds(work_.seconds);
        run_phase(Phase::cycling);
        measure_until_ = std::min(measure_until_, Clock::now());

        interval_.reset();
        run_phase(Phase::emptying);
        report_.time = measure_until_ - measure_from_;
        return std::move(report_);
    }

private:
    enum class Phase { filling, cycling, emptying };

    static constexpr std::size_t count_digits = 8;

    [[nodiscard]] bool is_over(Clock::time_point now) const {
        if (phase_ == Phase::cycling) {
            return now >= measure_until_ || is_interrupted();
        }
        return in_flight_ == 0;
    }

    [[nodiscard]] bool is_measured(Clock::time_point time) const {
        return time >= measure_from_ && time < measure_until_;
    }

    void run_phase(Phase phase) {
        phase_ = phase;
        auto now = Clock::now();
        auto last_heard = now;
        send_on_all(now);
        while (!is_over(now)) {
            // A fixed rate needs finer timing than a sleep gives.
            const auto events = poller_.wait(std::chrono::milliseconds(interval_ ? 0 : 100));
            for (const auto& event : events) {
                auto& connection = connections_[event.data.u64];
                send(connection, event.events == EPOLLOUT ? Clock::now() : receive(connection));
            }
            now = Clock::now();
            if (!events.empty() || in_flight_ == 0) {
                last_heard = now;
            } else if (now - last_heard > patience) {
                throw std::runtime_error("the server has stopped answering");
            }
            if (interval_) {
                send_on_all(now);
            }
        }
    }

    void send_on_all(Clock::time_point now) {
        for (auto& connection : connections_) {
            send(connection, now);
        }
    }

    void send(Connection& connection, Clock::time_point now) {
        while (connection.pending.size() < work_.depth && (!interval_ || connection.due <= now)) {
            const auto held = connection.registers_sent - connection.unregisters_sent;
            const bool registers = phase_ == Phase::cycling
                                       ? held <= held_bundles_
                                       : phase_ == Phase::filling && held < held_bundles_;
            if (registers) {
                write_request(connection, true, connection.registers_sent++);
            } else if (phase_ != Phase::filling &&
                       connection.unregisters_sent < connection.registers_answered) {
                write_request(connection, false, connection.unregisters_sent++);
            } else {
                break;
            }
            // Counting from when it was due charges a stall to every request that it held up.
            connection.pending.push_back({interval_ ? connection.due : now, registers});
            connection.due += interval_.value_or(Clock::duration{});
            ++in_flight_;
        }
        if (connection.output.empty()) {
            return;
        }
        connection.output.erase(0, connection.socket.send_some(connection.output));
        if (connection.awaits_room == connection.output.empty()) {
            connection.awaits_room = !connection.awaits_room;
            poller_.await_writable(connection.socket.descriptor(), connection.index,
                                   connection.awaits_room);
        }
    }

    std::span<std::uint32_t> numbers_of(Connection& connection, std::uint64_t bundle) const {
        return {&connection.numbers[bundle % (held_bundles_ + 1) * work_.bundle], work_.bundle};
    }

    void write_request(Connection& connection, bool registers, std::uint64_t bundle) {
        auto count = (bundle * work_.connections + connection.index) * work_.bundle;
        for (auto& key : keys_) {
            write_hex(count++, std::span(key).last<count_digits>());
        }
        Request request{connection.requests_sent++, registers, connection.zone.name, keys_};
        if (!registers && allocates_) {
            // From here on the server may give them to another connection, which may hear first.
            request.numbers = numbers_of(connection, bundle);
            for (const auto number : request.numbers) {
                connection.zone.taken[number] = false;
            }
        }
        protocol_.write(request, connection.output);
    }

    /// Returns the time at which the replies came.
    Clock::time_point receive(Connection& connection) {
        std::string_view input = connection.input += connection.socket.receive();
        const auto now = Clock::now();
        while (!connection.pending.empty() && !input.empty()) {
            const auto [start, registers] = connection.pending.front();
            reply_.id = reply_.seq = reply_.released = std::nullopt;
            reply_.numbers.clear();
            const auto size = protocol_.read(input, registers, reply_);
            if (size == 0) {
                break;
            }
            input.remove_prefix(size);
            check_order(connection);
            if (allocates_) {
                check_outcome(connection, registers);
            }
            report_.count += is_measured(now) ? work_.bundle : 0;
            if (is_measured(start)) {
                report_.latency.add(now - start);
            }
            connection.registers_answered += registers ? 1 : 0;
            connection.pending.pop_front();
            --in_flight_;
        }
        connection.input.erase(0, connection.input.size() - input.size());
        return now;
    }

    void check_order(Connection& connection) const {
        const auto id = connection.requests_sent - connection.pending.size();
        if (reply_.id.value_or(id) != id) {
            throw std::runtime_error(fmt::format("request {} got reply {}", id, *reply_.id));
        }
        if (reply_.seq) {
            if (*reply_.seq <= connection.last_seq) {
                throw std::runtime_error(
                    fmt::format("seq went from {} to {}", connection.last_seq, *reply_.seq));
            }
            connection.last_seq = *reply_.seq;
        }
    }

    void check_outcome(Connection& connection, bool registers) {
        const auto count = registers ? reply_.numbers.size() : reply_.released.value_or(0);
        if (count != work_.bundle) {
            throw std::runtime_error(fmt::format("the server {} {} numbers for {} objects",
                                                 registers ? "gave" : "released", count,
                                                 work_.bundle));
        }
        if (!registers) {
            return;
        }
        auto& taken = connection.zone.taken;
        for (const auto number : reply_.numbers) {
            if (number >= taken.size()) {
                taken.resize(std::size_t{number} + 1);
            }
            if (taken[number]) {
                throw std::runtime_error(
                    fmt::format("duplicate: number {} was given out while still held", number));
            }
            taken[number] = true;
        }
        std::ranges::copy(reply_.numbers,
                          numbers_of(connection, connection.registers_answered).begin());
    }

    Work work_;
    Protocol& protocol_;
    bool allocates_;
    std::size_t held_bundles_;

    std::vector<Zone> zones_;
    Poller poller_;
    std::vector<Connection> connections_;
    Phase phase_ = Phase::filling;
    std::size_t in_flight_ = 0;
    /// Between the requests of one connection, while the rate is fixed.
    std::optional<Clock::duration> interval_;

    std::vector<std::string> keys_;
    Reply reply_;

    Clock::time_point measure_from_;
    Clock::time_point measure_until_;
    Report report_;
};

}  // namespace

Report cycle(const Work& work, const Target& target, Protocol& protocol) {
    return Engine(work, target, protocol).cycle();
}

Report fill(const Work& work, const Target& target, Protocol& protocol) {
    return Engine(work, target, protocol).fill();
}

}  // namespace numberhub::load
