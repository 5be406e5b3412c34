// Every operator that the importer knows. The operator list in docs/tflite.md is made from this.
//
// To add one, write its lowering in the file of its family and add a row at that file's end.
#ifndef NNSL_CLIENTS_TFLITE_LOWERINGS_TABLE_H_
#define NNSL_CLIENTS_TFLITE_LOWERINGS_TABLE_H_

#include <span>
#include <string_view>

#include "clients/tflite/operator.h"

namespace nnsl::tflite {

struct Lowering {
  std::string_view name;  // As in the schema, or a custom operator's own.
  void (*lower)(const Operator& op);
  std::string_view limits;  // What a user should know, beyond what holds for all operators.
};

struct Family {
  std::string_view title;
  std::span<const Lowering> lowerings;
};

Family ActivationFamily();
Family ArithmeticFamily();
Family ControlFlowFamily();
Family ConversionFamily();
Family ConvolutionFamily();
Family DetectionFamily();
Family ImageFamily();
Family IndexingFamily();
Family LogicFamily();
Family MatmulFamily();
Family RandomFamily();
Family RearrangementFamily();
Family RecurrentFamily();
Family ReductionFamily();
Family SelectionFamily();
Family ShapeFamily();
Family SignalFamily();

std::span<const Family> Families();

// Null if there is none.
const Lowering* FindLowering(std::string_view name);

}  // namespace nnsl::tflite

#endif  // NNSL_CLIENTS_TFLITE_LOWERINGS_TABLE_H_
