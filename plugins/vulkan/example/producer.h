// An application's own use of Vulkan: a compute shader that fills a hardware buffer. It shares
// nothing with the plugin, and uses only nnsl's public headers.
#ifndef NNSL_PLUGINS_VULKAN_EXAMPLE_PRODUCER_H_
#define NNSL_PLUGINS_VULKAN_EXAMPLE_PRODUCER_H_

#include <vulkan/vulkan_core.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <thread>
#include <vector>

#include "nnsl/client.h"

namespace example {

class Producer {
 public:
  // The buffer's size is a whole number of pages. Gives null if no Vulkan device can import it.
  static std::unique_ptr<Producer> Create(const NnApiSupportLibrary& library,
                                          AHardwareBuffer* buffer);
  Producer(const Producer&) = delete;
  Producer& operator=(const Producer&) = delete;
  ~Producer();

  // Starts to write `pattern` to every word of the buffer, and returns a fence for the caller to
  // close. The work begins once `gate` has returned, and fails if that gives false.
  int Fill(uint32_t pattern, std::function<bool()> gate = [] { return true; });

 private:
  explicit Producer(const NnApiSupportLibrary& library) : library_(library) {}

  bool OpenDevice();
  bool Import(AHardwareBuffer* buffer);
  bool CreatePipeline();
  bool CreateCommands();
  bool Dispatch(uint32_t pattern);

  // Creates an object of the device, to be destroyed with the producer.
  template <typename Handle, typename Info, typename Make, typename Destroy>
  bool Own(Make make, Destroy destroy, const Info& info, Handle& handle);

  const NnApiSupportLibrary& library_;
  std::vector<std::function<void()>> cleanups_;
  std::thread worker_;

  size_t bytes_ = 0;
  uint32_t queue_family_ = 0;
  VkDevice device_ = VK_NULL_HANDLE;
  VkQueue queue_ = VK_NULL_HANDLE;
  VkBuffer buffer_ = VK_NULL_HANDLE;
  VkDescriptorSetLayout set_layout_ = VK_NULL_HANDLE;
  VkPipelineLayout layout_ = VK_NULL_HANDLE;
  VkPipeline pipeline_ = VK_NULL_HANDLE;
  VkDescriptorSet set_ = VK_NULL_HANDLE;
  VkCommandBuffer commands_ = VK_NULL_HANDLE;
};

}  // namespace example

#endif  // NNSL_PLUGINS_VULKAN_EXAMPLE_PRODUCER_H_
