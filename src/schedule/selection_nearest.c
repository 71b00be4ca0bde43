#include "schedule/selection_nearest.h"

#include "base/collections.h"
#include "base/text.h"

#include <string.h>

/* Edit distance is quadratic, so a count of shared letter pairs picks the few that get it. */
enum {
    SHORTLIST = 64,
    MAX_LENGTH = 512,
    PAIRS = 64 * 64,
};

typedef struct {
    size_t word_length;
    bool word_has[PAIRS];
    char *names[SHORTLIST + 1];
    int costs[SHORTLIST]; /* rising */
    size_t count;
} Shortlist;

/* Keeps digits apart from letters, and ignores the case of ASCII. */
static size_t symbol(char character)
{
    return (size_t)(character & 0x1F) | (character & 0x40) >> 1;
}

static size_t pair_at(const char *at)
{
    return symbol(at[0]) * 64 + symbol(at[1]);
}

static bool is_listed(const Shortlist *list, const char *name, size_t length, int cost)
{
    for (size_t i = 0; i < list->count && list->costs[i] <= cost; i++)
        if (list->costs[i] == cost && strncmp(list->names[i], name, length) == 0 &&
            list->names[i][length] == '\0')
            return true;
    return false;
}

static void consider(Shortlist *list, const char *name, size_t length)
{
    if (length == 0 || length > MAX_LENGTH)
        return;
    int cost = ABS((int)length - (int)list->word_length);
    for (size_t i = 0; i + 1 < length; i++)
        cost += !list->word_has[pair_at(name + i)];
    bool is_full = list->count == SHORTLIST;
    if ((is_full && cost >= list->costs[SHORTLIST - 1]) || is_listed(list, name, length, cost))
        return;
    if (is_full)
        g_free(list->names[--list->count]);
    size_t place = list->count++;
    for (; place > 0 && list->costs[place - 1] > cost; place--) {
        list->names[place] = list->names[place - 1];
        list->costs[place] = list->costs[place - 1];
    }
    list->names[place] = g_strndup(name, length);
    list->costs[place] = cost;
}

/* Considers each run of dotted parts that has `dots` dots, or all of a name that has fewer. */
static void consider_parts(Shortlist *list, const char *name, size_t length, size_t dots)
{
    const char *start = name;
    const char *end = name + length;
    size_t passed = 0;
    for (const char *dot = name; (dot = memchr(dot, '.', end - dot)) != NULL; dot++) {
        if (passed++ < dots)
            continue;
        consider(list, start, dot - start);
        start += strcspn(start, ".") + 1;
    }
    consider(list, start, end - start);
}

static void consider_facts(Shortlist *list, const QueryNode *term, const GPtrArray *all_facts)
{
    size_t dots = 0;
    for (const char *at = term->wanted.value; *at != '\0'; at++)
        dots += *at == '.';
    const char *stops = strchr(term->wanted.value, '(') == NULL ? "(" : "";
    for (EACH(const QueryFacts, own, all_facts)) {
        const GArray *facts = own->list;
        for (EACH_AT(const QueryFact, fact, facts)) {
            if (fact->property != term->wanted.property || fact->kind == QUERY_FACT_ABSENT)
                continue;
            if (term->kind == QUERY_CONTAINS)
                consider_parts(list, fact->value, strcspn(fact->value, stops), dots);
            else
                consider(list, fact->value, strlen(fact->value));
        }
    }
}

char *nearest_value(const QueryNode *term, const GPtrArray *all_facts)
{
    g_autofree char *word = g_strndup(term->wanted.value, MAX_LENGTH);
    Shortlist list = {.word_length = strlen(word)};
    for (size_t i = 0; i + 1 < list.word_length; i++)
        list.word_has[pair_at(word + i)] = true;
    consider_facts(&list, term, all_facts);
    char *nearest = g_strdup(text_nearest(word, (const char *const *)list.names, NULL));
    for (size_t i = 0; i < list.count; i++)
        g_free(list.names[i]);
    return nearest;
}
