/* nnsl's own extension: what ordinary models need and NNAPI lacks.
 *
 * A client names it like any vendor's, through ANeuralNetworksModel_getExtensionOperationType and
 * ANeuralNetworksModel_getExtensionOperandType. In a graph it always has the same prefix, and the
 * host validates its operations and infers their shapes as it does NNAPI's.
 */
#ifndef NNSL_EXTENSION_H_
#define NNSL_EXTENSION_H_

#define NNSL_EXTENSION_NAME "org.nnsl.operations"
#define NNSL_EXTENSION_PREFIX 1

typedef enum NnslExtensionOperandCode {
  NNSL_TENSOR_INT64 = 0,
} NnslExtensionOperandCode;

#endif /* NNSL_EXTENSION_H_ */
