#include "core/session/export.h"

#include "core/graph/lists.h"
#include "core/io/format.h"

namespace graft {

Export stageExport(Session session, const std::filesystem::path& path, const StepContext& context,
                   const std::optional<CheckOptions>& check)
{
    Export made{std::move(session)};
    Diagnostics warnings;
    if (needsConversion(made.session.model(), path))
        warnings = made.session.add({"convert"}, context)->warnings;
    if (check && (made.session.currentIndex() > 0 || check->includesOriginal)) {
        made.check = made.session.check(context, *check);
        if (made.check->verdict.status == Verdict::Status::Failed)
            return made;
        append(warnings, made.check->warnings);
    }
    auto [saved, files] = stageModel(made.session.model(), path, context.stop);
    append(saved.warnings, warnings);
    made.saved = std::move(saved);
    made.files = std::move(files);
    return made;
}

} // namespace graft
