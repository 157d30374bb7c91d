#include "core/check/caveats.h"

namespace graft {

std::vector<std::string> caveatsOf(const Verdict& verdict, std::span<const Pass> passes)
{
    if (verdict.status != Verdict::Status::Passed)
        return {};
    const auto converts = [](const Pass& pass) { return pass.replacement && pass.replacement->changesFormat(); };
    std::vector<std::string> caveats;
    if (verdict.onlyHadToRun)
        caveats.emplace_back("A lossy step passes if it runs, however large its error.");
    if (std::ranges::any_of(passes, converts))
        caveats.emplace_back("The conversion itself was not compared with TensorFlow.");
    return caveats;
}

} // namespace graft
