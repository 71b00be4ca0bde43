#include "affected/path_uses.h"

#include "affected/environment.h"
#include "base/collections.h"
#include "base/files.h"
#include "base/text.h"

#include <fcntl.h>
#include <unistd.h>

/* A guid that was drawn at random. */
#define RANDOM_NAME "[0-9a-f]{8}-?[0-9a-f]{4}-?4[0-9a-f]{3}-?[89ab][0-9a-f]{3}-?[0-9a-f]{12}"
/* The form of Path.GetRandomFileName. */
#define SHORT_NAME                                                                                 \
    "[a-z0-5]{8}\\.(?!txt|xml|yml|log|tmp|dat|bin|csv|pid|ini|cfg|zip|sql|lck|out)[a-z0-5]{3}$"
/* A time to the millisecond, or such a name that is no word. */
#define GENERATED_NAME "\\d{13}|^(?=.*(\\d[a-z]|[b-df-hj-np-tv-z0-5]{4}))" SHORT_NAME
/* These may be fixed names too. */
#define TEMPORARY_NAME "(?=[0-9a-f]*\\d)[0-9a-f]{8}|\\d{5}|^" SHORT_NAME
/* What mkstemp and mkdtemp put in the place of XXXXXX. */
#define TEMPLATE_NAME "[[:alnum:]]{6}(\\.\\w+)?$"

enum {
    MAX_PATHS = 100000,
    MAX_SCRIPT_HEADING = 256,
    MAX_LOOKED_AT_BYTES = 1 << 20, /* of a larger file that is only looked at, the size counts */
};

/* What a host needs of one path, as it spelled that. */
enum {
    NEEDS_STATUS = 1,
    NEEDS_CONTENT = 2,
    NEEDS_LISTING = 4,
    NEEDS_CODE_LISTING = 8,
    NEEDS_NO_CHANGE = 16,
    NEEDS_ALL_BELOW = 32,
};

typedef struct {
    InputLogEntry first;  /* what the host found there; empty for a folder that it only wrote in */
    const unsigned *done; /* of its resolved path */
    unsigned needs, earlier_needs; /* the second, before its latest entry */
                                   /* What it came to, for the needs and deeds in `settled`. */
    unsigned settled;
    Trace trace;
} Use;

/* What the host has done to a path. */
enum {
    IS_WRITTEN = 1,
    IS_REMOVED = 2,
    IS_OWN = 4, /* all that is there is the host's work */
    IS_MADE = 8,
    IS_OPENED_NEW = 16, /* by a call that would have opened an earlier file too */
    IS_LOOKED_AT = 32,  /* by a call that tells its size */
};

struct PathUses {
    Current *current;
    int64_t started_at;
    GHashTable *uses;  /* by the given path */
    GHashTable *deeds; /* by the resolved one */
};

static void use_free(void *data)
{
    Use *use = data;
    g_ptr_array_unref(use->trace.inputs);
    g_free(use->trace.fault);
    g_free(use);
}

PathUses *path_uses_new(Current *current, int64_t started_at)
{
    return NEW(PathUses, current, started_at, table_by_text(use_free), table_by_text(g_free));
}

void path_uses_free(PathUses *uses)
{
    g_hash_table_unref(uses->uses);
    g_hash_table_unref(uses->deeds);
    g_free(uses);
}

static bool is_own(const PathUses *uses, const char *path)
{
    g_autofree char *above = g_strdup(path);
    for (char *end = above + strlen(above); end != NULL && end > above; end = strrchr(above, '/')) {
        *end = '\0';
        const unsigned *done = g_hash_table_lookup(uses->deeds, above);
        if (done != NULL && (*done & IS_OWN) != 0)
            return true;
    }
    return false;
}

static unsigned *deeds_of(PathUses *uses, const char *path)
{
    unsigned *done = g_hash_table_lookup(uses->deeds, path);
    if (done == NULL)
        g_hash_table_insert(uses->deeds, g_strdup(path), done = g_new0(unsigned, 1));
    return done;
}

static Use *use_of(PathUses *uses, const char *path, const InputLogEntry *entry,
                   const unsigned *done)
{
    Use *use = g_hash_table_lookup(uses->uses, path);
    if (use == NULL)
        g_hash_table_insert(uses->uses, g_strdup(path),
                            use = NEW(Use, *entry, done, .trace = {g_ptr_array_new()}));
    return use;
}

static unsigned needs_of(const InputLogEntry *entry, ReadBy by)
{
    unsigned uses = entry->uses, mode = entry->mode;
    if (S_ISDIR(mode) && (uses & (USE_READS | USE_REMOVES)) != 0)
        return NEEDS_STATUS | ((uses & USE_MOVES) != 0  ? NEEDS_ALL_BELOW
                               : by == READ_BY_PLATFORM ? NEEDS_CODE_LISTING
                                                        : NEEDS_LISTING);
    if (mode != 0 && (uses & USE_READS) != 0)
        return NEEDS_STATUS | (by == READ_AS_CODE ? NEEDS_NO_CHANGE : NEEDS_CONTENT);
    /* To write a file, it need not matter whether one was there. */
    bool only_writes = (uses & USE_WRITES) != 0 && (uses & USE_READS) == 0 &&
                       (uses & (USE_CREATES | USE_REPLACES)) != 0;
    return only_writes && (mode == 0 || (S_ISREG(mode) && (mode & S_IWUSR) != 0)) ? 0
                                                                                  : NEEDS_STATUS;
}

/* The log does not tell whether a call worked, so only what cannot well fail makes a path the
 * host's own. */
static unsigned deeds_in(const InputLogEntry *entry)
{
    unsigned uses = entry->uses, mode = entry->mode;
    bool is_made = mode == 0 && (uses & USE_CREATES) != 0,
         is_unsure = (uses & (USE_READS | USE_WRITES | USE_REPLACES)) == USE_WRITES;
    bool is_replaced = (uses & USE_REPLACES) != 0 && S_ISREG(mode) && (mode & S_IWUSR) != 0;
    return ((uses & (USE_WRITES | USE_REPLACES)) != 0 ? IS_WRITTEN : 0) |
           ((uses & USE_REMOVES) != 0 ? IS_REMOVED : 0) | (is_made ? IS_MADE : 0) |
           ((uses & ~(PATH_IS_LINK | PATH_IS_PRIVATE)) == 0 && mode != 0 ? IS_LOOKED_AT : 0) |
           (is_made && is_unsure     ? IS_OPENED_NEW
            : is_made || is_replaced ? IS_OWN
                                     : 0);
}

static bool is_above_tree(const PathUses *uses, const char *path)
{
    const Places *places = &uses->current->places;
    return places_are_below(places, path) && places_shorten(places, path)[0] == '/';
}

/* NUnit lists every folder above the tests in search of an IDE, and so looks at each link there. */
static bool is_platform_search(const PathUses *uses, const InputLogEntry *entry, const char *path)
{
    g_autofree char *folder =
        (entry->uses & ~PATH_IS_PRIVATE) == PATH_IS_LINK ? g_path_get_dirname(path) : NULL;
    const Use *above = folder != NULL ? g_hash_table_lookup(uses->uses, folder) : NULL;
    return above != NULL && above->needs == (NEEDS_STATUS | NEEDS_CODE_LISTING) &&
           is_above_tree(uses, folder);
}

bool path_uses_add(PathUses *uses, const InputLogEntry *entry, const char *given,
                   const char *resolved, ReadBy by)
{
    Use *known = g_hash_table_lookup(uses->uses, given);
    if (known != NULL && entry->token == PATH_WAS_NOT_READ && (entry->mode & S_IWUSR) != 0)
        known->needs = known->earlier_needs;
    else if (known != NULL)
        known->earlier_needs = known->needs;
    if (is_own(uses, resolved) || is_platform_search(uses, entry, given))
        return false;
    unsigned *done = deeds_of(uses, resolved);
    /* It may have made a link to what is not its own. */
    Use *use = use_of(uses, !g_str_equal(given, resolved) && is_own(uses, given) ? resolved : given,
                      entry, done);
    if ((*done & IS_OPENED_NEW) != 0 && (entry->uses & (USE_WRITES | USE_READS)) != USE_WRITES) {
        use->needs |= NEEDS_STATUS;
        *done |= IS_OWN;
        return false;
    }
    use->needs |= needs_of(entry, by);
    if ((entry->uses & (USE_CREATES | USE_REPLACES)) != 0) {
        g_autofree char *folder = g_path_get_dirname(given);
        if (!is_own(uses, folder))
            use_of(uses, folder, &(InputLogEntry){0}, deeds_of(uses, folder))->needs |=
                NEEDS_STATUS;
    }
    /* Another process has put it there, or changed it, since the host first looked. */
    if ((entry->uses & USE_READS) != 0 && S_ISREG(entry->mode) && (*done & IS_WRITTEN) == 0 &&
        (!S_ISREG(use->first.mode) || use->done != done ||
         entry->modified_usec != use->first.modified_usec))
        use->first = (InputLogEntry){.mode = entry->mode, .size = -1};
    *done |= deeds_in(entry);
    return true;
}

static void spoil(Use *use, const char *before, const char *path, const char *after)
{
    g_autofree char *shown = path_for_display(path),
                    *fault = g_strconcat(before, shown, after, NULL);
    trace_spoil(&use->trace, fault);
}

static void add(const PathUses *uses, Use *use, const char *path, const Input *input)
{
    const char *other_name = places_by_going_up(&uses->current->places, path);
    g_ptr_array_add(use->trace.inputs, (Input *)input);
    if (other_name != NULL)
        g_ptr_array_add(
            use->trace.inputs,
            (Input *)records_input(uses->current->records,
                                   (Input){input->kind, other_name, input->key, input->value}));
}

static void add_current(const PathUses *uses, Use *use, const char *path, InputKind kind,
                        uint64_t key)
{
    add(uses, use, path,
        current_input(uses->current, kind, places_shorten(&uses->current->places, path), key));
}

/* What another host has left in the lane says nothing about the machine, from which the next run
 * starts. But the machine may have changed since the host looked. */
static bool goes_by_machine(const PathUses *uses, const Use *use, const char *path)
{
    const InputLogEntry *first = &use->first;
    struct stat now;
    if ((first->uses & PATH_IS_PRIVATE) == 0 || first->length == 0)
        return first->length == 0 && first->mode == 0;
    if (lstat(path, &now) != 0)
        return first->mode == 0 || first->modified_usec >= uses->started_at;
    return timespec_usec(now.st_ctim) < uses->started_at;
}

/* `value` is what the host found, before it changed anything. */
static void add_as_found(const PathUses *uses, Use *use, const char *path, InputKind kind,
                         uint64_t value)
{
    Current *current = uses->current;
    if (goes_by_machine(uses, use, path))
        add_current(uses, use, path, kind, 0);
    else
        add(uses, use, path,
            records_input(current->records,
                          (Input){kind, places_shorten(&current->places, path), 0, value}));
}

static void add_status(const PathUses *uses, Use *use, const char *path)
{
    const InputLogEntry *first = &use->first;
    add_as_found(
        uses, use, path, INPUT_STATUS,
        current_status(uses->current, path, first->mode, (first->uses & PATH_IS_LINK) != 0));
}

static bool is_unchanged(const PathUses *uses, const Use *use, const char *path)
{
    struct stat now;
    return stat(path, &now) == 0 && timespec_usec(now.st_ctim) < uses->started_at &&
           (S_ISDIR(use->first.mode) || (now.st_size == use->first.size &&
                                         timespec_usec(now.st_mtim) == use->first.modified_usec));
}

/* The kernel reads that by itself. */
static void add_interpreter(const PathUses *uses, Use *use, const char *path)
{
    char heading[MAX_SCRIPT_HEADING] = "";
    autofd int fd = (use->first.mode & S_IXUSR) != 0 ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0 || read(fd, heading, sizeof heading - 1) < 0 || !g_str_has_prefix(heading, "#!"))
        return;
    char *program = heading + strspn(heading, "#! \t");
    program[strcspn(program, " \t\r\n")] = '\0';
    add_current(uses, use, program, INPUT_CONTENT, 0);
}

/* Only stack traces use them, and their lines move with every comment. */
static bool is_symbols(const PathUses *uses, const char *path)
{
    g_autofree char *assembly =
        g_str_has_suffix(path, ".pdb")
            ? g_strdup_printf("%.*s.dll", (int)(strrchr(path, '.') - path), path)
            : NULL;
    return assembly != NULL && file_cache_built_code(uses->current->files, assembly) != NULL;
}

static void add_contents(const PathUses *uses, Use *use, const char *path)
{
    unsigned needs = use->needs, mode = use->first.mode;
    bool is_changed_by_host = (*use->done & ~IS_LOOKED_AT) != 0;
    /* A program may go by the time or the size of a file that it only looks at. */
    bool is_looked_at = needs == NEEDS_STATUS && S_ISREG(mode) && !path_is_code(path) &&
                        (!is_changed_by_host || (*use->done & IS_LOOKED_AT) != 0);
    if ((needs == NEEDS_STATUS && !is_looked_at) || is_symbols(uses, path))
        return;
    if (is_looked_at && is_changed_by_host) {
        add_as_found(uses, use, path, INPUT_SIZE, use->first.size);
        return;
    }
    if ((needs & NEEDS_CONTENT) != 0 && !S_ISREG(mode))
        spoil(use, "it reads ", path, ", which is no ordinary file");
    if (!is_looked_at && S_ISREG(mode) && use->first.size > MAX_INPUT_BYTES)
        spoil(use, "it reads ", path, ", which is over 1 GiB");
    if (use->trace.fault != NULL)
        return;
    if ((needs & NEEDS_CONTENT) != 0 || is_looked_at)
        add_current(
            uses, use, path,
            is_looked_at && use->first.size > MAX_LOOKED_AT_BYTES ? INPUT_SIZE : INPUT_CONTENT, 0);
    if ((needs & NEEDS_CONTENT) != 0)
        add_interpreter(uses, use, path);
    if ((needs & (NEEDS_LISTING | NEEDS_CODE_LISTING)) != 0)
        add_current(uses, use, path, INPUT_LISTING, (needs & NEEDS_LISTING) == 0);
    bool may_differ = (needs & ~NEEDS_STATUS) == NEEDS_CODE_LISTING ||
                      (is_looked_at && goes_by_machine(uses, use, path));
    if ((needs & NEEDS_ALL_BELOW) != 0)
        spoil(use, "it moves the folder ", path, "");
    else if (!may_differ && !is_unchanged(uses, use, path))
        spoil(use, "it reads ", path, ", which changed during the run");
}

/* The next run makes up another name. One that only looks random is taken for a fixed one if the
 * host looked for it before it made it. */
static bool is_scratch(const Places *places, const Use *use, const char *path)
{
    static GRegex *template, *random, *generated, *temporary;
    if (use->first.mode != 0 || (*use->done & IS_MADE) == 0)
        return false;
    bool is_temporary =
        places_shorten(places, path)[0] == '/' &&
        (path_inside(path, "/tmp") != NULL || path_inside(path, g_get_tmp_dir()) != NULL);
    if (is_temporary && use->first.token == PATH_IS_OWNER_ONLY &&
        text_matches_cached(&template, TEMPLATE_NAME, path))
        return true;
    const char *name = strrchr(path, '/') + 1;
    if (text_matches_cached(&random, RANDOM_NAME, name))
        return true;
    return is_temporary && (text_matches_cached(&generated, GENERATED_NAME, name) ||
                            ((use->first.uses & USE_CREATES) != 0 &&
                             text_matches_cached(&temporary, TEMPORARY_NAME, name)));
}

static void settle(const PathUses *uses, Use *use, const char *path)
{
    const Places *places = &uses->current->places;
    g_ptr_array_set_size(use->trace.inputs, 0);
    g_clear_pointer(&use->trace.fault, g_free);
    /* A shell looks at the folder that its user was in before. */
    if (use->needs == 0 ||
        (use->needs == NEEDS_STATUS && g_strcmp0(path, g_getenv("OLDPWD")) == 0 &&
         places_shorten(places, path)[0] == '/') ||
        is_scratch(places, use, path) || places_ignore(places, path) ||
        ((use->needs & NEEDS_LISTING) == 0 && places_is_for_results(places, path)) ||
        (use->needs == NEEDS_STATUS && places_are_below(places, path)) ||
        (use->needs == (NEEDS_STATUS | NEEDS_CODE_LISTING) && is_above_tree(uses, path)))
        return;
    if (text_holds_secret(places_shorten(places, path))) {
        trace_spoil(&use->trace, "it uses a path that holds the value of a variable or a setting");
        return;
    }
    if (!places_are_below(places, path))
        add_status(uses, use, path);
    add_contents(uses, use, path);
}

void path_uses_collect(PathUses *uses, Trace *trace)
{
    if (g_hash_table_size(uses->uses) > MAX_PATHS) {
        trace_spoil(trace, "it uses more than 100,000 paths");
        return;
    }
    TABLE_FOREACH(uses->uses, path, value) {
        Use *use = value;
        unsigned state = use->needs << 8 | *use->done;
        if (use->settled != state)
            settle(uses, use, path);
        use->settled = state;
        g_ptr_array_extend(trace->inputs, use->trace.inputs, NULL, NULL);
        trace_spoil(trace, use->trace.fault);
    }
}
