graft_library(recipe SOURCES choices.cpp command.cpp fields.cpp quantize_command.cpp rule_commands.cpp
              LINKS Graft::quantize)
target_precompile_headers(graft_recipe PRIVATE ${GRAFT_STANDARD_HEADERS} <QJsonArray> <QJsonObject>)
