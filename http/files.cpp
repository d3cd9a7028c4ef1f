#include "http/files.hpp"

#include <vector>

#include "http/openapi.hpp"

namespace numberhub::http {

std::span<const File> files() {
    static const std::vector<File> all = [] {
        std::vector<File> made{
#include "status_page.inc"
        };
        made.push_back({"/openapi.json", "application/json", openapi_document()});
        return made;
    }();
    return all;
}

}  // namespace numberhub::http
