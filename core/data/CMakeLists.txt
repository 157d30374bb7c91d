pkg_check_modules(Sndfile REQUIRED IMPORTED_TARGET sndfile)
graft_library(data LINKS Graft::run PkgConfig::Sndfile Qt6::Gui)
