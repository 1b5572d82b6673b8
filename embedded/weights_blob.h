/* A model's constants as a blob that can replace its own at run time. */
#ifndef TEGULA_EMBEDDED_WEIGHTS_BLOB_H
#define TEGULA_EMBEDDED_WEIGHTS_BLOB_H

#include <stddef.h>
#include <stdint.h>

/* The words of its header. */
enum {
  TG_BLOB_CRC, /* Of all that follows it. */
  TG_BLOB_BYTES,
  TG_BLOB_LAYOUT_LOW, /* A hash of the code that it was made for. */
  TG_BLOB_LAYOUT_HIGH,
  TG_BLOB_HEADER_WORDS
};

/* The CRC-32 of zlib. It finds damage, and is no signature. */
static inline uint32_t tg_crc32(const uint8_t* bytes, size_t count) {
  uint32_t crc = 0xFFFFFFFFU;
  for (size_t i = 0; i < count; ++i) {
    crc ^= bytes[i];
    for (int bit = 0; bit < 8; ++bit) crc = crc >> 1 ^ ((0 - (crc & 1)) & 0xEDB88320U);
  }
  return ~crc;
}

static inline int tg_blob_fits(const void* blob, size_t bytes, uint32_t wanted_bytes,
                               uint64_t layout) {
  const uint32_t* header = (const uint32_t*)blob;
  return blob != 0 && (uintptr_t)blob % 8 == 0 && bytes == wanted_bytes &&
         header[TG_BLOB_BYTES] == wanted_bytes && header[TG_BLOB_LAYOUT_LOW] == (uint32_t)layout &&
         header[TG_BLOB_LAYOUT_HIGH] == (uint32_t)(layout >> 32) &&
         header[TG_BLOB_CRC] == tg_crc32((const uint8_t*)blob + 4, bytes - 4);
}

#endif
