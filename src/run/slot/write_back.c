#include "run/slot/write_back.h"

#include "base/collections.h"
#include "base/files.h"
#include "base/secrets.h"
#include "base/text.h"
#include "lane/files/left_files.h"
#include "lane/files/versions.h"

enum {
    MAX_LISTED = 20,
};

struct WriteBack {
    Recorder *recorder;
    LeftFiles *left;
    GPtrArray *private_paths; /* with no links */
    GHashTable *dropped_at;   /* by output folder, on the real clock */
};

WriteBack *write_back_new(Recorder *recorder)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    for (EACH(const char, path, recorder->info->config->private_paths))
        g_ptr_array_add(paths, path_resolve(path));
    return NEW(WriteBack, recorder, left_files_new(), paths, table_by_text(g_free));
}

void write_back_free(WriteBack *write_back)
{
    left_files_free(write_back->left);
    g_ptr_array_unref(write_back->private_paths);
    g_hash_table_unref(write_back->dropped_at);
    g_free(write_back);
}

void write_back_drop(WriteBack *write_back, const Plan *plan, const PlannedSuite *planned)
{
    const char *folder = planned->suite->folder;
    for (EACH(const PlannedSuite, other, plan->suites))
        if (other != planned && g_str_equal(other->suite->folder, folder))
            return;
    left_files_drop(write_back->left, folder);
    g_hash_table_insert(write_back->dropped_at, g_strdup(folder), NEW(int64_t, g_get_real_time()));
}

typedef struct {
    WriteBack *write_back;
    char *versions, *withdrawn; /* folders in the results; NULL in a run that has none */
    int64_t withdrawn_at;
    GError *error; /* the first */
} Taking;

static bool is_barred(const WriteBack *write_back, const Change *change)
{
    const int64_t *dropped_at = g_hash_table_lookup(write_back->dropped_at, change->copy->path);
    if (dropped_at != NULL && !change->holds_taken &&
        MAX(change->born_at, timespec_usec(change->status.st_ctim)) < *dropped_at)
        return true;
    for (EACH(const char, named, write_back->private_paths))
        if (path_belongs_to(change->path, named))
            return true;
    if (change->copy->kind == MOUNT_TEMP &&
        version_is_of_test_tool(change->path, change->copy->path))
        return true;
    return change->kind != CHANGE_FOLDER && change->copy->kind != MOUNT_PRIVATE &&
           version_is_barred_binary(change->path, change->copy->path,
                                    change->copy->kind == MOUNT_OUTPUT,
                                    lstat(change->path, &(struct stat){0}) == 0);
}

static bool take(const Change *change, void *data)
{
    Taking *taking = data;
    if (is_barred(taking->write_back, change))
        return false;
    if (change->born_at < taking->withdrawn_at || change->holds_taken)
        return left_files_add(taking->write_back->left, change, taking->versions,
                              taking->error == NULL ? &taking->error : NULL);
    if (change->kind == CHANGE_FILE)
        g_free(left_file_keep(change->source, change->path, taking->withdrawn));
    return false;
}

void write_back_take(WriteBack *write_back, Lane *lane, const char *folder, int64_t withdrawn_at)
{
    g_autofree char *versions = g_build_filename(folder, "versions", NULL);
    g_autofree char *withdrawn = g_build_filename(folder, "withdrawn", NULL);
    bool has_results = write_back->recorder->results != NULL;
    Taking taking = {write_back, has_results ? versions : NULL, withdrawn, withdrawn_at};
    left_files_begin_lane(write_back->left);
    lane_take_changes(lane, take, &taking);
    g_autofree char *message = taking.error != NULL ? secrets_scrub(taking.error->message) : NULL;
    if (message != NULL)
        recorder_warn(write_back->recorder, "files-not-kept", "%s", message);
    g_clear_error(&taking.error);
}

typedef struct {
    GString *lines;
    size_t count;
} Listing;

static void append_path(GString *lines, const char *before, const char *path)
{
    g_autofree char *relative = path_for_display(path), *shown = secrets_scrub(relative);
    text_append_printable(g_string_append(lines, before), shown, TEXT_LINE);
}

static void add_to_listing(LeftOutcome outcome, const char *path, const char *kept, void *listings)
{
    Listing *listing = (Listing *)listings + outcome;
    if (++listing->count > MAX_LISTED)
        return;
    append_path(listing->lines, "\n  ", path);
    if (kept != NULL)
        append_path(listing->lines, ": ", kept);
}

void write_back_finish(WriteBack *write_back)
{
    static const struct {
        NoticeLevel level;
        const char *code, *text;
    } notices[LEFT_OUTCOMES] = {
        [LEFT_JOINED] = {NOTICE_INFO, "files-joined",
                         "Several lanes added lines to these files, which now have them all"},
        [LEFT_SUPERSEDED] = {NOTICE_INFO, "files-differ",
                             "Lanes left different contents in these files. Each has the newest, "
                             "and the other versions are kept"},
        [LEFT_REFUSED] = {NOTICE_WARNING, "files-not-written",
                          "These files changed outside the lanes during the run, or cannot be "
                          "written. What the tests left is kept"},
        [LEFT_LOST] = {NOTICE_WARNING, "files-not-kept",
                       "What tests left in these files could be neither written nor kept"},
    };
    Listing listings[LEFT_OUTCOMES];
    for (size_t i = 0; i < LEFT_OUTCOMES; i++)
        listings[i] = (Listing){g_string_new(NULL)};
    left_files_write(write_back->left, add_to_listing, listings);
    for (size_t i = 0; i < LEFT_OUTCOMES; i++) {
        g_autoptr(GString) lines = listings[i].lines;
        if (listings[i].count > MAX_LISTED)
            g_string_append_printf(lines, "\n  and %zu more", listings[i].count - MAX_LISTED);
        if (listings[i].count > 0)
            recorder_notice(write_back->recorder, notices[i].level, notices[i].code, "%s:%s",
                            notices[i].text, lines->str);
    }
}
