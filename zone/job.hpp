#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string_view>
#include <utility>

#include "actors/dispatcher.hpp"
#include "zone/batch.hpp"
#include "zone/refusals.hpp"

namespace numberhub::zone {

/// A run of a batch's calls, all for one zone. The batch is answered when its last job ends. A job
/// that is destroyed undelivered answers `unavailable`, so no failure leaves a request unanswered.
class Job {
public:
    static constexpr std::string_view subject = "requests";

    /// `home` is the caller's thread.
    Job(std::shared_ptr<Batch> batch, std::span<Call> calls, actors::Dispatcher& home)
        : batch_(std::move(batch)), calls_(calls), home_(&home) {
        if (batch_->open_jobs_++ == 0) {
            batch_->listed_ = 0;
        }
    }
    Job(Job&&) noexcept = default;
    Job& operator=(Job&&) = delete;

    ~Job() {
        if (batch_) {
            refuse_all(zone_unavailable(zone()));
        }
    }

    [[nodiscard]] std::span<Call> calls() const { return calls_; }
    [[nodiscard]] std::string_view zone() const {
        return calls_.empty() ? std::string_view{} : calls_.front().request.zone;
    }
    [[nodiscard]] const std::shared_ptr<Caller>& caller() const { return batch_->caller; }
    [[nodiscard]] actors::Dispatcher& home() const { return *home_; }
    [[nodiscard]] std::atomic<std::size_t>& listed() const { return batch_->listed_; }

    /// Ends the job with the replies that its calls have.
    void deliver() {
        if (auto batch = std::move(batch_); --batch->open_jobs_ == 0) {
            home_->post([answered = std::move(batch)] { answered->on_answered(); });
        }
    }

    /// Ends the job. A call that has begun to wait gets its reply from there.
    void refuse_all(const Refusal& refusal) {
        for (Call& call : calls_) {
            if (!call.answered && !std::holds_alternative<Waiting>(call.reply.outcome)) {
                call.reply = {refusal};
            }
        }
        deliver();
    }

    /// One of its calls would create the zone. Only a cluster needs to know.
    bool is_creating = false;

private:
    std::shared_ptr<Batch> batch_;
    std::span<Call> calls_;
    actors::Dispatcher* home_;
};

}  // namespace numberhub::zone
