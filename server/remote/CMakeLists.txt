numberhub_library(remote PUBLIC numberhub::client PRIVATE numberhub::server CLI11::CLI11 fmt::fmt)
# These wait for the network, and optimising CLI11 takes long.
target_compile_options(numberhub_remote PRIVATE $<$<CONFIG:Release>:-O1>)
