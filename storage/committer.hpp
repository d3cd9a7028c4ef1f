#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "storage/journal.hpp"

namespace numberhub::storage {

/// Commits rows without making the caller wait for the disk.
class Committer {
public:
    /// Gets the rows back, so that their buffers can be used again, and the cause of any failure.
    using Done = std::function<void(std::vector<Append> rows, std::optional<std::string> failure)>;

    virtual ~Committer() = default;

    /// Any thread may call this. `done` runs once, on a thread of the committer's choosing.
    virtual void submit(std::vector<Append> rows, Done done) = 0;
};

}  // namespace numberhub::storage
