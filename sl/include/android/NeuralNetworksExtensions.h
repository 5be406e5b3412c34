/* Operations, operand types and hints that a vendor adds to the Neural Networks API. An extension
 * is named by a reversed domain name, and numbers each of the three from 0. */
#ifndef NNSL_ANDROID_NEURAL_NETWORKS_EXTENSIONS_H_
#define NNSL_ANDROID_NEURAL_NETWORKS_EXTENSIONS_H_

#include <android/NeuralNetworks.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* Whether the device implements the extension. */
int ANeuralNetworksDevice_getExtensionSupport(const ANeuralNetworksDevice* device,
                                              const char* extensionName,
                                              bool* isExtensionSupported);

/* The code by which this model knows one of an extension's operand or operation types. */
int ANeuralNetworksModel_getExtensionOperandType(ANeuralNetworksModel* model,
                                                 const char* extensionName,
                                                 uint16_t operandCodeWithinExtension,
                                                 int32_t* type);
int ANeuralNetworksModel_getExtensionOperationType(ANeuralNetworksModel* model,
                                                   const char* extensionName,
                                                   uint16_t operationCodeWithinExtension,
                                                   ANeuralNetworksOperationType* type);

/* Attaches bytes, such as quantization parameters, to an operand of an extension's type. */
int ANeuralNetworksModel_setOperandExtensionData(ANeuralNetworksModel* model, int32_t index,
                                                 const void* data, size_t length);

/* Passes a hint to the driver. Needs exactly one named device, and takes each hint once. */
int ANeuralNetworksCompilation_addExtensionAttribute(ANeuralNetworksCompilation* compilation,
                                                     const char* extensionName,
                                                     uint16_t attributeCodeWithinExtension,
                                                     const void* data, size_t length);
int ANeuralNetworksExecution_addExtensionAttribute(ANeuralNetworksExecution* execution,
                                                   const char* extensionName,
                                                   uint16_t attributeCodeWithinExtension,
                                                   const void* data, size_t length);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif /* NNSL_ANDROID_NEURAL_NETWORKS_EXTENSIONS_H_ */
