// An application's own compute shader, which fills a buffer that it shares with nnsl.
#ifndef NNSL_PLUGINS_VULKAN_EXAMPLE_PRODUCER_H_
#define NNSL_PLUGINS_VULKAN_EXAMPLE_PRODUCER_H_

#include <vulkan/vulkan_core.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <thread>

#include "nnsl/client.h"
#include "plugins/vulkan/example/gpu.h"

namespace example {

class Producer {
 public:
  // Both give null if Vulkan cannot do it.
  // Fills a hardware buffer of whole pages: in place if the device imports them, or else by a copy.
  static std::unique_ptr<Producer> Create(const NnApiSupportLibrary& library,
                                          AHardwareBuffer* buffer, bool may_import = true);
  // Fills memory on the device, which exported() describes.
  static std::unique_ptr<Producer> CreateExporting(const NnApiSupportLibrary& library, size_t bytes,
                                                   bool dedicated = true);
  Producer(const Producer&) = delete;
  Producer& operator=(const Producer&) = delete;
  ~Producer();

  // Starts to write `pattern` to every word of the buffer, and returns a fence for the caller to
  // close. The work begins once `gate` has returned, and fails if that gives false.
  int Fill(uint32_t pattern, std::function<bool()> gate = [] { return true; });
  // Returns once the last fill is over and its end of the fence is closed.
  void Join();

  bool copies() const { return staged_ != nullptr; }
  const NnslOpaqueMemory& exported() const { return exported_; }

 private:
  Producer(const NnApiSupportLibrary& library, size_t bytes) : library_(library), bytes_(bytes) {}

  bool Map(AHardwareBuffer* buffer);
  bool Prepare();
  bool CreatePipeline();
  bool CreateCommands();
  bool Dispatch(uint32_t pattern);
  void HandOver();

  const NnApiSupportLibrary& library_;
  size_t bytes_;
  std::shared_ptr<void> pages_;  // The hardware buffer's, if there is one.
  Gpu gpu_;
  void* staged_ = nullptr;  // What the shader writes instead of pages that it cannot reach.
  NnslOpaqueMemory exported_ = {};
  std::thread worker_;

  VkBuffer buffer_ = VK_NULL_HANDLE;
  VkDescriptorSetLayout set_layout_ = VK_NULL_HANDLE;
  VkPipelineLayout layout_ = VK_NULL_HANDLE;
  VkPipeline pipeline_ = VK_NULL_HANDLE;
  VkDescriptorSet set_ = VK_NULL_HANDLE;
  VkCommandBuffer commands_ = VK_NULL_HANDLE;
};

}  // namespace example

#endif  // NNSL_PLUGINS_VULKAN_EXAMPLE_PRODUCER_H_
