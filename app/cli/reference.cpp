#include "app/cli/reference.h"

#include "core/graph/lists.h"
#include "core/rewrite/catalog.h"

#include <CLI/App.hpp>
#include <QRegularExpression>
#include <fmt/ranges.h>

namespace graft::cli {
namespace {

struct Flag {
    /// With their dashes, the long one last.
    std::vector<std::string> names;
    /// What stands for its value; empty if it takes none.
    std::string value;
    std::vector<std::string> choices;
    std::string meaning;

    std::string usage() const { return fmt::format("{}{}{}", fmt::join(names, ", "), value.empty() ? "" : " ", value); }
};

struct Usage {
    std::string name;
    /// "verify MODEL OTHER".
    std::string synopsis;
    std::string meaning;
    std::vector<Flag> flags;
    /// What its first argument may be, if that is no file.
    std::vector<std::string> choices;
};

std::string replaced(const std::string& text, const char* pattern, const char* replacement)
{
    return QString::fromStdString(text).replace(QRegularExpression(pattern), replacement).toStdString();
}

Flag flagOf(const CLI::Option& option, const RuleList& rules)
{
    Flag flag{.meaning = option.get_description()};
    for (const std::string& name : option.get_snames())
        flag.names.push_back("-" + name);
    for (const std::string& name : option.get_lnames())
        flag.names.push_back("--" + name);
    // CLI11 adds to the type what its validators allow, as in "TEXT:{cpu,gpu}".
    const std::string type = option.get_items_expected_max() == 0 ? "" : option.get_type_name();
    flag.value = replaced(replaced(replaced(type, ":.*", ""), "^U?INT$", "N"), "^TEXT$", "FILE");
    if (contains(type, '{')) {
        flag.choices = CLI::detail::split(replaced(type, R"(.*\{|\}.*)", ""), ',');
        flag.value = fmt::format("{}", fmt::join(flag.choices, "|"));
    }
    for (const Rule* rule : contains(flag.names, "--rules") || contains(flag.names, "--skip-rule") ? rules : RuleList())
        flag.choices.emplace_back(rule->name);
    return flag;
}

std::vector<Usage> usagesOf(const CLI::App& program)
{
    std::vector<Usage> usages;
    for (const CLI::App* command : program.get_subcommands({})) {
        Usage& usage = usages.emplace_back(Usage{command->get_name(), command->get_name(), command->get_description()});
        std::vector options = command->get_options();
        std::ranges::stable_partition(options, &CLI::Option::get_positional);
        for (const CLI::Option* option : options) {
            const Flag flag = flagOf(*option, allRules());
            if (option->get_positional()) {
                usage.choices = flag.choices;
                const std::string word = flag.choices.empty() ? option->get_name() : flag.value;
                usage.synopsis += option->get_required() ? " " + word : " [" + word + "]";
            } else if (option != command->get_help_ptr()) {
                usage.flags.push_back(flag);
                usage.synopsis += option->get_required() ? " " + flag.names.front() + " " + flag.value : "";
            }
        }
    }
    return usages;
}

std::string bashScript(const std::vector<Usage>& usages)
{
    std::string commands;
    std::string values;
    std::string flags;
    for (const Usage& usage : usages) {
        commands += usage.name + " ";
        std::vector<std::string> names{"--help"};
        for (const Flag& flag : usage.flags) {
            append(names, flag.names);
            if (!flag.choices.empty())
                values += fmt::format("    {}:{}:*) words='{}' ;;\n", usage.name, flag.names.back(),
                                      fmt::join(flag.choices, " "));
        }
        flags += fmt::format("    {}:*:-*) words='{}' ;;\n", usage.name, fmt::join(names, " "));
        if (!usage.choices.empty())
            flags += fmt::format("    {}:*) words='{}' ;;\n", usage.name, fmt::join(usage.choices, " "));
    }
    return fmt::format(R"script(_graft_cli() {{
    local typed=${{COMP_WORDS[COMP_CWORD]}} words=
    case ${{COMP_WORDS[1]}}:${{COMP_WORDS[COMP_CWORD - 1]}}:$typed in
{}{}    esac
    ((COMP_CWORD > 1)) || words='{}--help --version'
    local item=${{typed##*,}}
    COMPREPLY=($(compgen -P "${{typed%"$item"}}" -W "$words" -- "$item"))
}}
complete -o default -F _graft_cli graft-cli
)script",
                       values, flags, commands);
}

std::string fishScript(const std::vector<Usage>& usages)
{
    const auto quoted = [](const std::string& text) { return "'" + replaced(text, R"((['\\]))", R"(\\1)") + "'"; };
    const auto among = [](const std::vector<std::string>& choices, bool isList = false) {
        if (isList && !choices.empty())
            return fmt::format(" -f -a '(__fish_append , {})'", fmt::join(choices, " "));
        return choices.empty() ? "" : fmt::format(" -f -a '{}'", fmt::join(choices, " "));
    };
    std::string script;
    for (const Usage& usage : usages) {
        const std::string start = fmt::format("complete -c graft-cli -n '__fish_seen_subcommand_from {}'", usage.name);
        script += fmt::format("complete -c graft-cli -n __fish_use_subcommand -f -a {} -d {}\n", usage.name,
                              quoted(usage.meaning));
        script += usage.choices.empty() ? "" : start + among(usage.choices) + "\n";
        for (const Flag& flag : usage.flags)
            script +=
                fmt::format("{} -l {}{}{} -d {}\n", start, flag.names.back().substr(2), flag.value.empty() ? "" : " -r",
                            among(flag.choices, contains(flag.value, ',')), quoted(flag.meaning));
    }
    return script;
}

std::string rowOf(std::initializer_list<std::string> cells)
{
    std::string row = "|";
    for (const std::string& cell : cells)
        row += " " + replaced(cell, R"(\|)", R"(\|)") + " |";
    return row + "\n";
}

/// One section for each set of commands that share flags.
std::string flagTable(const std::vector<Usage>& usages)
{
    std::map<std::pair<std::string, std::string>, std::vector<std::string>> takers;
    for (const Usage& usage : usages) {
        for (const Flag& flag : usage.flags) {
            if (!contains(flag.names, "-o") && !contains(flag.names, "--json"))
                takers[{flag.usage(), flag.meaning}].push_back(usage.name);
        }
    }
    std::map<std::pair<std::ptrdiff_t, std::vector<std::string>>, std::string> sections;
    for (const auto& [flag, commands] : takers)
        sections[{-std::ssize(commands), commands}] += rowOf({"`" + flag.first + "`", flag.second});
    std::string table = "| Flag | Meaning |\n|---|---|\n";
    for (const auto& [commands, rows] : sections)
        table += fmt::format("| **{}** ||\n{}", fmt::join(commands.second, ", "), rows);
    return table;
}

std::string ruleTable()
{
    RuleList rules = allRules();
    const auto setOf = [](const Rule* rule) { return rule->isDefault ? 0 : (rule->isOptional() ? 1 : 2); };
    std::ranges::stable_sort(rules, {}, [&](const Rule* rule) { return std::pair(setOf(rule), rule->family); });
    constexpr std::array headings{"The default set", "Optional rules", "Lowerings"};
    std::string table;
    for (int set = -1; const Rule* rule : rules) {
        if (std::exchange(set, setOf(rule)) != set)
            table += fmt::format("\n### {}\n\n| Rule | What it does |\n|---|---|\n",
                                 headings.at(static_cast<std::size_t>(set)));
        table +=
            rowOf({fmt::format("`{}`{}", rule->name,
                               rule->fidelity == Fidelity::Exact ? "" : fmt::format(" ({})", nameOf(rule->fidelity))),
                   std::string(rule->description)});
    }
    return table.substr(1);
}

} // namespace

std::string completionScript(const CLI::App& program, std::string_view shell)
{
    if (shell == "fish")
        return fishScript(usagesOf(program));
    constexpr auto likeBash = "autoload -U compinit bashcompinit\n(($+functions[compdef])) || compinit\nbashcompinit\n";
    return (shell == "zsh" ? likeBash : "") + bashScript(usagesOf(program));
}

std::string manualPage(const CLI::App& program)
{
    const auto roff = [](const std::string& text) { return "\\&" + replaced(text, "-", R"(\-)"); };
    std::string page =
        fmt::format(".TH GRAFT\\-CLI 1 \"\" \"Graft " GRAFT_VERSION
                    "\"\n.SH NAME\ngraft\\-cli \\- rewrite, convert, quantize and compare neural-network graphs\n"
                    ".SH SYNOPSIS\n.B graft\\-cli\n.I COMMAND\n.RI [ OPTIONS ]\n.SH DESCRIPTION\n{}\n.SH COMMANDS\n",
                    roff(program.get_description()));
    for (const Usage& usage : usagesOf(program)) {
        page += fmt::format(".SS {}\n{}.\n", roff(usage.synopsis), roff(usage.meaning));
        for (const Flag& flag : usage.flags)
            page += fmt::format(".TP\n.B {}\n{}.\n", roff(flag.usage()), roff(flag.meaning));
    }
    return page +
           fmt::format(".SH EXIT STATUS\n{}\n.SH SEE ALSO\n.BR graft (1),\nwhose Help menu has the whole manual.\n",
                       roff(program.get_footer()));
}

std::string referenceTable(const CLI::App& program, std::string_view topic)
{
    if (topic != "commands")
        return topic == "rules" ? ruleTable() : flagTable(usagesOf(program));
    std::string table = "| `graft-cli` | What it does |\n|---|---|\n";
    for (const Usage& usage : usagesOf(program))
        table += rowOf({"`" + usage.synopsis + "`", usage.meaning});
    return table;
}

} // namespace graft::cli
