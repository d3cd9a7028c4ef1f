#pragma once

#include <stdexcept>
#include <string>
#include <vector>

#include "zone/replay.hpp"

namespace numberhub::fuzz {

/// Replays rows that have passed their checksums, whatever they hold.
inline zone::ZoneState replay_rows(const std::vector<std::string>& rows) {
    struct Rows final : storage::Journal {
        explicit Rows(const std::vector<std::string>& given) : rows(given) {}

        std::vector<std::string> zones() override { return {"zone"}; }

        void replay(std::string_view /*zone*/,
                    const std::function<void(std::string_view)>& visit) override {
            for (const std::string& row : rows) {
                // As in a real journal, its bytes are gone after the visit.
                visit(std::string{row});
            }
        }

        void commit(std::span<const storage::Append> /*rows*/) override {
            throw std::logic_error("a replay writes nothing");
        }

        const std::vector<std::string>& rows;
    } stored{rows};
    return zone::replay(stored, "zone", std::chrono::years{57}, 300).state;
}

}  // namespace numberhub::fuzz
