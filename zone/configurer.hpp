#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "zone/directory.hpp"
#include "zone/own_batch.hpp"
#include "zone/past_restores.hpp"
#include "zone/service.hpp"

namespace numberhub::zone {

/// Applies the zones of a configuration file, all or none. In a first round each zone checks its
/// layout and keeps it valid. In a second they all apply it, or all forget it.
class Configurer {
public:
    using Done = Service::Done;
    /// Takes a batch to its zones, on whichever node. It is called on the first thread.
    using Submit = std::function<void(std::shared_ptr<Batch>)>;

    /// Requires at least one directory.
    Configurer(const ServiceParts& parts, std::deque<Directory>& directories, Submit submit);

    /// Comes first. It blocks, and throws storage::StorageError.
    const PastRestores& read_restores();

    // As in Service.
    void apply(Catalogue catalogue, Done done);
    void ensure_zone(std::string name, Done done);

private:
    using SharedCatalogue = std::shared_ptr<const Catalogue>;

    /// `done` must keep alive what the requests point to.
    void send(std::vector<Call> calls, OwnBatch::Done done);
    void prepare(const SharedCatalogue& catalogue, bool may_repeat, Done done);
    void decide(const SharedCatalogue& catalogue, std::vector<Call> calls, Done done);
    void share_templates(const Templates& templates);
    void end_first_start(Done done);

    std::deque<Directory>& directories_;
    actors::Dispatcher& thread_;
    actors::Dispatcher& worker_;
    storage::Journal& journal_;
    storage::SharedJournal* shared_journal_;
    std::atomic<std::size_t>& zone_count_;
    std::size_t most_zones_;
    Submit submit_;
    PastRestores restores_;
};

}  // namespace numberhub::zone
