#include "plugins/isolation/encoding.h"

#include <algorithm>
#include <utility>

#include "hal/graph/status.h"

namespace nnsl::isolation {
namespace {

uint32_t CountOf(const auto& list) { return static_cast<uint32_t>(list.size()); }

void EncodePerformance(NnslPerformance performance, wire::Performance& encoded) {
  encoded.set_time(performance.time);
  encoded.set_energy(performance.energy);
}

NnslPerformance DecodePerformance(const wire::Performance& encoded) {
  return {encoded.time(), encoded.energy()};
}

void EncodeOperand(const NnslOperand& operand, ParcelWriter& parcel, wire::Operand& encoded) {
  encoded.set_type(operand.type);
  encoded.set_lifetime(operand.lifetime);
  Encode(operand.shape, *encoded.mutable_shape());
  encoded.set_scale(operand.scale);
  encoded.set_zero_point(operand.zero_point);
  const auto& [axis, count, scales] = operand.per_channel;
  encoded.set_channel_axis(axis);
  encoded.mutable_channel_scales()->Assign(scales, scales + count);
  if (operand.value.data != nullptr) {
    Encode(operand.value.data, operand.value.length, parcel, *encoded.mutable_value());
  }
  if (operand.extension_data != nullptr) {
    Encode(operand.extension_data, operand.extension_data_length, parcel,
           *encoded.mutable_extension_data());
  }
}

absl::StatusOr<NnslOperand> DecodeOperand(const wire::Operand& encoded, const Mapping& parcel) {
  NNSL_ASSIGN_OR_RETURN(const Shape shape, Decode(encoded.shape()));
  NNSL_ASSIGN_OR_RETURN(const NnslBlob value, Decode(encoded.value(), parcel));
  NNSL_ASSIGN_OR_RETURN(const NnslBlob extension_data, Decode(encoded.extension_data(), parcel));
  const auto& scales = encoded.channel_scales();
  return NnslOperand{
      .type = encoded.type(),
      .lifetime = encoded.lifetime(),
      .shape = shape,
      .scale = encoded.scale(),
      .zero_point = encoded.zero_point(),
      .per_channel = {encoded.channel_axis(), CountOf(scales),
                      scales.empty() ? nullptr : scales.data()},
      .value = {.data = const_cast<void*>(value.data), .length = value.length, .fd = -1},
      .extension_data = extension_data.data,
      .extension_data_length = extension_data.length,
  };
}

}  // namespace

void Encode(const void* data, size_t length, ParcelWriter& parcel, wire::Span& encoded) {
  encoded.set_offset(parcel.Append(data, length));
  encoded.set_length(length);
}

absl::StatusOr<NnslBlob> Decode(const wire::Span& encoded, const Mapping& parcel) {
  NNSL_ASSIGN_OR_RETURN(const auto bytes, parcel.Slice(encoded.offset(), encoded.length()));
  return NnslBlob{bytes.data(), bytes.size()};
}

void Encode(const NnslShape& shape, wire::Shape& encoded) {
  encoded.set_unknown_rank(shape.rank == kUnknown);
  if (shape.rank >= kUnknown && shape.rank <= kMaxRank) {
    encoded.mutable_extents()->Assign(shape.extents, shape.extents + std::max(shape.rank, 0));
  } else {
    encoded.mutable_extents()->Resize(kMaxRank + 1, 0);
  }
}

absl::StatusOr<Shape> Decode(const wire::Shape& encoded) {
  if (encoded.unknown_rank()) return Shape::UnknownRank();
  const std::span extents(encoded.extents().data(), encoded.extents().size());
  if (extents.size() > kMaxRank) return OpFailed("a shape has an invalid rank");
  if (std::ranges::any_of(extents, [](int32_t extent) { return extent < kUnknown; })) {
    return OpFailed("a shape has a negative extent");
  }
  return Shape(extents);
}

void Encode(std::span<const NnslAttribute> attributes, Repeated<wire::Attribute>& encoded) {
  for (const NnslAttribute& attribute : attributes) {
    wire::Attribute& added = *encoded.Add();
    added.set_extension(attribute.extension);
    added.set_code(attribute.code);
    added.set_data(std::string_view(static_cast<const char*>(attribute.data), attribute.length));
  }
}

std::vector<NnslAttribute> Decode(const Repeated<wire::Attribute>& encoded) {
  std::vector<NnslAttribute> attributes;
  for (const wire::Attribute& attribute : encoded) {
    attributes.push_back({attribute.extension().c_str(), static_cast<uint16_t>(attribute.code()),
                          attribute.data().data(), attribute.data().size()});
  }
  return attributes;
}

void Encode(const NnslGraph& graph, ParcelWriter& parcel, wire::Graph& encoded) {
  for (const NnslOperand& operand : std::span(graph.operands, graph.operand_count)) {
    EncodeOperand(operand, parcel, *encoded.add_operands());
  }
  for (const NnslOperation& operation : std::span(graph.operations, graph.operation_count)) {
    wire::Operation& added = *encoded.add_operations();
    added.set_type(operation.type);
    added.set_number(operation.number);
    added.mutable_inputs()->Assign(operation.inputs, operation.inputs + operation.input_count);
    added.mutable_outputs()->Assign(operation.outputs, operation.outputs + operation.output_count);
  }
  for (const NnslExtensionPrefix& extension : std::span(graph.extensions, graph.extension_count)) {
    wire::Graph::Extension& added = *encoded.add_extensions();
    added.set_name(extension.name);
    added.set_prefix(extension.prefix);
  }
  encoded.mutable_inputs()->Assign(graph.inputs, graph.inputs + graph.input_count);
  encoded.mutable_outputs()->Assign(graph.outputs, graph.outputs + graph.output_count);
  encoded.set_relaxed(graph.relaxed);
}

absl::Status DecodedGraph::Decode(wire::Graph encoded, int parcel) {
  encoded_ = std::move(encoded);
  NNSL_ASSIGN_OR_RETURN(parcel_, Mapping::OpenParcel(parcel));
  for (const wire::Operand& operand : encoded_.operands()) {
    NNSL_ASSIGN_OR_RETURN(operands_.emplace_back(), DecodeOperand(operand, parcel_));
  }
  for (const wire::Operation& operation : encoded_.operations()) {
    operations_.push_back({operation.type(), operation.number(), CountOf(operation.inputs()),
                           CountOf(operation.outputs()), operation.inputs().data(),
                           operation.outputs().data()});
  }
  for (const wire::Graph::Extension& extension : encoded_.extensions()) {
    extensions_.push_back({extension.name().c_str(), static_cast<uint16_t>(extension.prefix())});
  }
  graph_ = {
      .size = sizeof graph_,
      .operands = operands_.data(),
      .operations = operations_.data(),
      .inputs = encoded_.inputs().data(),
      .outputs = encoded_.outputs().data(),
      .extensions = extensions_.data(),
      .operand_count = CountOf(operands_),
      .operation_count = CountOf(operations_),
      .input_count = CountOf(encoded_.inputs()),
      .output_count = CountOf(encoded_.outputs()),
      .extension_count = CountOf(extensions_),
      .relaxed = encoded_.relaxed(),
  };
  return absl::OkStatus();
}

void Encode(const NnslDeviceInfo& info, wire::Device& encoded) {
  encoded.set_name(info.name);
  encoded.set_version(info.version);
  encoded.set_hardware(absl::NullSafeStringView(info.hardware));
  encoded.set_type(info.type);
  encoded.set_only_when_named(info.only_when_named);
  encoded.set_feature_level(info.feature_level);
  EncodePerformance(info.performance, *encoded.mutable_performance());
  EncodePerformance(info.relaxed_performance, *encoded.mutable_relaxed_performance());
  for (const auto& entry : std::span(info.type_performance, info.type_performance_count)) {
    wire::Device::TypePerformance& added = *encoded.add_type_performance();
    added.set_operand_type(entry.operand_type);
    EncodePerformance(entry.performance, *added.mutable_performance());
  }
  encoded.set_launch_microseconds(info.launch_microseconds);
  encoded.set_gigabytes_per_second(info.gigabytes_per_second);
  encoded.set_model_cache_files(info.model_cache_files);
  encoded.set_data_cache_files(info.data_cache_files);
  encoded.set_preferred_alignment(info.preferred_alignment);
  encoded.set_preferred_padding(info.preferred_padding);
  for (const NnslExtension& extension : std::span(info.extensions, info.extension_count)) {
    wire::Device::Extension& added = *encoded.add_extensions();
    added.set_name(extension.name);
    for (const auto& type : std::span(extension.operand_types, extension.operand_type_count)) {
      wire::Device::ExtensionType& added_type = *added.add_operand_types();
      added_type.set_element_bytes(type.element_bytes);
      added_type.set_code(type.code);
      added_type.set_is_tensor(type.is_tensor);
    }
  }
}

DecodedDevice::DecodedDevice(wire::Device encoded) : encoded_(std::move(encoded)) {
  for (const wire::Device::TypePerformance& entry : encoded_.type_performance()) {
    type_performance_.push_back({entry.operand_type(), DecodePerformance(entry.performance())});
  }
  for (const wire::Device::Extension& extension : encoded_.extensions()) {
    std::vector<NnslExtensionType>& types = operand_types_.emplace_back();
    for (const wire::Device::ExtensionType& type : extension.operand_types()) {
      types.push_back({type.element_bytes(), static_cast<uint16_t>(type.code()), type.is_tensor()});
    }
    extensions_.push_back({extension.name().c_str(), types.data(), CountOf(types)});
  }
  info_ = {
      .size = sizeof info_,
      .name = encoded_.name().c_str(),
      .version = encoded_.version().c_str(),
      .hardware = encoded_.hardware().c_str(),
      .type = encoded_.type(),
      .only_when_named = encoded_.only_when_named(),
      .feature_level = encoded_.feature_level(),
      .performance = DecodePerformance(encoded_.performance()),
      .relaxed_performance = DecodePerformance(encoded_.relaxed_performance()),
      .type_performance = type_performance_.data(),
      .type_performance_count = CountOf(type_performance_),
      .launch_microseconds = encoded_.launch_microseconds(),
      .gigabytes_per_second = encoded_.gigabytes_per_second(),
      .model_cache_files = encoded_.model_cache_files(),
      .data_cache_files = encoded_.data_cache_files(),
      .preferred_alignment = encoded_.preferred_alignment(),
      .preferred_padding = encoded_.preferred_padding(),
      .extensions = extensions_.data(),
      .extension_count = CountOf(extensions_),
  };
}

}  // namespace nnsl::isolation
