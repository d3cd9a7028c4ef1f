#include "benchmarks/load/watchers.hpp"

#include <fmt/format.h>

#include <charconv>
#include <stdexcept>

#include "benchmarks/load/websocket.hpp"

namespace numberhub::load {
namespace {

struct Watcher {
    Socket socket;
    std::string input;
    /// Absent until the reply to `watch` has come.
    std::optional<std::uint64_t> seq;
};

/// A search is enough, as a quote inside a JSON string is escaped. Parsing all of every event would
/// cost more than sending it.
std::uint64_t seq_of(std::string_view message) {
    constexpr std::string_view field = R"("seq":)";
    const auto place = message.find(field);
    if (place == std::string_view::npos) {
        throw std::runtime_error(fmt::format("a watcher got {:.400}", message));
    }
    std::uint64_t seq = 0;
    std::from_chars(message.data() + place + field.size(), message.data() + message.size(), seq);
    return seq;
}

/// Returns how many events came.
std::uint64_t receive(Watcher& watcher, std::string& message) {
    std::string_view input = watcher.input += watcher.socket.receive();
    std::uint64_t events = 0;
    while (const auto size = read_message(input, message)) {
        input.remove_prefix(size);
        const auto seq = seq_of(message);
        if (watcher.seq && seq != *watcher.seq + 1) {
            throw std::runtime_error(
                fmt::format("a watcher's seq went from {} to {}", *watcher.seq, seq));
        }
        events += watcher.seq ? 1 : 0;
        watcher.seq = seq;
    }
    watcher.input.erase(0, watcher.input.size() - input.size());
    return events;
}

}  // namespace

Report watch(const Target& target, std::size_t count, double seconds) {
    std::string request;
    write_message(fmt::format(R"({{"op":"watch","zone":"{}"}})", target.zone), request);
    Poller poller;
    std::vector<Watcher> watchers;
    watchers.reserve(count);
    for (std::size_t index = 0; index < count; ++index) {
        const auto& socket = watchers.emplace_back(Watcher{Socket::connect(target.address)}).socket;
        upgrade(socket, target.address);
        socket.send_all(request);
        poller.add(socket.descriptor(), index);
    }

    Report report;
    std::string message;
    const auto start = Clock::now();
    while (report.time.count() < seconds && !is_interrupted()) {
        for (const auto& event : poller.wait(std::chrono::milliseconds(100))) {
            report.count += receive(watchers[event.data.u64], message);
        }
        report.time = Clock::now() - start;
    }
    return report;
}

}  // namespace numberhub::load
