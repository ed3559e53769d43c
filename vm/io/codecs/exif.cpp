#include <libexif/exif-data.h>

#include <memory>

#include "vm/io/codecs/decoders.h"

namespace cnum::io {

int orientation_in_exif(std::string_view exif) {
  constexpr std::string_view kPrefix("Exif\0\0", 6);
  const std::string block = std::string(exif.starts_with(kPrefix) ? "" : kPrefix).append(exif);
  const std::unique_ptr<ExifData, decltype(&exif_data_unref)> data(
      exif_data_new_from_data(reinterpret_cast<const unsigned char*>(block.data()), block.size()), exif_data_unref);
  if (!data) throw std::bad_alloc();
  const ExifEntry* entry = exif_content_get_entry(data->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
  if (entry == nullptr || entry->data == nullptr) return 1;
  const ExifByteOrder order = exif_data_get_byte_order(data.get());
  if (entry->format == EXIF_FORMAT_LONG) return exif_get_slong(entry->data, order);
  return entry->format == EXIF_FORMAT_SHORT ? exif_get_short(entry->data, order) : 1;
}

}  // namespace cnum::io
