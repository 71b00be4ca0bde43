#include "run/work/sharing_report.h"

#include "base/collections.h"
#include "base/files.h"
#include "base/text.h"
#include "config/sharing_advice.h"
#include "project/paths.h"

#include <string.h>

enum {
    MAX_ADVISED = 5
};

static void append_lines(GString *text, const char *heading, const char *lines)
{
    g_auto(GStrv) each = g_strsplit(lines, "\n", -1);
    g_string_append_printf(text, "\n%s", heading);
    for (char **line = each; *line != NULL && **line != '\0'; line++)
        g_string_append_printf(text, "\n  %s", *line);
}

/* Returns how many of the selected units it holds together. */
static size_t append_cost(GString *text, const SuiteSharing *sharing, const SharedUse *use,
                          GHashTable *unit_results, int width)
{
    size_t count = 0;
    int64_t usec = 0, longest = 0;
    for (EACH(const Unit, unit, sharing->planned->units)) {
        const Tally *results = g_hash_table_lookup(unit_results, unit);
        if (results == NULL || !(use->is_whole || g_hash_table_contains(use->units, unit->name)))
            continue;
        count++;
        usec += results->test_usec;
        longest = MAX(longest, results->test_usec);
    }
    g_autofree char *name = path_for_display(use->name);
    g_autofree char *time = text_duration(usec), *least = text_duration(MAX(longest, usec / width));
    g_string_append_printf(
        text,
        "%zu of the %u units of %s were held to one host, as %s %s%s. Their tests took %s, and "
        "could take as little as %s side by side.",
        count, sharing->planned->units->len, sharing->planned->suite->label,
        use->is_whole ? "its set-up or teardown uses" : "they share",
        use->kind == SHARED_MUTEX ? "the mutex Global\\" : "", name, time, least);
    return count;
}

static void advise(const Plan *plan, const SharingFound *found, GString *text, GHashTable *names)
{
    g_autofree char *here = path_resolve(".");
    const char *folder = plan->info->config->folder;
    g_auto(SharingAdvice) advice =
        sharing_advice_make(found, folder != NULL ? folder : here, names);
    if (found->kind == SHARED_PATH && plan->isolation.kind != LANE_NAMESPACES)
        g_clear_pointer(&advice.own, g_free);
    if (advice.own != NULL)
        append_lines(text, "To give each lane its own, add to lanes.ini:", advice.own);
    if (advice.shared != NULL)
        append_lines(text,
                     advice.own != NULL ? "Or, if tests can use it at the same time:"
                     : found->is_whole
                         ? "If it does no harm when that happens for each batch, add to lanes.ini:"
                         : "If hosts can use it at the same time, add to lanes.ini:",
                     advice.shared);
    g_autofree char *code = g_strconcat("shared-", shared_kind_names[found->kind], NULL);
    recorder_notice(plan->recorder, NOTICE_ADVICE, code, "%s", text->str);
}

static void mention_public_servers(const Plan *plan, GHashTable *servers)
{
    g_autofree char **names = (char **)g_hash_table_get_keys_as_array(servers, NULL);
    qsort((void *)names, g_hash_table_size(servers), sizeof *names, compare_strings);
    names[MIN(g_hash_table_size(servers), MAX_ADVISED)] = NULL;
    g_autofree char *list = g_strjoinv(", ", names);
    if (names[0] != NULL && plan->width > 1)
        recorder_notice(plan->recorder, NOTICE_ADVICE, "public-servers",
                        "Tests used %s%s, which lanes takes to be made for many clients at once. "
                        "A [resource] can limit them.",
                        list, g_hash_table_size(servers) > MAX_ADVISED ? " and more" : "");
}

void sharing_report(const Conflicts *conflicts, GHashTable *unit_results, bool advises)
{
    const Plan *plan = conflicts->dispatcher->plan;
    g_autoptr(GHashTable) names = table_by_text(NULL);
    for (EACH(const ServiceConfig, service, plan->info->config->services))
        g_hash_table_add(names, g_strdup(service->name));
    int advised = 0;
    advises = advises && plan->recorder->stop->cause == STOP_NONE;
    for (EACH(const PlannedSuite, planned, plan->suites)) {
        const SuiteSharing *sharing = conflicts_sharing(conflicts, planned->suite);
        for (EACH(const SharedUse, use, sharing->uses)) {
            if (!use->is_seen && g_hash_table_lookup(sharing->claims->watched, use->name) == NULL)
                continue;
            g_autofree const char **units =
                (const char **)g_hash_table_get_keys_as_array(use->units, NULL);
            qsort((void *)units, g_hash_table_size(use->units), sizeof *units, compare_strings);
            SharingFound found = {planned->suite->label, use->kind, use->name, units,
                                  use->is_whole};
            recorder_emit(plan->recorder, &(Event){EVENT_SHARING_FOUND, .sharing_found = found});
            g_autoptr(GString) text = g_string_new(NULL);
            if (advises && !use->is_copied && !planned->is_quick && plan->width > 1 &&
                append_cost(text, sharing, use, unit_results, plan->width) > 1 &&
                advised++ < MAX_ADVISED)
                advise(plan, &found, text, names);
        }
    }
    if (advises)
        mention_public_servers(plan, conflicts->dispatcher->monitors->claims.public_servers);
}
