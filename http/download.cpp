#include "http/download.hpp"

#include <spdlog/spdlog.h>

#include <stdexcept>
#include <utility>

namespace numberhub::http {

std::unique_ptr<Download> Download::start(Connection& connection, const RequestHead& head) {
    std::atomic<bool>& is_backing_up = connection.station.commons.is_backing_up;
    if (is_backing_up.exchange(true)) {
        return nullptr;
    }
    try {
        return std::unique_ptr<Download>(new Download(connection, head));
    } catch (...) {
        is_backing_up = false;
        throw;
    }
}

Download::Download(Connection& connection, const RequestHead& head)
    : connection_(connection), weak_connection_(connection.weak_from_this()) {
    connection.output.append(
        "HTTP/1.1 200 OK\r\nContent-Type: application/octet-stream\r\nConnection: close\r\n");
    connection.output.append(head.is_http_1_0 ? "\r\n" : "Transfer-Encoding: chunked\r\n\r\n");
    // Last, because nothing may throw while the thread has no destructor to join it.
    producer_ = std::thread(&Download::produce, this, head.method == "HEAD", !head.is_http_1_0);
}

Download::~Download() {
    {
        const std::lock_guard lock(mutex_);
        is_abandoned_ = true;
    }
    taken_.notify_one();
    producer_.join();
}

Protocol::Progress Download::read(const std::shared_ptr<Exchange>& /*exchange*/) {
    const std::lock_guard lock(mutex_);
    connection_.output.append(ready_);
    ready_.clear();
    taken_.notify_one();
    if (is_last_ready_) {
        connection_.finish();
    }
    return Progress::paused;
}

void Download::produce(bool omits_body, bool is_chunked) {
    Commons& commons = connection_.station.commons;
    std::string end;
    try {
        if (!omits_body) {
            commons.probes.backup([&](std::string_view piece) {
                if (!hand_over(is_chunked ? fmt::format("{:x}\r\n{}\r\n", piece.size(), piece)
                                          : std::string(piece),
                               false)) {
                    throw std::runtime_error("the connection ended");
                }
            });
            end = is_chunked ? "0\r\n\r\n" : "";
        }
    } catch (const std::exception& error) {
        spdlog::error("a backup failed: {}", error.what());
    }
    commons.is_backing_up = false;
    hand_over(std::move(end), true);
}

bool Download::hand_over(std::string bytes, bool is_last) {
    std::unique_lock lock(mutex_);
    taken_.wait(lock, [this] { return ready_.empty() || is_abandoned_; });
    if (is_abandoned_) {
        return false;
    }
    ready_ = std::move(bytes);
    is_last_ready_ = is_last;
    connection_.station.commons.post(connection_.thread(), [weak = weak_connection_] {
        if (const auto connection = weak.lock()) {
            connection->advance();
        }
    });
    return true;
}

}  // namespace numberhub::http
