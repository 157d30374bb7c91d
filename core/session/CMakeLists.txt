graft_library(session LINKS Graft::check Graft::quantize Graft::targets HEADERS <QJsonArray> <QJsonObject>)
