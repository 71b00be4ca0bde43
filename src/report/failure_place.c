#include "report/failure_place.h"

#include "base/collections.h"
#include "base/files.h"
#include "formats/stack_frames.h"

/* A build on another machine, or a deterministic one, gives another root to the same files. */
static char *file_in_checkout(const char *checkout, const char *path)
{
    g_autofree char *resolved = path_resolve(path);
    const char *inside = path_inside(resolved, checkout);
    if (inside != NULL)
        return g_strdup(inside);
    const char *name = strrchr(path, '/');
    for (const char *tail = path; tail != NULL; tail = strchr(tail + 1, '/')) {
        g_autofree char *candidate = g_strconcat(checkout, tail, NULL);
        /* A bare name says too little, unless that is all there is. */
        if ((tail != name || g_str_has_prefix(path, "/_/")) &&
            g_file_test(candidate, G_FILE_TEST_IS_REGULAR))
            return g_strdup(tail + 1);
    }
    return NULL;
}

static bool is_generated(const char *file)
{
    return g_str_has_prefix(file, "obj/") || strstr(file, "/obj/") != NULL;
}

FailurePlace failure_place(const char *stack, const char *checkout)
{
    g_autoptr(GArray) frames = stack_frames(stack);
    for (EACH_AT(const StackFrame, frame, frames)) {
        g_autofree char *file = file_in_checkout(checkout, frame->path);
        if (file != NULL && !is_generated(file))
            return (FailurePlace){g_steal_pointer(&file), frame->line, true};
    }
    const StackFrame *chosen = NULL;
    for (EACH_AT(const StackFrame, frame, frames))
        if (!is_generated(frame->path) &&
            (chosen == NULL || !g_file_test(chosen->path, G_FILE_TEST_EXISTS)))
            chosen = frame;
    return chosen != NULL ? (FailurePlace){g_strdup(chosen->path), chosen->line}
                          : (FailurePlace){0};
}

void failure_place_clear(FailurePlace *place)
{
    g_free(place->file);
}
