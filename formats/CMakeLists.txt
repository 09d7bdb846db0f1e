find_package(ZLIB REQUIRED)

nearjoin_layer(formats BELOW nearjoin_base LIBRARIES csv ICU::uc simdjson::simdjson ZLIB::ZLIB)
