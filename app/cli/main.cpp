// graft-cli: its commands, and the options that are their own.

#include "app/cli/commands.h"
#include "app/cli/output.h"
#include "app/cli/reference.h"
#include "app/cli/shared_options.h"
#include "core/io/mapped_file.h"
#include "views/scene/text.h"

#include <csignal>
#include <span>

namespace {

using namespace graft::cli;

/// It is asked even of a command line that does not parse.
bool wantsJson(int count, char** words)
{
    return std::ranges::any_of(std::span(words, static_cast<std::size_t>(count)),
                               [](std::string_view word) { return word == "--json"; });
}

Status printText(const std::string& text, const Arguments& arguments)
{
    arguments.json ? printJson({{"text", graft::jsonText(text)}}) : fmt::print("{}", text);
    return Status::Done;
}

class Grammar : private SharedOptions {
public:
    explicit Grammar(Arguments& arguments) : SharedOptions(arguments), m_arguments(arguments)
    {
        m_program.set_version_flag("--version", "graft-cli " GRAFT_VERSION);
        m_program.require_subcommand(1);
        m_program.footer("The exit status is 0 when done, 1 if a check fails or the answer is no, 2 for bad input or "
                         "usage, and 3 if a model could not be run.");

        withCut(withModel(command("info", "Describe a model", info)));
        addStructure();
        withRuleFiles(command("rules", "List the rewrite rules", listRules));
        CLI::App* matching = withCut(
            withModel(command("matches", "List what the rules would rewrite, and what they nearly would", matches)));
        withRules(matching, "Look for these rules only");
        withData(matching);
        matching->add_option("--find", m_arguments.pattern, "Look for a pattern instead, such as MUL(x, LOGISTIC(x))")
            ->type_name("PATTERN")
            ->excludes("--rules")
            ->excludes("--rule-file");

        CLI::App* optimizing =
            withOutput(withCut(withModel(command("optimize", "Rewrite a model", optimize))), modelOutput);
        withRules(optimizing, "Run these rules instead of the default set");
        withData(optimizing);
        withNoVerify(optimizing);
        optimizing->add_flag("--strict", m_arguments.isStrict,
                             "Write nothing unless the whole model is checked, and the target and the runtime take it");
        optimizing->add_flag("--latency", m_arguments.latency, "Measure the time of one run, before and after");

        withTarget(optimizing, "Lower the ops that this target refuses, and introduce no others");
        withTarget(matching, "Add the lowerings for this target, and leave out what it lacks");
        optimizing
            ->add_option("--recipe", m_arguments.recipe, "Replay the steps of this recipe instead of the default set")
            ->type_name("FILE");
        withRecords(optimizing);
        CLI::Option* group =
            optimizing->add_option("--group", m_arguments.group, "Only rewrite in this group of the outline")
                ->type_name("LABEL|#N")
                ->excludes("--recipe");
        optimizing->add_flag("--all-copies", m_arguments.allCopies, "And in the other copies of its block")
            ->needs(group);
        addQuantize();
        addEdit();
        addJoin();

        CLI::App* comparing = withModel(command("diff", "Show what differs between two models", diffFiles));
        comparing->add_option("OTHER", m_arguments.otherModel, "The model to compare it with")->required();
        comparing->add_flag("--values", m_arguments.comparesValues, "Also run both, and find where their tensors part");
        withData(comparing);
        addCheck();

        CLI::App* running =
            withCut(withModel(command("run", "Show what the outputs and other tensors hold", graft::cli::run)));
        withData(running);
        running->add_option("--tensor", m_arguments.tensors, "Also this tensor")
            ->allow_extra_args(false)
            ->type_name("NAME");
        running->add_option("-o,--output", m_arguments.output, "The .npz file to write");

        addProfile();

        CLI::App* evaluating = withModel(command("evaluate", "Measure the accuracy of one or two models", evaluate));
        evaluating->add_option("OTHER", m_arguments.otherModel, "The model to compare it with");
        withData(evaluating);
        evaluating->get_option("--data")->required()->check(
            [](const std::string& path) { return path.empty() ? "it is empty" : ""; });
        evaluating->add_option("--labels", m_arguments.labels, "The right classes, as a .npy file or a table")
            ->type_name("FILE");

        CLI::App* verifying = withModel(command("verify", "Compare the results of two models on the runtime", verify));
        verifying->add_option("OTHER", m_arguments.otherModel, "The model to compare it with")->required();
        withData(verifying);

        CLI::App* converting = withOutput(
            withCut(withModel(command("convert", "Write a model again, with no rules", convert))), modelOutput);
        withNoVerify(converting);
        withReport(converting);

        CLI::App* rendering = withOutput(withCut(withModel(command("render", "Draw a model", render))),
                                         "The .svg, .png or .pdf file to write");
        rendering->add_option("--subgraph", m_arguments.subgraph, "The index of the subgraph to draw");
        withDepth(rendering, "Fold the graph into groups, and draw so many levels");
        rendering->add_flag("--dark", m_arguments.dark, "Use the dark theme");
        rendering->add_flag("--all-edges", m_arguments.allEdges, "Draw long edges instead of stubs");
        rendering->add_flag("--left-to-right", m_arguments.isLeftToRight, "Lay the graph out across the page");
        rendering->add_flag("--names", m_arguments.showsNames, "Show the name of each op's result");
        rendering->add_flag("--attributes", m_arguments.showsAttributes, "Show each op's attributes");
        rendering->add_flag("--matches", m_arguments.highlight, "Highlight what the rules match");
        addReference();
    }

    Status run(int count, char** words)
    {
        try {
            m_program.parse(count, words);
        } catch (const CLI::ParseError& error) {
            if (m_program.exit(error) == 0)
                return Status::Done;
            printErrorAsJson(error.what(), Status::BadInput, wantsJson(count, words));
            return Status::BadInput;
        }
        return m_chosen(m_arguments);
    }

private:
    using Command = std::function<Status(const Arguments&)>;

    static constexpr const char* modelOutput = "The .tflite, .cc, .onnx, .pb or .pbtxt file to write";

    CLI::App* command(const char* name, const char* description, const Command& run)
    {
        CLI::App* added = m_program.add_subcommand(name, description)->footer("");
        added->add_flag("--json", m_arguments.json, "Report as JSON");
        return added->callback([this, run] { m_chosen = run; });
    }

    void addReference()
    {
        const auto complete = [this](const Arguments& arguments) {
            return printText(completionScript(m_program, m_topic), arguments);
        };
        const auto describe = [this](const Arguments& arguments) {
            return printText(m_topic.empty() ? manualPage(m_program) : referenceTable(m_program, m_topic), arguments);
        };
        oneOf(command("completion", "Print a script that completes these commands in a shell", complete)
                  ->add_option("SHELL", m_topic, "The shell")
                  ->required(),
              {"bash", "zsh", "fish"});
        oneOf(command("manual", "Print the manual page, or a table of the reference", describe)
                  ->add_option("TABLE", m_topic, "Print this table in Markdown instead"),
              {"commands", "flags", "rules"});
    }

    void addProfile()
    {
        using enum graft::Kernels;
        CLI::App* added = withCut(withModel(command("profile", "Measure the time of each op", profile)));
        addChoice(added, "--kernels", m_arguments.kernels, "For LiteRT; xnnpack unless given",
                  {{"xnnpack", Xnnpack}, {"builtin", Builtin}});
        added->add_option("--threads", m_arguments.threads, "1 unless given")
            ->check(CLI::Range(1, graft::Timing::mostThreads).description(""))
            ->type_name("N");
        withSums(added);
        withData(added);
    }

    void addStructure()
    {
        withDepth(withCut(withModel(command("outline", "Print the groups that a model folds into", outline))),
                  "Print so many levels; the JSON has all");
        CLI::App* counting = withCut(withModel(command("costs", "List multiply-adds, weights and memory", costs)));
        withSums(counting);
        counting->add_option("--subgraph", m_arguments.subgraph, "The index of the subgraph to start from");
        counting->add_option("-o,--output", m_arguments.output, "The .csv file to write");
    }

    void addCheck()
    {
        CLI::App* added =
            withCut(withModel(command("check", "List the ops that a target refuses, and what would help", check)));
        withTarget(added, "The runtime to check for")->required();
        added->add_flag("--run", m_arguments.run, "For gpu: also run it on this machine's Vulkan driver");
        withData(added);
        for (const auto& [name, limit] :
             {std::pair("--ram", &m_arguments.ram), std::pair("--flash", &m_arguments.flash)})
            added->add_option(name, *limit, "For micro: fail unless it fits in so many bytes, such as 256k or 1M")
                ->transform(CLI::AsSizeValue(false).description(""))
                ->check(CLI::Range(std::int64_t{0}, INT64_MAX).description(""))
                ->type_name("SIZE");
    }

    void addQuantize()
    {
        using namespace graft::quantize;
        Options& options = m_arguments.quantizing;
        CLI::App* added =
            withOutput(withCut(withModel(command("quantize", "Store a model in fewer bits", quantizeFile))),
                       "The .tflite or .cc file to write");
        const std::vector<std::string> modes(modeNames.begin(), modeNames.end());
        const auto setMode = [&options](const std::string& name) { options.mode = modeNamed(name); };
        oneOf(added->add_option_function<std::string>("--mode", setMode, "int8 unless given"), modes);
        withData(added);
        added
            ->add_flag("--random-data", m_arguments.choices.data.isRandom,
                       "Calibrate on noise in --value-range; accuracy will be poor")
            ->excludes("--data");
        withTarget(added, "Lower what this target refuses, and write only what it runs");
        withLimits(added);
        added->add_flag("--strict", options.isStrict, "Fail rather than leave an op in float");
        added->add_flag("--per-tensor", options.isPerTensor, "One scale for all channels of a layer's weights");
        added->add_flag("--plain", options.isPlain,
                        "Use the measured ranges as they are, round to the nearest step, and keep no op in float for "
                        "the signal's sake");
        added->add_option("--block", options.block, "In int4, how many weights share a scale; a channel unless given")
            ->type_name("N");
        added->add_option("--min-db", options.minDecibels, "Find a cheap mix whose outputs reach so many decibels")
            ->type_name("N");
        added->add_option("--max-drop", options.maxDrop, "Find a cheap mix that loses no more top-1 accuracy")
            ->type_name("POINTS");
        added->add_option("--labels", m_arguments.labels, "The right classes, for --max-drop")->type_name("FILE");
        added
            ->add_option("--wide-node", options.wideNodes,
                         "Give the op with this result int16, or in int4 8-bit weights")
            ->allow_extra_args(false)
            ->type_name("NAME");
        withInterfaceTypes(added);
        added->add_option("--skip-op", options.skippedOps, "Keep the ops of this type in float")
            ->allow_extra_args(false)
            ->delimiter(',')
            ->type_name("OP");
        added->add_option("--skip-node", options.skippedNodes, "Keep the op with this result in float")
            ->allow_extra_args(false)
            ->type_name("NAME");
        added->add_option("--worst", m_arguments.worstCount, "How many ops the report lists; 10 unless given");
        withNoVerify(added);
        withRecords(added);
    }

    void addEdit()
    {
        CLI::App* added = withOutput(withCut(withModel(command("edit", "Change a model by hand", edit))), modelOutput);
        addTypedEdit(added, "after", "TENSOR EXPR", "Give the tensor's readers this instead; _ is the tensor");
        addTypedEdit(added, "define", "TENSOR EXPR", "Compute the tensor in another way");
        addTypedEdit(added, "add-output", "NAME EXPR", "Add an output");
        addTypedEdit(added, "attribute", "TENSOR NAME=VALUE", "Set an attribute of the op with this result");
        addTypedEdit(added, "constant", "TENSOR FILE.npy", "Replace a constant");
        const auto bypass = [this](const std::string& tensor) { m_arguments.typedEdits.push_back({"bypass", tensor}); };
        added->add_option_function<std::string>("--bypass", bypass, "Leave out the op with this result")
            ->trigger_on_parse()
            ->type_name("TENSOR");
        added->add_option("--labels", m_arguments.labels, "Pack these labels, one a line")->type_name("FILE");
        addList(added, "--normalization", m_arguments.normalization,
                "Tell apps to give (pixel - mean) / std; or three means and three deviations")
            ->transform(withoutSpaces)
            ->type_name("MEAN,STD");
        added->add_option("--signature", m_arguments.signatures, "Keep only these signatures, in this order")
            ->allow_extra_args(false)
            ->type_name("KEY");
        added->add_option("--rename", m_arguments.renamings, "Rename a tensor, or else a signature or its key")
            ->allow_extra_args(false)
            ->type_name("OLD=NEW");
        added->add_option("--shape", m_arguments.shapes, "Give an input another shape")
            ->allow_extra_args(false)
            ->type_name("NAME=2,440");
        added->add_option("--channels-last", m_arguments.channelsLast, "Move axis 1 of an input or output to the end")
            ->allow_extra_args(false)
            ->type_name("NAME");
        withInterfaceTypes(added);
        withNoVerify(added);
        withRecords(added);
    }

    void addTypedEdit(CLI::App* command, const std::string& kind, const char* form, const char* description)
    {
        using Words = std::pair<std::string, std::string>;
        const auto add = [this, kind](const Words& words) {
            m_arguments.typedEdits.push_back({kind, words.first, words.second});
        };
        command->add_option_function<Words>("--" + kind, add, description)->trigger_on_parse()->type_name(form);
    }

    void addJoin()
    {
        CLI::App* added = withOutput(withModel(command("join", "Feed one model from another", join)),
                                     "The .tflite or .cc file to write");
        added->add_option("OTHER", m_arguments.otherModel, "The model that it feeds")->required();
        added->add_option("--connect", m_arguments.connections, "What feeds what; in their order unless given")
            ->allow_extra_args(false)
            ->type_name("OUTPUT=INPUT");
        withNoVerify(added);
        withRecords(added);
    }

    CLI::App m_program{"Graft rewrites, checks and draws neural-network graphs.", "graft-cli"};
    Arguments& m_arguments;
    Command m_chosen;
    std::string m_topic;
};

} // namespace

int main(int count, char** words)
{
    // A file that grows past its limit should be an error with a cause, rather than the end of the program.
    std::signal(SIGXFSZ, SIG_IGN);
    graft::surviveTruncatedFiles();
    try {
        Arguments arguments;
        const Status status = Grammar(arguments).run(count, words);
        flushReport();
        return static_cast<int>(status);
    } catch (const std::exception& error) {
        std::cerr << "graft-cli: " << graft::shown(error.what()).toStdString() << '\n';
        const Status status = dynamic_cast<const graft::Refused*>(&error) ? Status::Negative : Status::BadInput;
        printErrorAsJson(error.what(), status, wantsJson(count, words));
        return static_cast<int>(status);
    }
}
