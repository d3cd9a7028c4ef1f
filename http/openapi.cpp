#include "http/openapi.hpp"

#include <fmt/format.h>
#include <rapidjson/document.h>
#include <rapidjson/pointer.h>
#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

#include <algorithm>
#include <cctype>
#include <stdexcept>

#include "http/operations.hpp"

namespace numberhub::http {
namespace {

using Json = rapidjson::Value;

constexpr const char* outline_text =
#include "openapi_outline.inc"
    ;

constexpr std::array<std::string_view, 3> role_names{"read", "write", "admin"};

/// Where an operation's route stands in the document.
std::string pointer_to(const Route& route) {
    std::string pointer = "/paths/";
    for (const char letter : route.path) {
        pointer += letter == '/' ? "~1" : std::string(1, letter);
    }
    pointer += '/';
    for (const char letter : route.method) {
        pointer += static_cast<char>(std::tolower(letter));
    }
    return pointer;
}

bool is_in_path(std::string_view field, const Route& route) {
    return route.path.find(fmt::format("{{{}}}", field)) != std::string_view::npos;
}

/// Places are named by JSON pointers.
class Description {
public:
    Description() {
        outline_.Parse(outline_text);
        document_.CopyFrom(outlined("/document"), document_.GetAllocator());
    }

    void add_errors() {
        for (std::size_t index = 0; index < error_count; ++index) {
            const ErrorKind kind = kind_of(static_cast<zone::Error>(index));
            put(end_of("/components/schemas/ErrorName/enum"), kind.name);
            const auto response = fmt::format("/components/responses/Refused{}", kind.status);
            Json& text = at(response + "/description");
            put(response + "/description",
                fmt::format("{}`{}`", text.IsString() ? text.GetString() + std::string(", ") : "",
                            kind.name));
            put(response + "/content/application~1json/schema/$ref",
                "#/components/schemas/Refusal");
        }
    }

    void add_route(const Operation& operation, const Route& route) {
        const std::string place = pointer_to(route);
        const auto notes = fmt::format("/operations/{}", operation.name);
        const auto last_segment = route.path.substr(route.path.rfind('/') + 1);
        std::string id{operation.name};
        // A second route either ends in another field, or leaves out the one that narrows the
        // first.
        if (&route != operation.routes.data()) {
            id += last_segment.starts_with('{')
                      ? fmt::format("_by_{}", last_segment.substr(1, last_segment.size() - 2))
                      : "_all";
        }
        put(place + "/operationId", id);
        copy(place + "/summary", notes + "/summary");
        put(place + "/description",
            fmt::format("On a server with tokens, it needs the role `{}`.",
                        role_names.at(static_cast<std::size_t>(operation.role))));
        add_fields(place, notes, operation, route);
        add_reply(place, notes);
    }

    /// Any route can be refused, those of the outline too.
    void add_refusals() {
        for (auto& path : at("/paths").GetObject()) {
            for (auto& method : path.value.GetObject()) {
                add_refusals({method.name.GetString(), path.name.GetString()});
            }
        }
    }

    [[nodiscard]] std::string text() const {
        rapidjson::StringBuffer out;
        rapidjson::Writer writer(out);
        document_.Accept(writer);
        return std::string(out.GetString()) + '\n';
    }

private:
    void add_refusals(const Route& route) {
        for (std::size_t index = 0; index < error_count; ++index) {
            const unsigned status = kind_of(static_cast<zone::Error>(index)).status;
            put(fmt::format("{}/responses/{}/$ref", pointer_to(route), status),
                fmt::format("#/components/responses/Refused{}", status));
        }
    }

    void add_fields(const std::string& place, const std::string& notes, const Operation& operation,
                    const Route& route) {
        const std::string body = place + "/requestBody/content/application~1json/schema";
        if (operation.takes_settings) {
            copy(body, notes + "/settings");
        }
        // The first two, `id` and `op`, are for WebSockets.
        for (auto index = static_cast<std::size_t>(Field::zone); index < field_names.size();
             ++index) {
            const std::string_view name = field_names.at(index);
            const auto has_it = [&](const Route& any) { return is_in_path(name, any); };
            const bool is_for_another_route =
                !has_it(route) && std::ranges::any_of(operation.routes, has_it);
            if ((operation.fields & bit_of(static_cast<Field>(index))) == 0 ||
                is_for_another_route) {
                continue;
            }
            if (has_it(route) || route.method != "POST") {
                add_parameter(place, name, has_it(route));
            } else {
                put(body + "/type", "object");
                copy(fmt::format("{}/properties/{}", body, name), fmt::format("/fields/{}", name));
            }
        }
        // Such as the fields that it requires, or a narrower type for one.
        if (const Json* more = rapidjson::Pointer((notes + "/body").c_str()).Get(outline_)) {
            for (const auto& member : more->GetObject()) {
                at(body + "/" + member.name.GetString())
                    .CopyFrom(member.value, document_.GetAllocator());
            }
        }
    }

    void add_parameter(const std::string& place, std::string_view name, bool is_path) {
        const std::string parameter = end_of(place + "/parameters");
        put(parameter + "/name", name);
        put(parameter + "/in", is_path ? "path" : "query");
        at(parameter + "/required").SetBool(is_path);
        copy(parameter + "/schema", fmt::format("/fields/{}", name));
    }

    void add_reply(const std::string& place, const std::string& notes) {
        // As an object, or the next line would take "200" for a place in a list.
        at(place + "/responses").SetObject();
        put(place + "/responses/200/description", "Done.");
        const std::string schema = place + "/responses/200/content/application~1json/schema";
        const Json& reply = outlined(notes + "/reply");
        copy(schema, reply.IsString() ? reply.GetString() : notes + "/reply");
        put(schema + "/type", "object");
        put(schema + "/properties/ok/$ref", "#/components/schemas/Ok");
        put(schema + "/properties/seq/$ref", "#/components/schemas/Seq");
        put(end_of(schema + "/required"), "ok");
    }

    [[nodiscard]] const Json& outlined(const std::string& pointer) const {
        const Json* const found = rapidjson::Pointer(pointer.c_str()).Get(outline_);
        if (found == nullptr) {
            throw std::logic_error("openapi_outline.json lacks " + pointer);
        }
        return *found;
    }

    Json& at(const std::string& pointer) {
        return rapidjson::Pointer(pointer.c_str()).Create(document_);
    }

    /// The place after the last member of a list, which need not exist yet.
    std::string end_of(const std::string& list) {
        const Json& members = at(list);
        return fmt::format("{}/{}", list, members.IsArray() ? members.Size() : 0);
    }

    void put(const std::string& pointer, std::string_view text) {
        at(pointer).SetString(text.data(), static_cast<rapidjson::SizeType>(text.size()),
                              document_.GetAllocator());
    }

    void copy(const std::string& pointer, const std::string& from_outline) {
        at(pointer).CopyFrom(outlined(from_outline), document_.GetAllocator());
    }

    rapidjson::Document outline_;
    rapidjson::Document document_;
};

}  // namespace

std::string openapi_document() {
    Description description;
    description.add_errors();
    for (const Operation& operation : operations()) {
        for (const Route& route : operation.routes) {
            if (!route.path.empty()) {
                description.add_route(operation, route);
            }
        }
    }
    description.add_refusals();
    return description.text();
}

}  // namespace numberhub::http
