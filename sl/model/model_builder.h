// What a client's ANeuralNetworksModel is. Each method has the contract of its NNAPI function, and
// one that fails changes nothing, except that a failed Finish leaves the model unusable.
#ifndef NNSL_SL_MODEL_MODEL_BUILDER_H_
#define NNSL_SL_MODEL_MODEL_BUILDER_H_

#include <memory>
#include <memory_resource>
#include <span>

#include "absl/status/statusor.h"
#include "sl/model/model.h"

namespace nnsl::sl {

// Low enough that a model reaches them in half a gigabyte.
inline constexpr size_t kMaxOperands = size_t{1} << 21;
inline constexpr size_t kMaxOperations = size_t{1} << 20;
inline constexpr int kMaxNesting = 64;

class ModelBuilder {
 public:
  ModelBuilder();

  absl::Status AddOperand(const ANeuralNetworksOperandType& type);
  absl::Status SetValue(uint32_t index, const void* data, size_t length);
  absl::Status SetValue(uint32_t index, std::shared_ptr<Memory> memory, size_t offset,
                        size_t length);
  absl::Status SetValue(uint32_t index, const ModelBuilder& body);
  absl::Status SetChannelScales(uint32_t index,
                                const ANeuralNetworksSymmPerChannelQuantParams& channels);
  absl::Status SetExtensionData(uint32_t index, const void* data, size_t length);
  absl::Status AddOperation(int32_t type, std::span<const uint32_t> inputs,
                            std::span<const uint32_t> outputs);
  absl::Status IdentifyArguments(std::span<const uint32_t> inputs,
                                 std::span<const uint32_t> outputs);
  absl::Status SetRelaxed(bool relaxed);
  absl::Status Finish();

  // Becomes a finished copy of `source`, as from nnsl_expose_operands or nnsl_cut_operands.
  absl::Status Expose(const Model& source, std::span<const uint32_t> operands, bool cut);

  // BAD_STATE unless Finish has succeeded.
  absl::StatusOr<std::shared_ptr<const Model>> Finished() const;

 private:
  enum class State { kBuilding, kFinished, kInvalid };

  absl::Status CheckBuilding() const;
  absl::Status CheckOperands(std::span<const uint32_t> indices) const;
  absl::StatusOr<NnslOperand*> EditOperand(uint32_t index);
  absl::Status SetConstant(NnslOperand& operand, NnslMemory value, bool copy);
  absl::Status SetLifetimes(std::span<const uint32_t> indices, NnslLifetime lifetime);
  void ReplaceWithInputs(std::span<const uint32_t> operands);
  void NoteExtension(int32_t code);

  // Copies that live as long as the model.
  void* Keep(const void* data, size_t length);
  template <typename Element>
  const Element* Keep(std::span<const Element> elements) {
    return static_cast<const Element*>(Keep(elements.data(), elements.size_bytes()));
  }

  State state_ = State::kBuilding;
  std::shared_ptr<Model> model_ = std::make_shared<Model>();
  std::shared_ptr<std::pmr::monotonic_buffer_resource> arena_ =
      std::make_shared<std::pmr::monotonic_buffer_resource>();
};

}  // namespace nnsl::sl

#endif  // NNSL_SL_MODEL_MODEL_BUILDER_H_
