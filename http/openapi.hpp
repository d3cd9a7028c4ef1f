#pragma once

#include <string>

namespace numberhub::http {

/// The REST API in OpenAPI 3.0. Routes, fields, roles and errors come from the table of operations,
/// and the types of fields and replies from openapi_outline.json.
[[nodiscard]] std::string openapi_document();

}  // namespace numberhub::http
