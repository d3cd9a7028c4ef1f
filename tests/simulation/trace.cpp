#include "tests/simulation/trace.hpp"

#include <iostream>

namespace numberhub::simulation {
namespace {

// In the order of their enums.
constexpr std::array op_names{"register",    "unregister", "lookup",      "list",        "zone",
                              "zones",       "find",       "lease",       "renew",       "revoke",
                              "reserve",     "transfer",   "sweep",       "next",        "watch",
                              "unwatch",     "cancel",     "create_zone", "delete_zone", "set_pool",
                              "remove_pool", "suspend",    "resume",      "configure"};
constexpr std::array error_names{
    "bad_request",  "out_of_range", "unauthorized",  "forbidden",    "unknown_zone",
    "unknown_pool", "not_found",    "exhausted",     "number_taken", "already_registered",
    "not_owner",    "stale",        "owner_busy",    "quota",        "in_use",
    "suspended",    "cancelled",    "lease_expired", "too_old",      "too_large",
    "moved",        "overloaded",   "unavailable"};

std::ostream& new_line(const World& world) {
    return std::cout << floor<Milliseconds>(world.now().time_since_epoch()).count() << "ms ";
}

void print(std::string_view name, std::string_view text) {
    if (!text.empty()) {
        std::cout << ' ' << name << '=' << text;
    }
}

template <typename Integer>
void print(std::string_view name, std::optional<Integer> value) {
    print(name, value ? std::to_string(*value) : "");
}

void print(const zone::Request& request) {
    std::cout << ' ' << name_of(request.op) << (request.force ? " force" : "")
              << (request.reclaim ? " reclaim" : "") << (request.dry_run ? " dry_run" : "");
    print("takeover", std::array{"", "keep", "release"}.at(std::to_underlying(request.takeover)));
    print("object", request.object);
    print("number", request.number);
    print("pool", request.pool);
    print("tag", request.tag);
    print("owner", request.owner);
    print("to", request.to);
    print("if_seq", request.if_seq);
    print("ttl_ms", request.ttl_ms);
    print("wait_ms", request.wait_ms);
    for (const auto& list : {request.objects, request.numbers, request.keep}) {
        for (const zone::Item& item : list.value_or(std::span<const zone::Item>{})) {
            print("object", item.object);
            print("number", item.number);
        }
    }
}

void print(const zone::Reply& reply) {
    print("seq", reply.seq);
    if (const auto* refusal = std::get_if<zone::Refusal>(&reply.outcome)) {
        print(name_of(refusal->error), refusal->message);
    } else if (const auto* one = std::get_if<zone::Registered>(&reply.outcome)) {
        std::cout << " number=" << one->number << (one->existing ? " existing" : "");
    } else if (const auto* several = std::get_if<zone::Numbers>(&reply.outcome)) {
        for (const Number number : several->numbers) {
            std::cout << " number=" << number;
        }
    } else if (const auto* page = std::get_if<zone::Page>(&reply.outcome)) {
        for (const zone::Entry& entry : page->entries) {
            std::cout << " number=" << entry.number << " since=" << entry.since;
        }
    } else if (const auto* renewed = std::get_if<zone::Renewed>(&reply.outcome)) {
        std::cout << " revision=" << renewed->revision;
    }
}

}  // namespace

std::string_view name_of(zone::Op op) {
    return op_names.at(std::to_underlying(op));
}

std::string_view name_of(zone::Error error) {
    return error_names.at(std::to_underlying(error));
}

void note(World& world, std::string_view what) {
    world.count(what);
    if (world.is_traced) {
        new_line(world) << "-- " << what << '\n';
    }
}

void trace(const World& world, std::string_view sender, const zone::Request& request,
           const zone::Reply& reply) {
    if (world.is_traced) {
        new_line(world) << request.zone << ' ' << sender;
        print(request);
        std::cout << " ->";
        print(reply);
        std::cout << '\n';
    }
}

}  // namespace numberhub::simulation
