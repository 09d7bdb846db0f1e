nearjoin_layer(index BELOW nearjoin_formats LIBRARIES metis ICU::uc ICU::i18n simdjson::simdjson)
