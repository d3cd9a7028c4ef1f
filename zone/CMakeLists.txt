numberhub_library(zone PUBLIC numberhub::numberpool numberhub::actors numberhub::storage PRIVATE spdlog::spdlog PkgConfig::xxHash)
