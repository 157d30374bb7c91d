#include "core/session/command.h"

#include "core/check/checker.h"
#include "core/graph/lists.h"
#include "core/graph/names.h"
#include "core/session/steps/step_kind.h"

namespace graft {

const StepKind& kindOf(const Command& command)
{
    static const auto kinds = [] {
        std::vector<StepKind> all = ruleSteps();
        append(all, editSteps());
        all.push_back(quantizeStep());
        return all;
    }();
    const StepKind* found = findNamed(kinds, command.kind, &StepKind::name);
    if (!found)
        fail("this version of Graft has no step named '{}'", command.kind);
    return *found;
}

Applied unlessItFails(Rewrite rewrite, const Workbench& bench)
{
    const Verdict verdict = Checker(bench.runtime, bench.stop).checkPass(rewrite.passes.front());
    if (verdict.status == Verdict::Status::Failed)
        fail("{}", verdict.reason);
    return {std::move(rewrite)};
}

Command withData(Command command, const DataChoice& data)
{
    command.arguments["data"] = data.toJson();
    return command;
}

std::string titleOf(const Command& command)
{
    return kindOf(command).title({command.arguments});
}

Applied run(const Command& command, const Model& model, const Workbench& bench)
{
    return kindOf(command).run({command.arguments}, model, bench);
}

} // namespace graft
