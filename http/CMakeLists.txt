numberhub_library(http PUBLIC numberhub::zone PRIVATE numberhub::actors Boost::headers Boost::url
                  PkgConfig::RapidJSON spdlog::spdlog)
