find_package(Boost 1.81 REQUIRED COMPONENTS url)

numberhub_library(http PUBLIC numberhub::zone PRIVATE numberhub::actors Boost::headers Boost::url
                  PkgConfig::RapidJSON spdlog::spdlog)
