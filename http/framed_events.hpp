#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <unordered_map>

#include "zone/history.hpp"

namespace numberhub::http {

/// The events of the latest rows, as WebSocket frames. A server's frames have no mask, so those
/// that were made for one watcher serve all on its thread.
class FramedEvents {
public:
    [[nodiscard]] const std::string* find(const zone::SharedRow& row) const {
        const auto found = by_row_.find(row);
        return found == by_row_.end() ? nullptr : &found->second;
    }

    void keep(const zone::SharedRow& row, std::string_view frames) {
        if (bytes_ > most_bytes) {
            clear();
        }
        bytes_ += frames.size();
        by_row_.emplace(row, frames);
    }

    void clear() { *this = {}; }

private:
    static constexpr std::size_t most_bytes = std::size_t{1} << 20U;

    std::unordered_map<zone::SharedRow, std::string> by_row_;
    std::size_t bytes_ = 0;
};

}  // namespace numberhub::http
