#include "http/tally.hpp"

namespace numberhub::http {

void Tally::add(const Tally& other) {
    for (std::size_t index = 0; index < rows_.size(); ++index) {
        Row& row = rows_[index];
        row.ok += other.rows_[index].ok;
        for (std::size_t error = 0; error < error_count; ++error) {
            row.errors[error] += other.rows_[index].errors[error];
        }
        row.durations.add(other.rows_[index].durations);
    }
}

std::vector<Traffic::Operation> Tally::by_operation() const {
    std::vector<Traffic::Operation> figures;
    for (std::size_t index = 0; index < rows_.size(); ++index) {
        const Row& row = rows_[index];
        figures.push_back({.name = index < operation_count ? operations()[index].name : "unknown",
                           .outcomes = {{"ok", row.ok}},
                           .durations = row.durations});
        for (std::size_t error = 0; error < error_count; ++error) {
            if (row.errors[error] != 0) {
                figures.back().outcomes.push_back(
                    {kind_of(static_cast<zone::Error>(error)).name, row.errors[error]});
            }
        }
    }
    return figures;
}

}  // namespace numberhub::http
