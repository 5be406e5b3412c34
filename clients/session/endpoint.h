// One input or output of a session: its description, and where its data is.
#ifndef NNSL_CLIENTS_SESSION_ENDPOINT_H_
#define NNSL_CLIENTS_SESSION_ENDPOINT_H_

#include <cstdint>
#include <string>
#include <vector>

#include "clients/session/buffer.h"
#include "clients/tflite/importer.h"
#include "nnsl/session.h"

namespace nnsl::session {

class Endpoint {
 public:
  // `label` is how messages name it, such as "input 0". The tensor and alias must outlive it.
  Endpoint(std::string label, const tflite::schema::Tensor& tensor, const char* alias);
  // Moving keeps the pointers in info() valid.
  Endpoint(Endpoint&&) = default;
  Endpoint& operator=(Endpoint&&) = default;

  const std::string& label() const { return label_; }
  const NnslTensorInfo& info() const { return info_; }
  const tflite::Port& port() const { return port_; }

  // The shape is in the order of the layout.
  void SetShape(const tflite::Shape& shape);
  void SetLayout(int32_t layout);
  // Goes back to the file's shape, and has no data until the next Allocate unless it is bound.
  void ForgetShape();
  // Until then, each run sets the shape, and its own buffer only ever grows.
  void LetShapeVary() { info_.shape_varies = true; }

  // Null undoes a binding.
  void Bind(void* data, size_t length);
  // Refuses a buffer of that length if the tensor does not fit in it.
  void RequireRoom(size_t length) const;

  // Gives an endpoint that is not bound its own buffer, which stays while its length does.
  void Allocate();
  // As Allocate, and then where the data is.
  NnslSessionBuffer Locate();

 private:
  void UpdateInfo();
  void UpdateData();

  std::string label_;
  const tflite::schema::Tensor* tensor_;
  size_t element_size_ = 0;
  tflite::Port port_;
  std::vector<int32_t> shape_;
  std::vector<int32_t> dynamic_shape_;
  NnslSessionBuffer bound_{};
  Buffer own_;
  NnslTensorInfo info_{};
};

// NNAPI leaves the results undefined if an output overlaps another buffer.
void RequireNoOverlap(const std::vector<Endpoint>& inputs, const std::vector<Endpoint>& outputs);

}  // namespace nnsl::session

#endif  // NNSL_CLIENTS_SESSION_ENDPOINT_H_
