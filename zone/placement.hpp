#pragma once

#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "actors/routing_logic.hpp"
#include "storage/shared_journal.hpp"

namespace numberhub::zone {

/// Which node of a cluster each zone belongs on: the one that its name hashes to, on a ring of the
/// nodes that want zones. Any thread may call it.
class Placement {
public:
    explicit Placement(storage::SharedJournal& journal) : journal_(journal) {}

    [[nodiscard]] storage::SharedJournal& journal() const { return journal_; }

    /// Null if none of the nodes wants zones.
    [[nodiscard]] const storage::Node* home_of(std::string_view zone,
                                               std::span<const storage::Node> nodes);
    /// It blocks, and goes by the nodes that the journal lists now.
    [[nodiscard]] storage::Claim claim(const std::string& zone, bool may_create);

    /// Returns whether the nodes have changed.
    bool follow(const std::vector<storage::Node>& nodes);
    /// By the nodes last followed.
    [[nodiscard]] bool belongs_here(std::string_view zone);

private:
    storage::SharedJournal& journal_;

    std::recursive_mutex mutex_;
    std::vector<storage::Node> nodes_;
    /// Building a ring takes a while, so the last one is kept.
    std::vector<std::string> ring_names_;
    std::unique_ptr<actors::RoutingLogic> ring_;
};

}  // namespace numberhub::zone
