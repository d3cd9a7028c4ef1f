#pragma once

#include <array>
#include <cstdint>
#include <variant>

#include "http/operations.hpp"
#include "http/traffic.hpp"
#include "zone/reply.hpp"

namespace numberhub::http {

/// One thread's count of the requests that it has answered.
class Tally {
public:
    /// `operation` is null if the request named none.
    void count(const Operation* operation, const zone::Outcome& outcome,
               Durations::Sample duration) {
        Row& row = rows_[operation != nullptr ? static_cast<std::size_t>(operation - first_)
                                              : operation_count];
        const auto* const refusal = std::get_if<zone::Refusal>(&outcome);
        ++(refusal != nullptr ? row.errors[static_cast<std::size_t>(refusal->error)] : row.ok);
        row.durations.add(duration);
    }

    void add(const Tally& other);
    [[nodiscard]] std::vector<Traffic::Operation> by_operation() const;

private:
    struct Row {
        std::uint64_t ok = 0;
        std::array<std::uint64_t, error_count> errors{};
        Durations durations;
    };

    const Operation* first_ = operations().data();
    std::array<Row, operation_count + 1> rows_;
};

}  // namespace numberhub::http
