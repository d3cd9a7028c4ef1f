find_package(Threads REQUIRED)
find_package(Boost 1.81 CONFIG REQUIRED)
find_package(OpenSSL 3 REQUIRED)

find_package(PkgConfig REQUIRED)
pkg_check_modules(RapidJSON REQUIRED IMPORTED_TARGET RapidJSON)
# RapidJSON 1.1 has a member template that cannot compile, and that nothing uses.
target_compile_options(PkgConfig::RapidJSON INTERFACE
  $<$<CXX_COMPILER_ID:GNU>:-Wno-template-body>
  "$<$<CXX_COMPILER_ID:Clang>:-fdelayed-template-parsing;-Wno-delayed-template-parsing-in-cxx20>")
if(NUMBERHUB_SANITIZE AND CMAKE_CXX_COMPILER_ID MATCHES "Clang")
  # RapidJSON 1.1 adds to a null pointer to see whether its empty stack has room.
  target_compile_options(PkgConfig::RapidJSON INTERFACE -fno-sanitize=pointer-overflow)
endif()
pkg_check_modules(xxHash REQUIRED IMPORTED_TARGET libxxhash)

if(NOT NUMBERHUB_SERVER)
  return()
endif()

find_package(Boost 1.81 CONFIG REQUIRED COMPONENTS url)
find_package(SQLite3 REQUIRED)
find_package(spdlog REQUIRED)
find_package(fmt REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(CLI11 REQUIRED)
pkg_check_modules(libpq REQUIRED IMPORTED_TARGET libpq)
# prometheus-cpp's CMake package would also demand civetweb, zlib and curl.
pkg_check_modules(Prometheus REQUIRED IMPORTED_TARGET prometheus-cpp-core)
