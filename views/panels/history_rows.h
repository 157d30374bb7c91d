#pragma once

#include "core/session/session.h"
#include "views/panels/history_panel.h"

namespace graft {

/// The verdict is empty while the step waits for its check.
HistoryRow rowOf(const Step& step, const std::optional<Verdict>& verdict);

} // namespace graft
