#pragma once

#include <chrono>
#include <cstdint>
#include <string>

namespace numberhub::server {

/// One line on standard error, if that is a terminal, which is redrawn as work goes on and erased
/// at the end.
class Progress {
public:
    Progress();
    ~Progress();
    Progress(const Progress&) = delete;
    Progress& operator=(const Progress&) = delete;

    void begin(std::string stage);
    void add_bytes(std::uint64_t count);

private:
    void draw();

    bool is_shown_;
    std::string stage_;
    std::uint64_t bytes_ = 0;
    std::chrono::steady_clock::time_point next_drawing_;
};

}  // namespace numberhub::server
