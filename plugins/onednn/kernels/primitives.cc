// Kernels that are one of oneDNN's primitives. They serve where the shapes are too varied or the
// weights too fleeting for a packed kernel: large products of two activations, and convolutions
// that are grouped, transposed, or have a filter that arrives at run time.
#include <algorithm>
#include <atomic>
#include <exception>
#include <functional>
#include <future>
#include <mutex>
#include <oneapi/dnnl/dnnl.hpp>
#include <oneapi/dnnl/dnnl_threadpool.hpp>
#include <system_error>
#include <unordered_map>
#include <utility>

#include "hal/host/background_thread.h"
#include "hal/host/fork.h"
#include "hal/sdk/driver.h"
#include "plugins/onednn/kernels/kernels.h"
#include "plugins/onednn/kernels/matmul.h"
#include "plugins/onednn/kernels/window.h"
#include "plugins/onednn/machine.h"

namespace nnsl::cpu {
namespace {

using Dims = dnnl::memory::dims;
using Description = dnnl::memory::desc;
using Tag = dnnl::memory::format_tag;
constexpr auto kFloat = dnnl::memory::data_type::f32;

// oneDNN's view of the host's pool, or of the calling thread alone. There is one, for ever, since a
// thread keeps oneDNN's pointer to it if an exception ends an execution. Only the thread that makes
// or executes a primitive calls it.
class Threads final : public dnnl::threadpool_interop::threadpool_iface {
 public:
  // A primitive divides its work when it is made, and must be executed with the same count.
  static Threads& Use(int count) {
    static auto& threads = *new Threads;
    dnnl_threadpool_interop_set_max_concurrency(count);
    thread_count = count;
    is_busy = false;
    return threads;
  }

  int get_num_threads() const override { return thread_count; }
  bool get_in_parallel() const override { return is_busy; }
  uint64_t get_flags() const override { return 0; }
  void wait() override {}

  void parallel_for(int count, const std::function<void(int, int)>& task) override {
    is_busy = true;
    if (thread_count == 1) {
      for (int index = 0; index < count; ++index) task(index, count);
    } else {
      Share(count, task);
    }
    is_busy = false;
  }

 private:
  // Some of oneDNN's tasks allocate, and no exception may reach the pool.
  static void Share(int count, const std::function<void(int, int)>& task) {
    std::atomic_flag failed;
    std::exception_ptr failure;
    sdk::ParallelFor(count, [&](size_t index, uint32_t) {
      try {
        task(static_cast<int>(index), count);
      } catch (...) {
        if (!failed.test_and_set()) failure = std::current_exception();
      }
    });
    if (failure) std::rethrow_exception(failure);
  }

  static inline thread_local int thread_count = 1;
  static inline thread_local bool is_busy = false;
};

// Calls `body`, and throws oneDNN's want of memory as everything else does.
template <typename Body>
auto CallOnednn(const Body& body) try {
  return body();
} catch (const dnnl::error& error) {
  if (error.status == dnnl_out_of_memory) throw std::bad_alloc();
  throw;
}

const dnnl::engine& Engine() {
  static const dnnl::engine* const engine = [] {
    // A failed allocation leaves an entry in the cache that fails every later primitive like it.
    dnnl::set_primitive_cache_capacity(0);
    return new dnnl::engine(dnnl::engine::kind::cpu, 0);
  }();
  return *engine;
}

class Primitive : public Kernel {
 public:
  bool Run(const Task& task) const final {
    CallOnednn([&] { Compute(task); });
    return true;
  }

 protected:
  using Arguments = std::unordered_map<int, dnnl::memory>;

  Primitive(const KernelSource& source, double multiplications) {
    traits_ = {.name = "onednn " + std::string(source.node.name()),
               .access = std::vector(source.node.inputs.size(), Access::kWhole),
               .cycles = multiplications / ThisMachine().float_rate()};
    threads_ = traits_.cycles >= kCyclesWorthSharing ? ThisMachine().threads : 1;
    Threads::Use(threads_);
    // The library's own scratchpad would be shared between concurrent executions.
    attributes_.set_scratchpad_mode(dnnl::scratchpad_mode::user);
    // Otherwise ONEDNN_DEFAULT_FPMATH_MODE could lower the precision that the model asked for.
    attributes_.set_fpmath_mode(dnnl::fpmath_mode::strict);
  }

  virtual void Compute(const Task& task) const = 0;

  // A primitive, and room for its scratchpad.
  struct Step {
    dnnl::primitive primitive;
    Description scratchpad;
    size_t offset = 0;
  };

  template <typename Kind>
  Step MakeStep(const typename Kind::primitive_desc& plan) {
    return {Kind(plan), plan.scratchpad_desc(), ReserveScratch(plan.scratchpad_desc().get_size())};
  }

  static dnnl::memory View(const Description& description, const void* data) {
    return {description, Engine(), const_cast<void*>(data)};
  }

  void Execute(const dnnl::primitive& primitive, const Arguments& arguments) const {
    dnnl::stream stream = dnnl::threadpool_interop::make_stream(Engine(), &Threads::Use(threads_));
    primitive.execute(stream, arguments);
    stream.wait();
  }

  void Execute(const Step& step, const Task& task, Arguments arguments) const {
    arguments.emplace(DNNL_ARG_SCRATCHPAD, View(step.scratchpad, task.Scratch<void>(step.offset)));
    Execute(step.primitive, arguments);
  }

  dnnl::primitive_attr attributes_;

 private:
  int threads_;
};

class MatMul final : public Primitive {
 public:
  MatMul(const KernelSource& source, int64_t batches, int64_t rows, int64_t depth, int64_t columns,
         const ir::MatMul& layout)
      : Primitive(source,
                  static_cast<double>(batches * rows * columns) * static_cast<double>(depth)),
        left_({batches, rows, depth}, kFloat, layout.transpose_a ? Tag::acb : Tag::abc),
        right_({batches, depth, columns}, kFloat, layout.transpose_b ? Tag::acb : Tag::abc),
        product_({batches, rows, columns}, kFloat, Tag::abc) {
    if (source.node.has_filter()) bias_ = Description({1, 1, columns}, kFloat, Tag::abc);
    step_ = MakeStep<dnnl::matmul>({Engine(), left_, right_, bias_, product_, attributes_});
  }

 private:
  void Compute(const Task& task) const override {
    Arguments arguments = {{DNNL_ARG_SRC, View(left_, task.Input<float>(0))},
                           {DNNL_ARG_WEIGHTS, View(right_, task.Input<float>(1))},
                           {DNNL_ARG_DST, View(product_, task.Output<float>())}};
    if (!bias_.is_zero()) arguments.emplace(DNNL_ARG_BIAS, View(bias_, task.Input<float>(2)));
    Execute(step_, task, std::move(arguments));
  }

  Description left_;
  Description right_;
  Description bias_;
  Description product_;
  Step step_;
};

class Convolution final : public Primitive {
 public:
  Convolution(const KernelSource& source, const ConvolutionLayout& layout)
      : Primitive(source, static_cast<double>(source.output().shape.Product(0, 3)) *
                              static_cast<double>(source.input(1).shape.count())),
        input_(Describe(source.input().shape)),
        bias_({source.output().shape[3]}, kFloat, Tag::a),
        output_(Describe(source.output().shape)),
        packs_ahead_(source.input(1).is_constant()) {
    const Image in(source.input().shape);
    const Image out(source.output().shape);
    const ir::Window& window = layout.window;
    const int64_t filters = out.channels / layout.groups;
    const Dims extents = {layout.groups, filters, in.channels / layout.groups, window.y.size,
                          window.x.size};
    filter_ = Description(extents, kFloat,
                          Dims{filters * layout.filter_stride, layout.filter_stride, 1,
                               window.x.size * layout.tap_stride, layout.tap_stride});

    const Description any(extents, kFloat, Tag::any);
    const Dims strides = {window.y.stride, window.x.stride};
    const Dims gaps = {window.y.dilation - 1, window.x.dilation - 1};
    const Dims before = {window.y.padding, window.x.padding};
    const auto after = [&](const Image& windows, const Image& covered) {
      return Dims{Cover(window.y, {0, windows.height}).end - covered.height,
                  Cover(window.x, {0, windows.width}).end - covered.width};
    };
    constexpr auto kInference = dnnl::prop_kind::forward_inference;
    if (layout.transposed) {
      Plan<dnnl::deconvolution_forward>(
          {Engine(), kInference, dnnl::algorithm::deconvolution_direct, input_, any, bias_, output_,
           strides, gaps, before, after(in, out), attributes_});
    } else {
      Plan<dnnl::convolution_forward>({Engine(), kInference, dnnl::algorithm::convolution_direct,
                                       input_, any, bias_, output_, strides, gaps, before,
                                       after(out, in), attributes_});
    }
    ReserveWeights(source);
  }

 private:
  void Compute(const Task& task) const override {
    const dnnl::memory packed =
        View(packed_, packs_ahead_ ? task.Constant<void>(weights_) : task.Scratch<void>(weights_));
    if (!packs_ahead_) {
      Execute(pack_, task,
              {{DNNL_ARG_FROM, View(filter_, task.Input<float>(1))}, {DNNL_ARG_TO, packed}});
    }
    Execute(convolve_, task,
            {{DNNL_ARG_SRC, View(input_, task.Input<float>(0))},
             {DNNL_ARG_WEIGHTS, packed},
             {DNNL_ARG_BIAS, View(bias_, task.Input<float>(2))},
             {DNNL_ARG_DST, View(output_, task.Output<float>())}});
  }

  static Description Describe(const Shape& image) {
    return {{image[0], image[3], image[1], image[2]}, kFloat, Tag::nhwc};
  }

  template <typename Kind>
  void Plan(const typename Kind::primitive_desc& plan) {
    packed_ = plan.weights_desc();
    convolve_ = MakeStep<Kind>(plan);
    pack_ = MakeStep<dnnl::reorder>({Engine(), filter_, Engine(), packed_, attributes_});
  }

  void ReserveWeights(const KernelSource& source) {
    if (!packs_ahead_) {
      weights_ = ReserveScratch(packed_.get_size());
      return;
    }
    traits_.access[1] = Access::kPacked;
    weights_ = source.pool.Reserve(packed_.get_size(),
                                   [this, filter = source.input(1).data](std::byte* packed) {
                                     CallOnednn([&] { PackAhead(filter, packed); });
                                   });
  }

  void PackAhead(const void* filter, std::byte* packed) const {
    Execute(pack_.primitive, {{DNNL_ARG_FROM, View(filter_, filter)},
                              {DNNL_ARG_TO, View(packed_, packed)},
                              {DNNL_ARG_SCRATCHPAD, dnnl::memory(pack_.scratchpad, Engine())}});
  }

  Description input_;
  Description filter_;
  Description packed_;
  Description bias_;
  Description output_;
  bool packs_ahead_;
  size_t weights_ = 0;
  Step pack_;
  Step convolve_;
};

// oneDNN unrolls its code over a window's padding, gives its buffers room for the padding and the
// strides, and has 32-bit offsets. Every real network is far within these bounds.
bool SuitsOnednn(const KernelSource& source, const ConvolutionLayout& layout) {
  constexpr int32_t kLongestStride = 32;
  constexpr int32_t kWidestSpan = 256;
  const Image windows(layout.transposed ? source.input().shape : source.output().shape);
  const Image covered(layout.transposed ? source.output().shape : source.input().shape);
  const auto suits = [](const ir::WindowAxis& axis, int64_t places, int64_t extent) {
    return axis.stride <= kLongestStride && axis.span() <= kWidestSpan &&
           axis.padding < axis.span() && Cover(axis, {0, places}).end - extent < axis.span();
  };
  return suits(layout.window.y, windows.height, covered.height) &&
         suits(layout.window.x, windows.width, covered.width) &&
         std::max({source.input().bytes(), source.input(1).bytes(), source.output().bytes()}) <=
             INT32_MAX;
}

KernelPointer ChoosePrimitive(const KernelSource& source) {
  const ir::Node& node = source.node;
  const Shape& output = source.output().shape;
  const int64_t columns = output.back();
  if (const auto* layout = node.as<ir::MatMul>()) {
    const MatMulExtents extents(source.graph, node);
    return std::make_unique<MatMul>(source, extents.batches, extents.rows, extents.depth, columns,
                                    *layout);
  }
  if (node.is<ir::Dense>()) {
    return std::make_unique<MatMul>(source, 1, output.count() / columns, source.input(1).shape[1],
                                    columns, ir::MatMul{.transpose_b = true});
  }
  const ConvolutionLayout layout(source);
  if (!SuitsOnednn(source, layout)) return MakeDirectConvolution(source);
  return std::make_unique<Convolution>(source, layout);
}

template <typename Body>
KernelPointer OnNewThread(const Body& body) {
  std::packaged_task<KernelPointer()> task(body);
  std::future<KernelPointer> result = task.get_future();
  try {
    StartBackgroundThread("nnsl-compile", std::move(task)).join();
  } catch (const std::system_error&) {
    throw std::bad_alloc();  // There is no room for a thread.
  }
  return result.get();
}

// A fork waits for this, since oneDNN takes locks of its own while it makes a primitive.
constinit std::mutex making_mutex;

[[gnu::constructor]] void HoldForksBack() { MakeForksWaitFor<making_mutex>(); }

}  // namespace

KernelPointer MakePrimitive(const KernelSource& source) {
  const std::scoped_lock lock(making_mutex);
  const auto make = [&] { return ChoosePrimitive(source); };
  try {
    return make();
  } catch (const dnnl::error&) {
    // Once oneDNN's assembler has failed on a thread, even for want of memory, it always does.
    return CallOnednn([&] { return OnNewThread(make); });
  }
}

}  // namespace nnsl::cpu
