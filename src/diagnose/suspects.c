#include "diagnose/suspects.h"

#include "base/collections.h"

#include <string.h>

enum {
    LIKELIEST = 8, /* so few can be put in any order */
    MOST_IN_THREADS = 24,
    GUESSED_USEC = 20000,
    LEAST_WORD = 4,
};

Suspects suspects_new(const Test *target, int64_t most_usec)
{
    return (Suspects){target,
                      NULL,
                      g_ptr_array_new(),
                      g_hash_table_new(NULL, NULL),
                      g_hash_table_new(NULL, NULL),
                      most_usec,
                      g_ptr_array_new(),
                      g_ptr_array_new(),
                      g_ptr_array_new(),
                      g_ptr_array_new()};
}

void suspects_clear(Suspects *suspects)
{
    GPtrArray *lists[] = {suspects->all, suspects->in_request, suspects->in_lane,
                          suspects->in_threads, suspects->in_lanes};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        g_ptr_array_unref(lists[i]);
    g_hash_table_unref(suspects->apart);
    g_hash_table_unref(suspects->costs);
}

static void setup_clear(void *setup)
{
    g_ptr_array_unref(((Setup *)setup)->others);
}

GArray *setups_new(void)
{
    return array_new(sizeof(Setup), setup_clear);
}

static bool is_kin(const Test *a, const Test *b)
{
    return a->suite == b->suite && g_str_equal(a->class_name, b->class_name);
}

GPtrArray *suspects_near(const Suspects *suspects, bool same_class)
{
    GPtrArray *near = g_ptr_array_new();
    for (EACH(Test, test, suspects->all))
        if (same_class ? is_kin(test, suspects->target) : test->suite == suspects->target->suite)
            g_ptr_array_add(near, test);
    return near;
}

static bool may_join(const Suspects *suspects, TrialKind kind, const Test *test)
{
    return ((kind != TRIAL_THREADS && kind != TRIAL_LANE) ||
            !g_hash_table_contains(suspects->apart, test)) &&
           ((kind != TRIAL_THREADS && kind != TRIAL_WITH) ||
            test->suite == suspects->target->suite);
}

void setups_add_all(GArray *setups, const Suspects *suspects, TrialKind kind,
                    const GPtrArray *tests)
{
    /* From the end, so that what ran last is tried first. */
    GPtrArray *part = NULL;
    int64_t usec = 0;
    for (size_t i = tests->len; i-- > 0;) {
        if (!may_join(suspects, kind, tests->pdata[i]))
            continue;
        int64_t cost =
            (int64_t)GPOINTER_TO_SIZE(g_hash_table_lookup(suspects->costs, tests->pdata[i]));
        usec += cost = cost > 0 ? cost : GUESSED_USEC;
        if (part == NULL || usec > suspects->most_usec ||
            (kind == TRIAL_THREADS && part->len == MOST_IN_THREADS)) {
            g_array_append_val(setups, ((Setup){kind, part = g_ptr_array_new()}));
            usec = cost;
        }
        g_ptr_array_insert(part, 0, tests->pdata[i]);
    }
}

/* How many words of a name in PascalCase the text holds, which is in lower case. */
static int shared_words(const char *name, const char *text)
{
    int count = 0;
    for (size_t length; *name != '\0'; name += length) {
        length = 1 + strspn(name + 1, G_CSET_a_2_z);
        g_autofree char *word = g_ascii_strdown(name, (gssize)length);
        count += length >= LEAST_WORD && strstr(text, word) != NULL;
    }
    return count;
}

typedef struct {
    unsigned place;
    int score;
} Ranked;

static int likeliest_first(const void *left, const void *right)
{
    const Ranked *a = left, *b = right;
    return a->score != b->score ? b->score - a->score : (int)b->place - (int)a->place;
}

static int by_place(const void *left, const void *right)
{
    return (int)((const Ranked *)left)->place - (int)((const Ranked *)right)->place;
}

void setups_add_likeliest(GArray *setups, const Suspects *suspects, TrialKind kind,
                          const GPtrArray *tests)
{
    if (tests->len <= LIKELIEST)
        return;
    g_autofree char *told = g_strjoin(" ", suspects->target->name, suspects->message, NULL);
    g_autofree char *text = g_ascii_strdown(told, -1);
    g_autoptr(GArray) ranks = g_array_new(false, false, sizeof(Ranked));
    for (unsigned i = 0; i < tests->len; i++) {
        const Test *test = tests->pdata[i];
        g_autofree char *key = test_method_key(test);
        g_array_append_val(ranks,
                           ((Ranked){i, shared_words(key, text) + is_kin(test, suspects->target)}));
    }
    g_array_sort(ranks, likeliest_first);
    g_array_sort(g_array_set_size(ranks, LIKELIEST), by_place);
    g_autoptr(GPtrArray) few = g_ptr_array_new();
    for (size_t i = 0; i < ranks->len; i++)
        g_ptr_array_add(few, tests->pdata[g_array_index(ranks, Ranked, i).place]);
    setups_add_all(setups, suspects, kind, few);
}

void setups_add_half(GArray *setups, const Suspects *suspects, const GPtrArray *tests,
                     GRand *random)
{
    g_autoptr(GPtrArray) half = g_ptr_array_new();
    for (size_t i = 0; i < tests->len; i++)
        if (g_rand_boolean(random))
            g_ptr_array_add(half, tests->pdata[i]);
    setups_add_all(setups, suspects, TRIAL_AFTER, half);
}
