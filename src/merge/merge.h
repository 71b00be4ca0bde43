/* Many runs' reports as one set, with one verdict. */
#pragma once
#include "base/error.h"
#include "merge/completeness.h"
#include "model/outputs.h"

typedef struct {
    const char *const *paths; /* files and folders; ends in NULL */
    const char *results_folder;
    ExpectedRun expected;
    int minimum_expected_tests;
    bool flaky_passes;
    Outputs outputs;
} MergeRequest;

/* Prints the merge on stdout. `error` is set when that does not tell why it ended. */
ExitCode merge_reports(const MergeRequest *request, GError **error);

/* A merge that cannot start must not leave the last one's verdict, unless that is among `paths`. */
void merge_retract(const char *const *paths, const char *folder);
