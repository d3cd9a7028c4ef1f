#include "http/routes.hpp"

#include <algorithm>
#include <array>
#include <boost/container/static_vector.hpp>
#include <boost/url/authority_view.hpp>
#include <boost/url/grammar/ci_string.hpp>
#include <boost/url/parse.hpp>
#include <boost/url/url_view.hpp>
#include <utility>

#include "http/files.hpp"

namespace numberhub::http {
namespace {

namespace urls = boost::urls;

constexpr std::array<std::pair<std::string_view, Page>, 8> pages{{
    {"/v1/ws", Page::websocket},
    {"/healthz", Page::health},
    {"/readyz", Page::readiness},
    {"/metrics", Page::metrics},
    {"/v1/actors", Page::actors},
    {"/v1/dead-letters", Page::dead_letters},
    {"/v1/cluster", Page::cluster},
    {"/v1/backup", Page::backup},
}};

/// More than any route has.
constexpr std::size_t max_segments = 8;
using Segments = boost::container::static_vector<std::string_view, max_segments>;

/// A route of an operation or of a page, split at its slashes.
struct Pattern {
    struct Part {
        std::string_view literal;
        std::optional<Field> field;
    };

    Pattern(const Route& route, const Operation* its_operation, std::optional<Page> its_page)
        : method(route.method), operation(its_operation), page(its_page) {
        for (std::string_view rest = route.path; rest.size() > 1;) {
            const std::string_view part = rest.substr(1, rest.find('/', 1) - 1);
            rest.remove_prefix(part.size() + 1);
            parts.push_back({part, part.starts_with('{')
                                       ? find_field(part.substr(1, part.size() - 2))
                                       : std::nullopt});
        }
    }

    [[nodiscard]] bool matches(const Segments& segments) const {
        return std::ranges::equal(parts, segments, [](const Part& part, std::string_view segment) {
            return part.field || part.literal == segment;
        });
    }

    std::string_view method;
    std::vector<Part> parts;
    const Operation* operation;
    std::optional<Page> page;
    const File* file = nullptr;
};

std::vector<Pattern> make_patterns() {
    std::vector<Pattern> patterns;
    for (const Operation& operation : operations()) {
        for (const Route& route : operation.routes) {
            if (!route.path.empty()) {
                patterns.emplace_back(route, &operation, std::nullopt);
            }
        }
    }
    for (const auto& [path, page] : pages) {
        patterns.emplace_back(Route{"GET", path}, nullptr, page);
    }
    for (const File& file : files()) {
        patterns.emplace_back(Route{"GET", file.path}, nullptr, Page::file).file = &file;
    }
    return patterns;
}

Segments segments_of(const urls::url_view& url, Exchange& exchange) {
    Segments segments;
    for (const urls::pct_string_view segment : url.encoded_segments()) {
        if (segments.size() == max_segments) {
            break;
        }
        segments.push_back(segment.decoded_size() == segment.size()
                               ? std::string_view(segment.data(), segment.size())
                               : exchange.keep_text(segment.decode()));
    }
    return segments;
}

void add_fields(RequestBuilder& builder, const urls::url_view& url, const Pattern& pattern,
                const Segments& segments, Exchange& exchange) {
    if (url.has_query()) {
        for (const urls::param& param : url.params()) {
            if (const auto field = find_field(param.key)) {
                builder.set(*field, {Value::Type::untyped, exchange.keep_text(param.value)});
            } else if (!param.key.empty() || param.has_value) {
                builder.refuse_unknown(param.key);
            }
        }
    }
    for (std::size_t index = 0; index < segments.size(); ++index) {
        if (const auto field = pattern.parts[index].field) {
            builder.set_from_path(*field, segments[index]);
        }
    }
}

void add_file(const File& file, Exchange& exchange) {
    exchange.add();
    exchange.answer_last(zone::Done{});
    exchange.weight += Exchange::full_weight;
    Envelope& envelope = exchange.envelopes.back();
    envelope.is_counted = false;
    envelope.framing = {
        .content_type = file.content_type, .page = file.text, .headers = file_headers};
}

/// `methods` are those that the path does take.
void refuse_route(const RequestHead& head, const std::string& methods, Exchange& exchange) {
    if (methods.empty()) {
        exchange.add_refusal(zone::Error::not_found, "nothing is served at " + quoted(head.target));
        return;
    }
    std::string headers = "Allow: " + methods + "\r\n";
    if (head.method == "OPTIONS") {
        exchange.add();
        exchange.answer_last(zone::Done{});
        exchange.envelopes.back().is_counted = false;
        headers += "Access-Control-Allow-Methods: " + methods +
                   "\r\nAccess-Control-Allow-Headers: Authorization, Content-Type\r\n";
    } else {
        exchange.add_refusal(zone::Error::bad_request,
                             "this path takes " + methods + ", not " + quoted(head.method));
        exchange.envelopes.back().framing.status = 405;
    }
    exchange.envelopes.back().framing.headers = exchange.keep_text(headers);
}

}  // namespace

std::optional<Page> route(const RequestHead& head, std::string_view body, Decoder& decoder,
                          Exchange& exchange) {
    static const std::vector<Pattern> patterns = make_patterns();

    const std::string_view target = exchange.keep_text(head.target);
    const auto url = urls::parse_origin_form(target);
    if (!url) {
        exchange.add_refusal(
            zone::Error::bad_request,
            "the path and query must be percent-encoded, and " + quoted(head.target) + " is not");
        return std::nullopt;
    }
    const Segments segments = segments_of(*url, exchange);
    const std::string_view method = head.method == "HEAD" ? std::string_view("GET") : head.method;
    std::string other_methods;
    for (const Pattern& pattern : patterns) {
        if (!pattern.matches(segments)) {
            continue;
        }
        if (pattern.method != method) {
            other_methods.append(other_methods.empty() ? "" : ", ")
                .append(pattern.method == "GET" ? "GET, HEAD" : pattern.method);
            continue;
        }
        if (pattern.operation != nullptr) {
            RequestBuilder& builder = decoder.read_body(body, *pattern.operation, exchange);
            add_fields(builder, *url, pattern, segments, exchange);
            builder.finish();
            exchange.envelopes.back().framing.target = target;
        } else if (pattern.file != nullptr) {
            add_file(*pattern.file, exchange);
        }
        return pattern.page;
    }
    refuse_route(head, other_methods, exchange);
    return std::nullopt;
}

bool is_loopback(std::string_view host) {
    const auto authority = urls::parse_authority(host);
    if (!authority || authority->has_userinfo()) {
        return false;
    }
    switch (authority->host_type()) {
        case urls::host_type::ipv4:
            return authority->host_ipv4_address().is_loopback();
        case urls::host_type::ipv6:
            return authority->host_ipv6_address().is_loopback();
        default:
            return urls::grammar::ci_is_equal(authority->host(), std::string_view("localhost"));
    }
}

bool is_origin_allowed(const RequestHead& head, bool is_tls,
                       const std::vector<std::string>& allowed) {
    const auto is_same = [&](const std::string& origin) {
        return urls::grammar::ci_is_equal(origin, head.origin);
    };
    return (!head.host.empty() && is_same((is_tls ? "https://" : "http://") + head.host)) ||
           std::ranges::any_of(allowed, is_same);
}

}  // namespace numberhub::http
