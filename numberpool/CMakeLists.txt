numberhub_library(numberpool PUBLIC Boost::headers PRIVATE PkgConfig::xxHash)
