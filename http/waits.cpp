#include "http/waits.hpp"

#include <charconv>

namespace numberhub::http {

void Waits::add(Exchange& exchange, std::size_t index) {
    zone::Request& request = exchange.calls[index].request;
    Envelope& envelope = exchange.envelopes[index];
    envelope.ticket = ++last_ticket_;
    request.id = exchange.keep_text(std::to_string(envelope.ticket));
    Wait& wait = waits_[envelope.ticket];
    wait.ticket = envelope.ticket;
    wait.operation = envelope.operation;
    wait.id = envelope.id.text;
    wait.id_is_string = envelope.id.is_string;
    wait.zone = request.zone;
    wait.read_at = exchange.read_at;
    by_id_.emplace(wait.id_is_string, wait.id, wait.ticket);
}

void Waits::remove(const Wait& wait) {
    const std::uint64_t ticket = wait.ticket;
    by_id_.erase({wait.id_is_string, wait.id, ticket});
    waits_.erase(ticket);
}

Waits::Wait* Waits::find(std::string_view name) {
    std::uint64_t ticket = 0;
    std::from_chars(name.data(), name.data() + name.size(), ticket);
    const auto found = waits_.find(ticket);
    return found == waits_.end() ? nullptr : &found->second;
}

void Waits::aim_cancel(Exchange& exchange, std::size_t index) const {
    zone::Call& call = exchange.calls[index];
    const Id& id = exchange.envelopes[index].subject;
    const auto found = by_id_.lower_bound({id.is_string, id.text, 0});
    if (!id.is_given()) {
        call.reply.outcome = zone::Refusal{
            zone::Error::bad_request, "cancel needs a 'request': the id of a waiting register"};
        call.answered = true;
    } else if (found != by_id_.end() && std::get<bool>(*found) == id.is_string &&
               std::get<std::string_view>(*found) == id.text) {
        const Wait& wait = waits_.at(std::get<std::uint64_t>(*found));
        call.request.request = exchange.keep_text(std::to_string(wait.ticket));
        if (call.request.zone.empty()) {
            call.request.zone = exchange.keep_text(wait.zone);
        }
    } else if (call.request.zone.empty()) {
        call.reply.outcome = zone::Cancelled{false};
        call.answered = true;
    }
}

}  // namespace numberhub::http
