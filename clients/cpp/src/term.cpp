#include "clients/cpp/src/term.hpp"

#include <algorithm>
#include <utility>

#include "clients/cpp/src/link.hpp"

namespace numberhub::client::detail {
namespace {

constexpr Milliseconds retry_pause{50};

void renew(Link& link, const std::shared_ptr<Term>& term);

void renew_after(Link& link, const std::shared_ptr<Term>& term, std::chrono::nanoseconds delay) {
    link.home().scheduler().after(delay, [&link, term] { renew(link, term); }).detach();
}

void renew(Link& link, const std::shared_ptr<Term>& term) {
    if (term->has_ended()) {
        return;
    }
    // Waiting for a socket can only make the true time of sending later, which is the safe side.
    auto on_reply = [&link, term, sent = boot_time()](const Result<Renewed>& reply) {
        if (reply) {
            term->on_renewed({sent, reply->revision});
            return renew_after(link, term, sent + term->validity() / 4 - boot_time());
        }
        const Error error = reply.failure().error;
        if (error == Error::lease_expired || error == Error::unknown_zone) {
            return term->end();
        }
        renew_after(link, term, retry_pause);
    };
    link.call(Renew{term->zone(), term->token()}, Link::Repeat::never, std::move(on_reply));
}

}  // namespace

Term::Term(Grant grant, const KnownStore& store)
    : grant_(std::move(grant)),
      store_(store),
      deadline_(grant_.sent + grant_.validity),
      latest_{grant_.sent} {}

void Term::end() {
    // What a later store says of the lease is no news of it.
    if (!has_ended()) {
        is_ended_ = true;
    }
}

void Term::on_renewed(Renewal renewal) {
    const std::lock_guard lock(mutex_);
    if (renewal.sent > latest_.sent) {
        latest_ = renewal;
    }
    extend_if_applied(renewal);
}

Term::Renewal Term::latest_renewal() const {
    const std::lock_guard lock(mutex_);
    return latest_;
}

bool Term::is_behind() const {
    const std::lock_guard lock(mutex_);
    return latest_.revision > applied_;
}

void Term::on_applied(Seq seq, Renewal earlier) {
    const std::lock_guard lock(mutex_);
    applied_ = seq;
    extend_if_applied(earlier);
    extend_if_applied(latest_);
}

void Term::extend_if_applied(Renewal renewal) {
    if (renewal.revision <= applied_ && !has_ended()) {
        deadline_ = std::max(deadline(), renewal.sent + grant_.validity);
    }
}

void keep_renewing(Link& link, const std::shared_ptr<Term>& term) {
    // The first goes at once, so that the link is connected before it is needed.
    renew_after(link, term, {});
}

}  // namespace numberhub::client::detail
