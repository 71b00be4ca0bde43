/* The projects' own targets before and after VSTest, coverlet.msbuild's among them. */
#pragma once
#include "base/json.h"
#include "project/request.h"

typedef struct {
    const char *const *properties; /* Name=Value: what `dotnet test` makes of its flags */
    int width;                     /* how many projects may start at once */
    bool is_part;                  /* the run is a shard, or a worker of a queue */
    bool collects_coverage;        /* else CollectCoverage is off */
    /* Before coverlet.msbuild rewrites the assemblies in an output folder. */
    bool (*on_rewrite)(const char *folder, void *data, GError **error);
    void *data;
} TestTargetsOptions;

/* Borrows what the options point to, until test_targets_begin has returned. */
TestTargets *test_targets_new(const TestTargetsOptions *options);

/* Ends the projects' processes as after failed tests, and all that their targets have started. */
void test_targets_free(TestTargets *targets);

/* Runs the targets before the tests, with no process for a project that has none. Each record
 * (project/hook.h) becomes what those have made of it. Fails with EXIT_SETUP when one fails, with
 * EXIT_USAGE or with EXIT_CANCELLED. */
bool test_targets_begin(TestTargets *targets, const ProjectRequest *request, const Dotnet *dotnet,
                        json_t *records, GError **error);

/* `assembly` is NULL for the targets that go with all of a project's frameworks together. */
typedef struct {
    bool (*has_passed)(const char *project, const char *assembly, void *data);
    /* `failure` is NULL when the targets have succeeded. */
    void (*on_end)(const char *project, const char *assembly, const char *output,
                   const char *failure, void *data);
    void *data;
} TestTargetsListener;

/* Runs the targets after the tests, one project at a time. Fails with EXIT_CANCELLED. */
bool test_targets_end(TestTargets *targets, const TestTargetsListener *listener, int cancel_fd,
                      GError **error);
