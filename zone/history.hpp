#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "zone/event.hpp"
#include "zone/records.hpp"

namespace numberhub::zone {

/// A journal row that holds the changes after `after`, up to and including `last`.
struct ChangeRow {
    Seq after = 0;
    Seq last = 0;
    std::string bytes;
};

using SharedRow = std::shared_ptr<const ChangeRow>;

/// The latest stored changes of a zone, without a gap, for watchers that resume.
class History {
public:
    explicit History(std::size_t max_bytes) : max_bytes_(max_bytes) {}

    /// Forgets all rows. The next one will hold the changes after `seq`.
    void start_at(Seq seq);
    void add(SharedRow row);

    /// Every change after this one is kept.
    [[nodiscard]] Seq floor() const { return floor_; }
    [[nodiscard]] Seq last() const { return rows_.empty() ? floor_ : rows_.back()->last; }
    [[nodiscard]] std::vector<SharedRow> rows_after(Seq seq) const;

private:
    std::size_t max_bytes_;
    std::size_t bytes_ = 0;
    Seq floor_ = 0;
    std::deque<SharedRow> rows_;
};

/// Visits one event for each of the row's changes.
void for_each_event(std::string_view zone, const ChangeRow& row,
                    const std::function<void(const Event&)>& visit);

}  // namespace numberhub::zone
