#include "server/log.hpp"

#include <doctest/doctest.h>
#include <fcntl.h>
#include <unistd.h>

#include <chrono>
#include <fstream>
#include <string>

#include "actors/event_stream.hpp"
#include "tests/scratch_folder.hpp"

namespace numberhub::server {

TEST_CASE("a flood in the log is cut short and counted, and hides no line of another level") {
    constexpr long flood = 5000;
    ScratchFolder folder;
    const std::string path = folder.write("log", "");
    const int original = dup(STDERR_FILENO);
    const int file = open(path.c_str(), O_WRONLY);
    dup2(file, STDERR_FILENO);

    start_log("info", "text");
    actors::EventStream events;
    log_events(events);
    const auto start = std::chrono::steady_clock::now();
    for (long line = 0; line < flood; ++line) {
        events.log(actors::LogLevel::warning, "zone", "one\nof many");
    }
    const auto seconds = (std::chrono::steady_clock::now() - start) / std::chrono::seconds(1);
    events.log(actors::LogLevel::error, "zone", "rare");

    dup2(original, STDERR_FILENO);
    close(original);
    close(file);

    long written = 0;
    long counted = 0;
    std::string last;
    std::ifstream log(path);
    for (std::string line; std::getline(log, line); last = line) {
        written += line.ends_with("Z warning zone: one\\x0aof many") ? 1 : 0;
        if (const std::string mark = "warning left out "; line.find(mark) != std::string::npos) {
            counted += std::stol(line.substr(line.find(mark) + mark.size()));
        }
    }
    CHECK(written >= 100);
    CHECK(written <= 100 * (seconds + 1));
    CHECK(written + counted == flood);
    CHECK(last.ends_with("Z error zone: rare"));
}

}  // namespace numberhub::server
