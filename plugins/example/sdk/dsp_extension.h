/* The extension that the example-dsp device offers. A vendor ships a header like this one to
 * application authors, who pass its name and codes to ANeuralNetworksModel_getExtension*Type. */
#ifndef NNSL_PLUGINS_EXAMPLE_SDK_DSP_EXTENSION_H_
#define NNSL_PLUGINS_EXAMPLE_SDK_DSP_EXTENSION_H_

#define DSP_EXTENSION_NAME "com.example.dsp"

typedef enum DspOperandCode {
  /* Each element is two float32 values: the real part, then the imaginary part. */
  DSP_TENSOR_COMPLEX64 = 0,
} DspOperandCode;

typedef enum DspOperationCode {
  /* The discrete Fourier transform of real signals, along the last axis:
   *   spectrum[k] = sum over j of signal[j] * exp(-2 pi i j k / n)
   * Input 0:  TENSOR_FLOAT32 of shape [..., n], with n at least 1.
   * Output 0: DSP_TENSOR_COMPLEX64 of shape [..., n / 2 + 1]. */
  DSP_SPECTRUM = 0,
} DspOperationCode;

typedef enum DspAttributeCode {
  /* A uint32_t above 0: the most threads to use. An execution's overrides its compilation's. */
  DSP_ATTRIBUTE_MAX_THREADS = 0,
} DspAttributeCode;

#endif /* NNSL_PLUGINS_EXAMPLE_SDK_DSP_EXTENSION_H_ */
