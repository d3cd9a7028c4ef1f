#include "server/progress.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>
#include <utility>

namespace numberhub::server {
namespace {

constexpr const char* erase_line = "\r\x1b[K";
constexpr std::chrono::milliseconds drawing_interval{100};

}  // namespace

Progress::Progress() : is_shown_(isatty(STDERR_FILENO) == 1) {}

Progress::~Progress() {
    if (is_shown_) {
        std::fputs(erase_line, stderr);
    }
}

void Progress::begin(std::string stage) {
    stage_ = std::move(stage);
    draw();
}

void Progress::add_bytes(std::uint64_t count) {
    bytes_ += count;
    draw();
}

void Progress::draw() {
    if (const auto now = std::chrono::steady_clock::now(); is_shown_ && now >= next_drawing_) {
        next_drawing_ = now + drawing_interval;
        const double megabytes = static_cast<double>(bytes_) / 1e6;
        std::fputs(fmt::format("{}{}: {:.1f} MB", erase_line, stage_, megabytes).c_str(), stderr);
    }
}

}  // namespace numberhub::server
