numberhub_library(http PUBLIC numberhub::zone PRIVATE Boost::headers PkgConfig::RapidJSON spdlog::spdlog)
