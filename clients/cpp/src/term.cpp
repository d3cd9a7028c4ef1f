#include "clients/cpp/src/term.hpp"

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
            term->extend(sent);
            return renew_after(link, term, term->renewal_due() - boot_time());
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

void keep_renewing(Link& link, const std::shared_ptr<Term>& term) {
    // The first goes at once, so that the link is connected before it is needed.
    renew_after(link, term, {});
}

}  // namespace numberhub::client::detail
