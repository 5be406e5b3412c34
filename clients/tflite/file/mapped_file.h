// A whole file, mapped for reading.
#ifndef NNSL_CLIENTS_TFLITE_FILE_MAPPED_FILE_H_
#define NNSL_CLIENTS_TFLITE_FILE_MAPPED_FILE_H_

#include <android/NeuralNetworksTypes.h>

#include <cstddef>
#include <span>
#include <string>

namespace nnsl::tflite {

class MappedFile {
 public:
  explicit MappedFile(const std::string& path);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  std::span<const std::byte> bytes() const { return bytes_; }

  // The same bytes as NNAPI memory. Drivers that get their constants this way know the descriptor,
  // so they can share it with another process, or drop pages that they have finished with.
  const ANeuralNetworksMemory* memory() const { return memory_; }

 private:
  std::span<const std::byte> bytes_;
  ANeuralNetworksMemory* memory_ = nullptr;
};

}  // namespace nnsl::tflite

#endif  // NNSL_CLIENTS_TFLITE_FILE_MAPPED_FILE_H_
