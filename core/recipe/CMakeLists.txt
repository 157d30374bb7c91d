graft_library(recipe
    SOURCES choices.cpp command.cpp edit_commands.cpp fields.cpp provisos.cpp
            quantize_command.cpp recipe.cpp rule_commands.cpp
    LINKS Graft::quantize Graft::targets)
target_precompile_headers(graft_recipe PRIVATE ${GRAFT_STANDARD_HEADERS} <QJsonArray> <QJsonObject>)
