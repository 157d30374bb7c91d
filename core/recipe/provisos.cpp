#include "core/recipe/provisos.h"

#include "core/graphdef/dialect.h"

namespace graft {

std::vector<std::string> provisosOf(const Verdict& verdict, std::span<const Pass> passes)
{
    if (verdict.status != Verdict::Status::Passed)
        return {};
    const auto converts = [](const Pass& pass) {
        return pass.replacement && graphdef::isGraphDef(pass.replacement->before.graph(0)) &&
               !graphdef::isGraphDef(pass.replacement->after.graph(0));
    };
    std::vector<std::string> provisos;
    if (verdict.onlyHadToRun)
        provisos.emplace_back("A lossy step passes if it runs, however large its error.");
    if (std::ranges::any_of(passes, converts))
        provisos.emplace_back("The conversion itself was not compared with TensorFlow.");
    return provisos;
}

} // namespace graft
