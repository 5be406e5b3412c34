#include "testing/conformance/case_runner.h"

#include <utility>

#include "hal/graph/status.h"
#include "testing/conformance/case_execution.h"
#include "testing/conformance/case_model.h"
#include "testing/conformance/judge.h"

namespace nnsl::conformance {
namespace {

// Some cases that must fail are endless loops, which would otherwise run for seconds.
constexpr uint64_t kLoopNanoseconds = 20'000'000;

class CaseRun {
 public:
  CaseRun(const Bench& bench, Case test, Result& result,
          absl::FunctionRef<void(const Result&)> announce)
      : bench_(bench), test_(std::move(test)), result_(result), announce_(announce) {}

  void Run() {
    const absl::StatusOr<Verdict> verdict =
        test_.expect_failure ? ExpectFailure() : ExpectOutputs();
    result_.verdict = verdict.value_or(Verdict::kFailed);
    if (!verdict.ok()) absl::StrAppend(&result_.message, ": ", verdict.status().message());
    if (result_.verdict == Verdict::kPassed) result_.message.clear();
  }

 private:
  void Begin(std::string_view step) {
    result_.message = step;
    announce_(result_);
  }

  void Pass(const Mode& mode) {
    absl::StrAppend(&result_.passed_modes, result_.passed_modes.empty() ? "" : " ", mode.name);
  }

  // The library gives a device's reason only when it is asked to compile.
  Verdict Refused(const CaseModel& model) {
    const bool compiled = model.Compile(bench_.device).ok();
    result_.message = compiled ? "no reason given" : bench_.library.nnsl_last_error();
    return Verdict::kUnsupported;
  }

  // Makes every call from building to computing, and does not look at the outputs.
  absl::StatusOr<Verdict> MakeEveryCall() {
    NNSL_ASSIGN_OR_RETURN(const auto model, CaseModel::Build(bench_.library, test_));
    NNSL_ASSIGN_OR_RETURN(const bool supported, model->IsSupportedBy(bench_.device));
    if (!supported) return Refused(*model);
    NNSL_ASSIGN_OR_RETURN(const client::Compilation compilation, model->Compile(bench_.device));
    CaseExecution run(test_.main, compilation);
    run.SetBuffers();
    run.execution().SetLoopTimeout(kLoopNanoseconds);
    NNSL_RETURN_IF_ERROR(CallStatus(bench_.library, run.execution().Compute(), "executing"));
    return Verdict::kPassed;
  }

  absl::StatusOr<Verdict> ExpectFailure() {
    const Mode& sync = AllModes().front();
    Begin(sync.name);
    const absl::StatusOr<Verdict> calls = MakeEveryCall();
    if (!calls.ok()) {
      Pass(sync);
      return Verdict::kPassed;
    }
    if (*calls == Verdict::kUnsupported) return *calls;
    return OpFailed("every call succeeded, but one should have failed");
  }

  absl::StatusOr<Verdict> ExpectOutputs() {
    Begin("checking");
    NNSL_ASSIGN_OR_RETURN(auto model, CaseModel::Build(bench_.library, test_));
    NNSL_ASSIGN_OR_RETURN(const bool supported, model->IsSupportedBy(bench_.device));
    if (!supported) return Refused(*model);
    if (bench_.oracle != nullptr) {
      Begin("on the reference");
      NNSL_RETURN_IF_ERROR(bench_.oracle->Answer(test_));
      // The answer may have settled the shapes of outputs.
      NNSL_ASSIGN_OR_RETURN(model, CaseModel::Build(bench_.library, test_));
    }
    Begin("preparing");
    NNSL_ASSIGN_OR_RETURN(const client::Compilation compilation, model->Compile(bench_.device));
    for (const Mode* mode : bench_.modes) {
      if (!mode->AppliesTo(test_)) continue;
      Begin(mode->name);
      NNSL_RETURN_IF_ERROR(mode->rewrite == nullptr ? Try(*mode, *model, compilation)
                                                    : TryRewritten(*mode));
    }
    if (!result_.passed_modes.empty()) return Verdict::kPassed;
    result_.message = "the device refuses the case as the chosen modes rewrite it";
    return Verdict::kUnsupported;
  }

  absl::Status TryRewritten(const Mode& mode) {
    Case rewritten = test_;
    mode.rewrite(rewritten);
    NNSL_ASSIGN_OR_RETURN(const auto model, CaseModel::Build(bench_.library, rewritten));
    NNSL_ASSIGN_OR_RETURN(const bool supported, model->IsSupportedBy(bench_.device));
    if (!supported) return absl::OkStatus();
    NNSL_ASSIGN_OR_RETURN(const client::Compilation compilation, model->Compile(bench_.device));
    return Try(mode, *model, compilation);
  }

  absl::Status Try(const Mode& mode, const CaseModel& model,
                   const client::Compilation& compilation) {
    NNSL_ASSIGN_OR_RETURN(const std::vector<Outputs> runs,
                          mode.run({model, bench_.device, compilation, bench_.scratch_folder}));
    for (const Outputs& outputs : runs) {
      if (Judge(model.test(), outputs, error_growth_).ok()) continue;
      // Measuring is slow, and most graphs pass without.
      if (bench_.oracle != nullptr && test_.main.operations.size() > 1 && error_growth_.empty()) {
        NNSL_ASSIGN_OR_RETURN(error_growth_, bench_.oracle->MeasureErrorGrowth(test_));
      }
      NNSL_RETURN_IF_ERROR(Judge(model.test(), outputs, error_growth_));
    }
    Pass(mode);
    return absl::OkStatus();
  }

  const Bench& bench_;
  Case test_;
  Result& result_;
  absl::FunctionRef<void(const Result&)> announce_;
  std::vector<double> error_growth_;
};

}  // namespace

void RunCase(const Bench& bench, Case test, Result& result,
             absl::FunctionRef<void(const Result&)> announce) {
  CaseRun(bench, std::move(test), result, announce).Run();
}

}  // namespace nnsl::conformance
