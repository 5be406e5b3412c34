/* Codes that vendors used before there were extensions. A model may hold them, but no device takes
 * the operation: the HAL has only extensions. */
#ifndef NNSL_ANDROID_NEURAL_NETWORKS_OEM_H_
#define NNSL_ANDROID_NEURAL_NETWORKS_OEM_H_

enum {
  ANEURALNETWORKS_OEM_SCALAR = 10000,
  ANEURALNETWORKS_TENSOR_OEM_BYTE = 10001,
};

enum {
  ANEURALNETWORKS_OEM_OPERATION = 10000,
};

#endif /* NNSL_ANDROID_NEURAL_NETWORKS_OEM_H_ */
