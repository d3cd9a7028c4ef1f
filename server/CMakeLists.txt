numberhub_library(server
  PUBLIC numberhub::http
  PRIVATE Boost::url OpenSSL::SSL tomlplusplus::tomlplusplus PkgConfig::Prometheus
          PkgConfig::RapidJSON spdlog::spdlog)

add_subdirectory(remote)

add_executable(numberhub main.cpp)
target_link_libraries(numberhub PRIVATE numberhub::server numberhub::remote CLI11::CLI11)
# Optimising CLI11 takes long, and gains nothing.
target_compile_options(numberhub PRIVATE $<$<CONFIG:Release>:-O1>)
set_source_files_properties(main.cpp serve.cpp server.cpp PROPERTIES
  COMPILE_DEFINITIONS NUMBERHUB_VERSION="${PROJECT_VERSION}")
