numberhub_library(actors PUBLIC Threads::Threads PRIVATE Boost::headers PkgConfig::xxHash)
