include(CMakeFindDependencyMacro)
find_dependency(Threads)
find_dependency(Boost 1.81 CONFIG)
find_dependency(OpenSSL 3)
find_dependency(PkgConfig)
pkg_check_modules(xxHash REQUIRED QUIET IMPORTED_TARGET libxxhash)

include(${CMAKE_CURRENT_LIST_DIR}/numberhub-targets.cmake)
