#include "plugins/onednn/primitives/primitives.h"

#include <algorithm>
#include <atomic>
#include <exception>
#include <future>
#include <oneapi/dnnl/dnnl.hpp>
#include <oneapi/dnnl/dnnl_threadpool.hpp>
#include <system_error>
#include <unordered_map>
#include <utility>
#include <vector>

#include "hal/host/background_thread.h"

namespace nnsl::cpu::onednn {
namespace {

using Dims = dnnl::memory::dims;
using Description = dnnl::memory::desc;
using Tag = dnnl::memory::format_tag;
constexpr auto kFloat = dnnl::memory::data_type::f32;

// oneDNN's view of some Threads. There is one, for ever, since a thread keeps oneDNN's pointer to
// it if an exception ends an execution. Only the thread that makes or executes a primitive calls
// it.
class Pool final : public dnnl::threadpool_interop::threadpool_iface {
 public:
  static Pool& Of(Threads threads) {
    static auto& pool = *new Pool;
    dnnl_threadpool_interop_set_max_concurrency(threads.count);
    current = threads;
    is_busy = false;
    return pool;
  }

  int get_num_threads() const override { return current.count; }
  bool get_in_parallel() const override { return is_busy; }
  uint64_t get_flags() const override { return 0; }
  void wait() override {}

  void parallel_for(int count, const std::function<void(int, int)>& task) override {
    is_busy = true;
    if (current.count == 1) {
      for (int index = 0; index < count; ++index) task(index, count);
    } else {
      Share(count, task);
    }
    is_busy = false;
  }

 private:
  // Some of oneDNN's tasks allocate, and so may throw.
  static void Share(int count, const std::function<void(int, int)>& task) {
    std::atomic_flag failed;
    std::exception_ptr failure;
    const auto attempt = [&](int index) {
      try {
        task(index, count);
      } catch (...) {
        if (!failed.test_and_set()) failure = std::current_exception();
      }
    };
    current.share(count, std::cref(attempt));
    if (failure) std::rethrow_exception(failure);
  }

  static inline thread_local Threads current = {.count = 1};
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

dnnl::primitive_attr Attributes() {
  dnnl::primitive_attr attributes;
  // The library's own scratchpad would be shared between concurrent executions.
  attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
  // Otherwise ONEDNN_DEFAULT_FPMATH_MODE could lower the precision that the model asked for.
  attributes.set_fpmath_mode(dnnl::fpmath_mode::strict);
  return attributes;
}

// One of oneDNN's primitives, with the layout of each of its arguments.
class Step {
 public:
  Step() = default;
  Step(const dnnl::primitive_desc_base& plan, std::initializer_list<int> roles)
      : primitive_(plan.get()), scratchpad_(plan.scratchpad_desc()) {
    for (const int role : roles)
      layouts_.emplace_back(role, plan.query_md(dnnl::query::exec_arg_md, role));
  }

  size_t scratch_bytes() const { return scratchpad_.get_size(); }

  // `data` has a pointer for each role, in the constructor's order.
  void Execute(Threads threads, std::initializer_list<const void*> data, void* scratch) const {
    CallOnednn([&] {
      std::unordered_map<int, dnnl::memory> arguments = {
          {DNNL_ARG_SCRATCHPAD, {scratchpad_, Engine(), scratch}}};
      for (const auto* pointer = data.begin(); const auto& [role, layout] : layouts_)
        arguments.try_emplace(role, layout, Engine(), const_cast<void*>(*pointer++));
      dnnl::stream stream = dnnl::threadpool_interop::make_stream(Engine(), &Pool::Of(threads));
      primitive_.execute(stream, arguments);
      stream.wait();
    });
  }

 private:
  dnnl::primitive primitive_;
  Description scratchpad_;
  std::vector<std::pair<int, Description>> layouts_;
};

class WeightedSum final : public Primitive {
 public:
  // `unpacked` is how the weights lie, if the plan may want them otherwise.
  WeightedSum(const dnnl::primitive_desc& plan, Threads threads, const Description& unpacked = {})
      : threads_(threads),
        sum_(plan, {DNNL_ARG_SRC, DNNL_ARG_WEIGHTS, DNNL_ARG_BIAS, DNNL_ARG_DST}) {
    if (unpacked.is_zero()) return;
    packed_ = plan.weights_desc(0);
    pack_ = Step(dnnl::reorder::primitive_desc(Engine(), unpacked, Engine(), packed_, Attributes()),
                 {DNNL_ARG_FROM, DNNL_ARG_TO});
  }

  size_t scratch_bytes() const override {
    return std::max(sum_.scratch_bytes(), pack_.scratch_bytes());
  }
  size_t packed_bytes() const override { return packed_.get_size(); }

  std::vector<int64_t> PackedLayout() const override {
    std::vector<int64_t> layout;
    for (const Dims& part : {packed_.get_padded_dims(), packed_.get_strides(),
                             packed_.get_inner_blks(), packed_.get_inner_idxs()}) {
      layout.insert(layout.end(), part.begin(), part.end());
    }
    return layout;
  }

  void Pack(const void* weights, void* packed, void* scratch) const override {
    pack_.Execute(threads_, {weights, packed}, scratch);
  }

  void Run(const Arguments& given) const override {
    sum_.Execute(threads_, {given.input, given.weights, given.bias, given.output}, given.scratch);
  }

 private:
  Threads threads_;
  Step sum_;
  Step pack_;
  Description packed_;
};

std::unique_ptr<Primitive> Plan(const Product& product, Threads threads) {
  const auto matrices = [&](int64_t rows, int64_t columns, bool transposed) {
    return Description({product.batches, rows, columns}, kFloat, transposed ? Tag::acb : Tag::abc);
  };
  const dnnl::matmul::primitive_desc plan(
      Engine(), matrices(product.rows, product.depth, product.transposes_input),
      matrices(product.depth, product.columns, product.transposes_weights),
      product.has_bias ? Description({1, 1, product.columns}, kFloat, Tag::abc) : Description(),
      matrices(product.rows, product.columns, false), Attributes());
  return std::make_unique<WeightedSum>(plan, threads);
}

std::unique_ptr<Primitive> Plan(const Convolution& layer, Threads threads) {
  const auto images = [](const Convolution::Image& image) {
    return Description({image[0], image[3], image[1], image[2]}, kFloat, Tag::nhwc);
  };
  const auto dims = [](const Convolution::Pair& pair) { return Dims(pair.begin(), pair.end()); };
  const int64_t filters = layer.output[3] / layer.groups;
  const Dims extents = {layer.groups, filters, layer.input[3] / layer.groups, layer.size[0],
                        layer.size[1]};
  const Description filter(extents, kFloat,
                           Dims{filters * layer.filter_stride, layer.filter_stride, 1,
                                layer.size[1] * layer.tap_stride, layer.tap_stride});
  const auto make = [&]<typename Kind>(dnnl::algorithm algorithm) {
    const typename Kind::primitive_desc plan(
        Engine(), dnnl::prop_kind::forward_inference, algorithm, images(layer.input),
        {extents, kFloat, Tag::any}, {{layer.output[3]}, kFloat, Tag::a}, images(layer.output),
        dims(layer.strides), {layer.dilations[0] - 1, layer.dilations[1] - 1},
        dims(layer.padding_before), dims(layer.padding_after), Attributes());
    return std::make_unique<WeightedSum>(plan, threads, filter);
  };
  if (layer.transposed)
    return make.operator()<dnnl::deconvolution_forward>(dnnl::algorithm::deconvolution_direct);
  return make.operator()<dnnl::convolution_forward>(dnnl::algorithm::convolution_direct);
}

template <typename Body>
std::unique_ptr<Primitive> OnNewThread(const Body& body) {
  std::packaged_task<std::unique_ptr<Primitive>()> task(body);
  auto result = task.get_future();
  try {
    StartBackgroundThread("nnsl-compile", std::move(task)).join();
  } catch (const std::system_error&) {
    throw std::bad_alloc();  // There is no room for a thread.
  }
  return result.get();
}

template <typename Work>
std::unique_ptr<Primitive> Make(const Work& work, Threads threads) {
  const auto make = [&] {
    Pool::Of(threads);
    return Plan(work, threads);
  };
  try {
    return make();
  } catch (const dnnl::error&) {
    // Once oneDNN's assembler has failed on a thread, even for want of memory, it always does.
    return CallOnednn([&] { return OnNewThread(make); });
  }
}

// Each of oneDNN's x86 instruction sets is a mask that includes those below it.
Library::Vectors AllowedVectors() {
  using enum Library::Vectors;
  const auto has = [isa = dnnl_get_effective_cpu_isa()](dnnl_cpu_isa_t wanted) {
    return (isa & wanted) == wanted;
  };
  if (has(dnnl_cpu_isa_avx512_core_vnni)) return kAvx512WithVnni;
  if (has(dnnl_cpu_isa_avx512_core)) return kAvx512;
  return has(dnnl_cpu_isa_avx2) ? kAvx2 : kSse;
}

constexpr Library kLibrary = {AllowedVectors, Make<Product>, Make<Convolution>};

}  // namespace
}  // namespace nnsl::cpu::onednn

const nnsl::cpu::onednn::Library* nnsl_onednn_library() {
  // A oneDNN that the host program made global answers in place of the private one.
  return dnnl_version()->cpu_runtime == DNNL_RUNTIME_THREADPOOL ? &nnsl::cpu::onednn::kLibrary
                                                                : nullptr;
}
