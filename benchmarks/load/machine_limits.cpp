#include "benchmarks/load/machine_limits.hpp"

#include <sys/socket.h>
#include <unistd.h>

#include <cstdlib>
#include <stdexcept>
#include <unordered_map>

#include "benchmarks/load/protocol.hpp"

namespace numberhub::load {
namespace {

/// Messages of about a real request's size, which must come back as they went.
class EchoProtocol final : public Protocol {
public:
    void write(const Request& request, std::string& output) override {
        message_.resize(envelope_size + request.keys.size() * (request.keys[0].size() + 3), 'x');
        output += message_;
    }

    std::size_t read(std::string_view input, bool /*registers*/, Reply& /*reply*/) override {
        if (input.size() < message_.size()) {
            return 0;
        }
        if (!input.starts_with(message_)) {
            throw std::runtime_error("the echo differs from what was sent");
        }
        return message_.size();
    }

    [[nodiscard]] bool allocates() const override { return false; }

private:
    static constexpr std::size_t envelope_size = 56;

    std::string message_;
};

}  // namespace

std::unique_ptr<Protocol> echo_protocol() {
    return std::make_unique<EchoProtocol>();
}

void serve_echo(const std::string& address) {
    const auto listener = listen_on(address);
    Poller poller;
    poller.add(listener.get(), 0);
    std::unordered_map<std::size_t, Socket> clients;
    for (std::size_t accepted = 0; !is_interrupted();) {
        for (const auto& event : poller.wait(std::chrono::milliseconds(100))) {
            const std::size_t token = event.data.u64;
            if (token == 0) {
                Descriptor client(checked(::accept(listener.get(), nullptr, nullptr), "accept"));
                poller.add(client.get(), ++accepted);
                clients.emplace(accepted, std::move(client));
                continue;
            }
            try {
                const auto& client = clients.at(token);
                client.send_all(client.receive());
            } catch (const std::runtime_error&) {
                clients.erase(token);
            }
        }
    }
}

Report time_syncs(const std::string& folder, double seconds) {
    auto path = folder + "/numberhub-bench-XXXXXX";
    const Descriptor file(checked(::mkstemp(path.data()), "make a file in " + folder));
    checked(::unlink(path.c_str()), "remove " + path);

    // Overwriting is the fastest case, as no metadata has to be synced.
    constexpr off_t record_size = 64;
    constexpr off_t file_size = off_t{1024} * 1024;
    const std::string record(record_size, 'x');
    const auto write_at = [&](off_t offset) {
        checked(::pwrite(file.get(), record.data(), record.size(), offset), "write");
    };
    for (off_t offset = 0; offset < file_size; offset += record_size) {
        write_at(offset);
    }
    checked(::fsync(file.get()), "sync");

    Report report;
    const auto start = Clock::now();
    for (off_t offset = 0; report.time.count() < seconds && !is_interrupted();
         offset += record_size) {
        const auto before = Clock::now();
        write_at(offset % file_size);
        checked(::fdatasync(file.get()), "sync");
        const auto after = Clock::now();
        report.latency.add(after - before);
        ++report.count;
        report.time = after - start;
    }
    return report;
}

}  // namespace numberhub::load
