/* The syntax of a command line. GOption cannot read dotnet's `-p:Name=Value`, or `-j8`. */
#pragma once
#include "cli/commands.h"
#include "config/settings.h"

#define TOP_USUAL (-1)
#define USUAL_BUDGET_USEC (5 * G_TIME_SPAN_MINUTE)

/* The flags that belong to one command. */
typedef struct {
    bool heavy, counts;
    int runs, top;
    char *output;
    int64_t fixed_cost_usec;
    int max_concurrent, max_shards;
    char *from, *other;
    int64_t budget_usec;
    bool allow_outside;
    int trial; /* TrialKind, or -1 */
    int lane;
    int64_t wait_usec;
    char *steps;
} OwnSettings;

typedef struct {
    const Setting *setting; /* NULL for a word that is no flag */
    const char *value;      /* "true" for a switch that has none */
    bool is_own;            /* its place is in OwnSettings */
} Flag;

/* Stand for the words that go to MSBuild and to a test application, each as a Flag's value. */
extern const Setting msbuild_word, platform_word;

/* Returns the Flags, and moves *arguments past them and past a `--` that ends them. */
GArray *flags_parse(char ***arguments, const Command *command, GError **error);

/* The Settings to show for a command: its own, after those that it shares with `run`. */
GPtrArray *flags_of(const Command *command, bool with_shared);
