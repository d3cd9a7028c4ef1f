file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
add_library(numberhub_client STATIC ${sources})
add_library(numberhub::client ALIAS numberhub_client)
target_include_directories(numberhub_client
                           PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_compile_features(numberhub_client PUBLIC cxx_std_20)
target_link_libraries(numberhub_client PRIVATE numberhub::actors Boost::headers
                      OpenSSL::SSL $<BUILD_INTERFACE:PkgConfig::RapidJSON> PkgConfig::xxHash)
