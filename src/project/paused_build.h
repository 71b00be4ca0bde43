/* An MSBuild process that runs a project's VSTest target, and waits where that would run the tests.
 * The targets after that place so see all that those before it have left in the process. */
#pragma once
#include "base/json.h"
#include "project/request.h"

typedef struct PausedBuild PausedBuild;

typedef struct {
    const ProjectRequest *request;
    const Dotnet *dotnet;
    const json_t *record;          /* of the project */
    bool is_outer;                 /* it stands for all of the project's frameworks */
    const char *const *properties; /* Name=Value, before the user's */
    const char *scratch;           /* an empty folder */
    const char *temp_folder;       /* its TMPDIR, or NULL */
    int group;                     /* the process group that it joins */
} PausedBuildSpec;

PausedBuild *paused_build_start(const PausedBuildSpec *spec, GError **error);

/* If it still runs, it ends as after failed tests, or else by a signal. */
void paused_build_free(PausedBuild *build);

/* Blocks until it pauses or exits. Fails with EXIT_CANCELLED. */
bool paused_build_wait(PausedBuild *build, int cancel_fd, GError **error);

/* -1 while it runs. */
int paused_build_exit_code(const PausedBuild *build);

/* Once, when it has paused: the project's record as it is there, with the variables that the
 * targets have set. */
json_t *paused_build_record(PausedBuild *build, GError **error);

/* The targets after VSTest run only when the tests have passed. */
void paused_build_resume(PausedBuild *build, bool tests_passed);

/* What it has printed since the last call. */
char *paused_build_take_output(PausedBuild *build);
