numberhub_library(server PUBLIC numberhub::http PRIVATE tomlplusplus::tomlplusplus CLI11::CLI11 PkgConfig::Prometheus PkgConfig::RapidJSON spdlog::spdlog)
