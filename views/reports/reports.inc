// Every report, in the order of the tabs. Each is a function in this folder that returns its `ReportKind`.
GRAFT_REPORT(valuesReport)
GRAFT_REPORT(costsReport)
GRAFT_REPORT(problemsReport)
GRAFT_REPORT(quantizationReport)
GRAFT_REPORT(filesReport)
GRAFT_REPORT(memoryReport)
GRAFT_REPORT(accuracyReport)
GRAFT_REPORT(timeReport)
