#pragma once

#include "core/check/checker.h"
#include "core/check/timing.h"
#include "core/io/model_file.h"
#include "core/session/recipe.h"

#include <future>
#include <map>

namespace graft {

/// One point in a history: a snapshot, and how it came from the one before.
struct Step {
    std::string title;
    Model model;
    ModelSize size;
    /// None for the original, and for a command that changed nothing.
    std::vector<Pass> passes;
    /// As a recipe holds it, with the choices that were settled while it ran.
    Command command;
    std::vector<std::string> notes;
    Diagnostics warnings;
    std::shared_ptr<const quantize::Report> report;
    /// The tensor at which it was made, or the first of several; or nothing.
    std::string place;
};

using SharedStep = std::shared_ptr<const Step>;

/// The model has ops that its conversion lacks.
class ConversionRefused : public FullError {
public:
    ConversionRefused(const std::string& message, std::int64_t count) : FullError(message), obstacles(count) {}

    std::int64_t obstacles;
};

using StepVerdicts = std::map<std::weak_ptr<const Step>, Verdict, std::owner_less<>>;

struct CheckOptions {
    /// A step that has passed or failed here is not checked again.
    StepVerdicts known;
    Checker::PassObserver observe;
    /// An export runs even a model that no step has changed.
    bool includesOriginal = false;
};

struct ModelCheck {
    Verdict verdict;
    /// Sentences on what a pass does not show.
    std::vector<std::string> caveats;
    /// About the data.
    Diagnostics warnings;
    /// From step 1 on, as far as the first that failed.
    std::vector<Verdict> steps;
};

/// A model's history, and the file that it started from. The window, the command line and recipes all add steps here,
/// so each step gets every guard. A copy is cheap, and another thread may go on with it.
class Session {
public:
    /// A model with no file has an empty path.
    explicit Session(ModelFile source);

    const ModelFile& source() const { return *m_source; }
    /// Tells the source from any other file. The first call reads it.
    const std::string& fingerprint() const { return m_fingerprint.get(); }

    /// Step 0 is the model as it was opened. Steps after the current one are undone.
    const SharedStep& step(int index) const { return m_steps.at(static_cast<std::size_t>(index)); }
    int stepCount() const { return static_cast<int>(m_steps.size()); }
    int currentIndex() const { return m_current; }
    const Model& model() const { return step(m_current)->model; }
    void goTo(int index);

    /// Adds a step after the current one, in the place of any that are undone. If the command changes nothing, the
    /// history stays, and what is returned only has its notes. Throws an `Error` that names the step and the model.
    SharedStep add(const Command& command, const StepContext& context);
    /// The same, but `work` produces the result instead of running the command.
    SharedStep add(const Command& command, const StepContext& context, const std::function<Applied()>& work);
    /// Runs the rules, converts, and runs them again, since each format shows patterns that the other hides. With no
    /// names, the default set. Returns what each `add` did.
    std::vector<SharedStep> optimizeAndConvert(std::vector<std::string> rules, const RuleChoices& choices,
                                               const StepContext& context);
    /// Adds the steps of a recipe. Throws at the first that no longer fits, and keeps those before it.
    std::vector<SharedStep> replay(const Recipe& recipe, const StepContext& context);
    /// Takes a step out, and does the later ones again, undone ones too. Those that no longer fit go as well, and are
    /// returned, each as a sentence with the reason.
    std::vector<std::string> takeOut(int index, const StepContext& context);
    /// The steps up to this one. It names the source by its whole path.
    Recipe recipe(int last) const;

    /// Those up to the current step.
    std::vector<Pass> passes() const;
    /// Checks each step so far, then the current model against the original, and as an application would run it.
    ModelCheck check(const StepContext& context, const CheckOptions& options = {}) const;
    /// From the original to the current model. Throws `FullError`.
    Latency measureLatency(const StepContext& context) const;
    /// Opens the data for a check, read as the steps read theirs unless the choice says otherwise, and makes sure that
    /// it fits. Adds what the user should know about it to `warnings`.
    std::optional<Dataset> checkData(const DataChoice& choice, Diagnostics& warnings) const;

    /// A step that is no longer in the history does not count.
    void markExported(const SharedStep& exported);
    /// How many steps after this one no export holds.
    int unexportedAfter(int index) const { return stepCount() - 1 - std::max(index, m_exported); }

private:
    /// Throws `Error` if the command changes nothing.
    Applied runAgain(const Command& command, const StepContext& context) const;
    SharedStep record(const Command& command, Applied applied, const StepContext& context);

    std::shared_ptr<const ModelFile> m_source;
    std::shared_future<std::string> m_fingerprint;
    std::vector<SharedStep> m_steps;
    int m_current = 0;
    /// The latest step that an export holds.
    int m_exported = 0;
};

/// Empty if the bytes are mapped from a file that has since been written to.
std::string fingerprintOf(const Buffer& file);

} // namespace graft
