#include "server/quoting.hpp"

#include <fmt/format.h>
#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

namespace numberhub::server {

std::string printable(std::string_view text) {
    std::string quoted = fmt::format("{:?}", text);
    return quoted.size() == text.size() + 2 ? std::string(text) : std::move(quoted);
}

std::string json_string(std::string_view text) {
    // RapidJSON reads past the end of a character that is cut short.
    const std::string padded = std::string(text).append(3, '\0');
    rapidjson::StringBuffer json;
    rapidjson::Writer<rapidjson::StringBuffer, rapidjson::UTF8<>, rapidjson::ASCII<>> writer(json);
    if (!writer.String(padded.data(), static_cast<rapidjson::SizeType>(text.size()))) {
        return json_string(printable(text));
    }
    return {json.GetString(), json.GetSize()};
}

}  // namespace numberhub::server
