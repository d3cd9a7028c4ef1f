#include "zone/configurer.hpp"

#include <algorithm>
#include <utility>

#include "zone/refusals.hpp"

namespace numberhub::zone {
namespace {

bool is_refused(const Call& call) {
    return std::holds_alternative<Refusal>(call.reply.outcome);
}

std::optional<std::string> first_failure(const std::vector<Call>& calls) {
    const auto refused = std::ranges::find_if(calls, is_refused);
    if (refused == calls.end()) {
        return std::nullopt;
    }
    return std::get<Refusal>(refused->reply.outcome).message;
}

}  // namespace

Configurer::Configurer(const ServiceParts& parts, std::deque<Directory>& directories, Submit submit)
    : directories_(directories),
      thread_(*parts.threads.front()),
      worker_(*parts.workers.front()),
      journal_(parts.journal),
      shared_journal_(parts.shared_journal),
      zone_count_(*directories.front().host().environment.zone_count),
      most_zones_(directories.front().host().environment.limits.zones),
      submit_(std::move(submit)) {}

const PastRestores& Configurer::read_restores() {
    return restores_ = PastRestores::read(journal_);
}

void Configurer::apply(Catalogue catalogue, Done done) {
    if (catalogue.zones.size() > most_zones_) {
        return thread_.post([most = most_zones_, task = std::move(done)] {
            task(fmt::format("the file has more zones than the limit of {}", most));
        });
    }
    prepare(std::make_shared<const Catalogue>(std::move(catalogue)), true, std::move(done));
}

void Configurer::ensure_zone(std::string name, Done done) {
    const auto zone = std::make_shared<const std::string>(std::move(name));
    send({{{.op = Op::configure, .zone = *zone}}},
         [zone, task = std::move(done)](const std::vector<Call>& calls) {
             task(first_failure(calls));
         });
}

void Configurer::send(std::vector<Call> calls, OwnBatch::Done done) {
    const auto batch = std::make_shared<OwnBatch>(std::move(done));
    batch->calls = std::move(calls);
    thread_.post([this, batch] { submit_(batch); });
}

void Configurer::prepare(const SharedCatalogue& catalogue, bool may_repeat, Done done) {
    const auto ttl_ms = restores_.longest_ttl.transform(
        [](Milliseconds ttl) { return static_cast<std::uint64_t>(ttl.count()); });
    std::vector<Call> calls;
    calls.reserve(catalogue->zones.size());
    for (const auto& [name, layout] : catalogue->zones) {
        calls.push_back({{.op = Op::configure,
                          .stage = Stage::prepare,
                          .zone = name,
                          .ttl_ms = ttl_ms,
                          .layout = &layout}});
    }
    const auto too_late = thread_.now() + layout_patience / 2;
    send(std::move(calls), [=, this, task = std::move(done)](std::vector<Call>& prepared) {
        // If one zone was slow to answer, the others may have gone back to serving.
        if (may_repeat && thread_.now() > too_late && !std::ranges::all_of(prepared, is_refused)) {
            return prepare(catalogue, false, task);
        }
        decide(catalogue, prepared, task);
    });
}

void Configurer::decide(const SharedCatalogue& catalogue, std::vector<Call> calls, Done done) {
    std::size_t fresh = 0;
    for (Call& call : calls) {
        if (is_refusal(call.reply.outcome, Error::unknown_zone)) {
            call.reply = {};
            ++fresh;
        }
    }
    auto failure = first_failure(calls);
    // Counting the new zones ahead keeps other requests from taking their places.
    if ((zone_count_ += fresh) > most_zones_ && fresh > 0 && !failure) {
        failure = too_many_zones(most_zones_).message;
    }
    std::erase_if(calls, is_refused);
    for (Call& call : calls) {
        call.request.stage = failure ? Stage::abandon : Stage::apply;
    }
    if (!failure) {
        share_templates(catalogue->templates);
    }
    send(std::move(calls), [this, catalogue, fresh, failure,
                            task = std::move(done)](const std::vector<Call>& applied) {
        zone_count_ -= fresh;
        if (failure) {
            task(failure);
        } else if (const auto late = first_failure(applied)) {
            task(*late +
                 ". That came after every zone had agreed, so other zones may have "
                 "changed: apply the file again");
        } else {
            restores_.longest_ttl ? end_first_start(task) : task(std::nullopt);
        }
    });
}

void Configurer::share_templates(const Templates& templates) {
    const auto shared = std::make_shared<const Templates>(templates);
    for (Directory& directory : directories_) {
        directory.thread().post(
            [&directory, shared] { directory.host().environment.templates = shared; });
    }
}

// Zones that a file brings from here on were not lost by the restore.
void Configurer::end_first_start(Done done) {
    restores_.longest_ttl.reset();
    worker_.post([this, task = std::move(done)] {
        std::optional<std::string> failure;
        try {
            // If another node has this journal, that one has done the same.
            if (shared_journal_ == nullptr ||
                shared_journal_->claim_here(storage::journal_of_restores()).session !=
                    storage::Session::none) {
                restores_.write(journal_);
            }
        } catch (const storage::StorageError& error) {
            failure = error.what();
        }
        thread_.post([task, failure] { task(failure); });
    });
}

}  // namespace numberhub::zone
