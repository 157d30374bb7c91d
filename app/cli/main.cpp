// graft-cli: the grammar of the command line.

#include "app/cli/commands.h"
#include "views/scene/text.h"

#include <CLI/CLI.hpp>

namespace {

using namespace graft::cli;

class Grammar {
public:
    Grammar()
    {
        m_program.set_version_flag("--version", "graft-cli " GRAFT_VERSION);
        m_program.require_subcommand(1);

        withModel(command("info", "Describe a model", info));
        command("rules", "List the rewrite rules", listRules);
        withRules(
            withModel(command("matches", "List what the rules would rewrite, and what they nearly would", matches)),
            "Look for these rules only");

        CLI::App* optimizing =
            withOutput(withModel(command("optimize", "Rewrite a model", optimize)), "The .tflite file to write");
        withRules(optimizing, "Run these rules instead of the default set");
        withData(optimizing);
        optimizing->add_flag("--no-verify", m_arguments.noVerify,
                             "Do not check the steps or the result on the runtime");
        optimizing->add_flag("--latency", m_arguments.latency, "Measure the time of one run, before and after");

        CLI::App* verifying = withModel(command("verify", "Compare the results of two models on the runtime", verify));
        verifying->add_option("OTHER", m_arguments.otherModel, "The model to compare it with")->required();
        withData(verifying);

        withOutput(withModel(command("convert", "Write a model again, with no rules", convert)),
                   "The .tflite file to write");

        CLI::App* rendering =
            withOutput(withModel(command("render", "Draw a model", render)), "The .svg, .png or .pdf file to write");
        rendering->add_option("--subgraph", m_arguments.subgraph, "The index of the subgraph to draw");
        rendering->add_flag("--dark", m_arguments.dark, "Use the dark theme");
        rendering->add_flag("--all-edges", m_arguments.allEdges, "Draw long edges instead of stubs");
        rendering->add_flag("--matches", m_arguments.highlight, "Highlight what the rules match");
    }

    Status run(int count, char** words)
    {
        try {
            m_program.parse(count, words);
        } catch (const CLI::ParseError& error) {
            return m_program.exit(error) == 0 ? Status::Done : Status::BadInput;
        }
        return m_chosen(m_arguments);
    }

private:
    using Command = Status (*)(const Arguments&);

    CLI::App* command(const char* name, const char* description, Command run)
    {
        CLI::App* added = m_program.add_subcommand(name, description);
        added->add_flag("--json", m_arguments.json, "Report as JSON");
        return added->callback([this, run] { m_chosen = run; });
    }

    CLI::App* withModel(CLI::App* command)
    {
        command->add_option("MODEL", m_arguments.model, "The model to read")->required();
        return command;
    }

    CLI::App* withOutput(CLI::App* command, const char* description)
    {
        command->add_option("-o,--output", m_arguments.output, description)->required();
        return command;
    }

    void withData(CLI::App* command)
    {
        command->add_option("--data", m_arguments.data, "Inputs to check on: a .npy or .npz file, or a folder of them")
            ->type_name("PATH");
    }

    void withRules(CLI::App* command, const char* description)
    {
        command->add_option("--rules", m_arguments.rules, description)
            ->delimiter(',')
            ->allow_extra_args(false)
            ->type_name("A,B");
    }

    CLI::App m_program{"Graft rewrites, checks and draws neural-network graphs.", "graft-cli"};
    Arguments m_arguments;
    Command m_chosen = nullptr;
};

} // namespace

int main(int count, char** words)
{
    try {
        return static_cast<int>(Grammar().run(count, words));
    } catch (const std::exception& error) {
        std::cerr << "graft-cli: " << graft::shown(error.what()).toStdString() << '\n';
        return static_cast<int>(Status::BadInput);
    }
}
