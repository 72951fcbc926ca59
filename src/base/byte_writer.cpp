#include "base/byte_writer.h"

namespace perflet {

void ByteWriter::write_bytes(Bytes bytes) {
  buffer_.append_range(bytes);
}

void ByteWriter::write_zeros(size_t count) {
  buffer_.resize(buffer_.size() + count);
}

void ByteWriter::write_text(std::string_view text, size_t size) {
  text = text.substr(0, size - 1);
  write_bytes(bytes_of(text));
  write_zeros(size - text.size());
}

}  // namespace perflet
