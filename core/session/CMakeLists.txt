graft_library(session
    SOURCES choices.cpp command.cpp fields.cpp interface_changes.cpp recipe.cpp session.cpp steps/edit_steps.cpp
            steps/quantize_step.cpp steps/references.cpp steps/rule_steps.cpp
    LINKS Graft::check Graft::quantize Graft::targets)
target_precompile_headers(graft_session PRIVATE ${GRAFT_STANDARD_HEADERS} <QJsonArray> <QJsonObject>)
