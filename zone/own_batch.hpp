#pragma once

#include <memory>
#include <utility>

#include "actors/function.hpp"
#include "zone/batch.hpp"

namespace numberhub::zone {

/// A batch that the service makes itself.
class OwnBatch final : public Batch {
public:
    /// It lives as long as the batch, so it can keep alive what the calls point to.
    using Done = actors::Function<void(std::vector<Call>&)>;

    /// Without a caller, it is submitted and answered on the first thread.
    explicit OwnBatch(Done done, std::shared_ptr<Caller> from = nullptr) : done_(std::move(done)) {
        caller = from ? std::move(from) : std::make_shared<Operator>();
    }

    void on_answered() override { done_(calls); }

private:
    class Operator final : public Caller {
    public:
        Operator() : Caller(0) {}
        void on_late_reply(std::string /*id*/, Reply /*reply*/) override {}
        void on_event(const Event& /*event*/) override {}
        void on_watch_lost(std::string_view /*zone*/) override {}
    };

    Done done_;
};

}  // namespace numberhub::zone
