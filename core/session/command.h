#pragma once

#include "core/edits/edits.h"
#include "core/formats/tflite/quantize/report.h"
#include "core/session/choices.h"

/// Every step of a history is a command: the window, the command line and a recipe all run the same ones.
namespace graft {

struct Step;

struct Command {
    std::string kind;
    /// Tensors and ops go by name, so that it also fits a retrained model.
    QJsonObject arguments;

    bool operator==(const Command&) const = default;
};

/// What a command may use.
struct StepContext {
    Runtime& runtime;
    std::stop_token stop;
    Progress progress;
    /// Overrides the data that a command names.
    DataChoice data;
    /// The name of the target that the user has chosen, if any.
    std::string target;

    StepContext stoppedBy(const std::stop_token& token) const { return {runtime, token, progress, data, target}; }
};

struct Applied {
    Rewrite rewrite;
    /// What the user should now know, such as the scale of a new input.
    std::vector<std::string> notes;
    std::shared_ptr<const quantize::Report> report;
    /// The data that it measured on, as it was read.
    std::optional<DataChoice> data;
};

/// What `commands::applyMatch` does, for a match that is at hand.
Applied applyFoundMatch(const Model& model, const FoundMatch& found, const RuleChoices& choices,
                        const StepContext& context);

Command withData(Command command, const DataChoice& data);
/// Of a command that quantizes.
quantize::Options quantizeOptionsOf(const Command& command);

/// A few words for the history.
std::string titleOf(const Command& command);
/// Throws `Error` with the reason if the command does not fit the model.
Applied run(const Command& command, const Model& model, const StepContext& context);

/// Whether it is an edit at one place, of which `ruleForStep` may make a rule.
bool canGeneralize(const Command& command);
/// The text of the rule that does the same everywhere. Throws `Error` if no rule can say that.
std::string ruleForStep(const Model& before, const Step& step);

/// The conversion, with no run to see whether its result works.
Rewrite conversionOf(const Model& model);

/// The commands whose arguments take work to write down. Any other is made in place, as in `Command{"convert"}`.
namespace commands {

/// A command of `applyRules` that only takes the matches that start at these ops. `group` is for its title.
Command within(Command rules, const Model& model, std::size_t graph, const std::vector<NodeId>& ops,
               const std::string& group);

/// With no names, the default set.
/// The `openers` run too, where they open up a match.
Command applyRules(const std::vector<std::string>& names, const RuleChoices& choices,
                   const std::vector<std::string>& openers = {});
Command applyMatch(const Model& model, const FoundMatch& found, const RuleChoices& choices);
Command cut(const std::vector<std::string>& inputs, const std::vector<std::string>& outputs);

Command rename(const std::vector<edits::Renaming>& renamings, bool keysOnly);
Command setShapes(const std::vector<std::pair<std::string, Shape>>& shapes);
/// The names of two types. One that is empty leaves its side as it is.
Command changeAllTypes(const std::string& inputs, const std::string& outputs);
Command setAttribute(const Model& model, const edits::NodeRef& op, const std::string& name, const std::string& value);
Command bypass(const Model& model, const edits::NodeRef& op);
Command bypass(const Model& model, std::size_t graph, const std::vector<NodeId>& ops);
Command setElement(const Model& model, const edits::TensorRef& constant, std::size_t index, double number);
/// One op reads another tensor; with no op, the output `from` becomes that.
Command rewire(const Model& model, const edits::NodeRef& reader, ValueId from, ValueId to);
/// What is empty stays as it is. A normalization is all means, and then as many deviations.
Command setMetadata(const std::filesystem::path& labels, const std::vector<float>& normalization);
Command quantize(const quantize::Options& options, const DataChoice& data);
/// A step that quantized, with this mix and no search.
Command takeMix(const Step& step, const graft::quantize::TriedMix& mix);
/// A step that quantized, with the ops of these results in float too.
Command keepInFloat(const Step& step, const std::vector<std::string>& names);

} // namespace commands
} // namespace graft
