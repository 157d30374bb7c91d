#include "core/session/command.h"

#include "core/check/checker.h"
#include "core/graph/names.h"
#include "core/session/steps/step_kind.h"

namespace graft {

#define GRAFT_STEP(make) StepKind make();
#include "core/session/steps/kinds.inc"
#undef GRAFT_STEP

const StepKind& kindOf(const Command& command)
{
    static const std::vector<StepKind> kinds{
#define GRAFT_STEP(make) make(),
#include "core/session/steps/kinds.inc"
#undef GRAFT_STEP
    };
    const StepKind* found = findNamed(kinds, command.kind, &StepKind::name);
    if (!found)
        fail("this version of Graft has no step named '{}'", command.kind);
    return *found;
}

Applied unlessItFails(Rewrite rewrite, const StepContext& context)
{
    const Verdict verdict = Checker(context.runtime, context.stop).checkPass(rewrite.passes.front());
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
    const auto& title = kindOf(command).title;
    return title.index() == 0 ? std::string(std::get<0>(title)) : std::get<1>(title)({command.arguments});
}

Applied run(const Command& command, const Model& model, const StepContext& context)
{
    return kindOf(command).run({command.arguments}, model, context);
}

} // namespace graft
