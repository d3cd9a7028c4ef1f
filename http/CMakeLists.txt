numberhub_library(http PUBLIC numberhub::zone PRIVATE numberhub::actors Boost::headers Boost::url
                  OpenSSL::SSL PkgConfig::RapidJSON spdlog::spdlog)
