#include "watch/judge.h"
#include "watch/names.h"

#include "base/collections.h"

enum {
    HISTORIES = 2000,
    PATHS = 6,
    MOST_PER_PATH = JUDGE_TRUSTED_CANCELS + JUDGE_QUEUES,
};

static Reaction in_new_round(Judge *judge, const char *path, const char *origin)
{
    judge_begin_round(judge);
    return judge_change(judge, path, origin);
}

static void assert_tiers(Judge *judge, const char *path, int cancels)
{
    for (int i = 0; i < cancels + JUDGE_QUEUES; i++) {
        Reaction expected = i < cancels ? REACT_CANCEL : REACT_QUEUE;
        g_assert_cmpint(in_new_round(judge, path, NULL), ==, expected);
        g_assert_cmpint(judge_change(judge, path, NULL), ==, expected);
    }
    g_assert_cmpint(in_new_round(judge, path, NULL), ==, REACT_MUTE);
    g_assert_cmpint(judge_change(judge, path, NULL), ==, REACT_IGNORE);
    judge_complete_round(judge);
    judge_rest(judge);
}

static void test_a_generated_file_is_muted_until_it_is_saved(void)
{
    Judge *judge = judge_new();
    assert_tiers(judge, "/w/Version.cs", JUDGE_CANCELS);
    g_assert_cmpint(in_new_round(judge, "/w/Version.cs", NULL), ==, REACT_IGNORE);
    judge_rest(judge);
    g_assert_cmpint(judge_change(judge, "/w/Version.cs", NULL), ==, REACT_CANCEL);
    assert_tiers(judge, "/w/Version.cs", JUDGE_CANCELS);
    judge_free(judge);
}

static void test_the_users_files_are_trusted(void)
{
    Judge *judge = judge_new();
    judge_change(judge, "/w/Saved.cs", NULL);
    assert_tiers(judge, "/w/Saved.cs", JUDGE_TRUSTED_CANCELS);
    assert_tiers(judge, "/w/LeftAlone.cs", JUDGE_TRUSTED_CANCELS);
    judge_free(judge);
}

static void test_claims(void)
{
    Judge *judge = judge_new();
    judge_claim(judge, "/w/app.db", false);
    judge_claim(judge, "/w/data", true);
    g_assert_cmpint(judge_change(judge, "/w/app.db", NULL), ==, REACT_IGNORE);
    judge_begin_round(judge);
    g_assert_cmpint(judge_change(judge, "/w/data/a/new.png", "/w/data"), ==, REACT_IGNORE);
    g_assert_cmpint(judge_change(judge, "/w/data/old.json", NULL), ==, REACT_QUEUE);
    g_assert_cmpint(judge_change(judge, "/w/data/New.cs", "/w/data"), ==, REACT_CANCEL);
    g_assert_cmpint(judge_change(judge, "/w/database", "/w"), ==, REACT_CANCEL);
    judge_drop_claims(judge);
    g_assert_cmpint(judge_change(judge, "/w/app.db", NULL), ==, REACT_CANCEL);
    judge_free(judge);
}

/* Each round writes some of the paths, or new names, in any order. Returns the number of rounds. */
static int play_chain(Judge *judge, GRand *random)
{
    static unsigned serial;
    int rounds = 0;
    for (Reaction worst = REACT_QUEUE; worst >= REACT_QUEUE; rounds++) {
        judge_begin_round(judge);
        worst = REACT_IGNORE;
        for (int left = g_rand_int_range(random, 1, 5); left > 0 && worst != REACT_CANCEL; left--) {
            int which = g_rand_int_range(random, 0, PATHS);
            g_autofree char *path = which < 2
                                        ? g_strdup_printf("/w/%u.%s", serial++, which ? "cs" : "x")
                                        : g_strdup_printf("/w/old-%d", which);
            Reaction reaction = judge_change(judge, path, which < 2 ? "/w" : NULL);
            worst = MAX(worst, reaction);
        }
        if (worst != REACT_CANCEL)
            judge_complete_round(judge);
        g_assert_cmpint(rounds, <=, PATHS * MOST_PER_PATH);
    }
    return rounds;
}

/* Whatever the rounds write, they come to rest. A save then counts, and so does one in a round. */
static void test_rounds_end_and_saves_count(void)
{
    for (unsigned seed = 0; seed < HISTORIES; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        Judge *judge = judge_new();
        for (int chain = 0; chain < 4; chain++) {
            play_chain(judge, random);
            g_assert_cmpint(in_new_round(judge, "/w/Mine.cs", NULL), ==, REACT_CANCEL);
            judge_rest(judge);
            g_autofree char *path =
                g_strdup_printf("/w/old-%d", g_rand_int_range(random, 2, PATHS));
            g_assert_cmpint(judge_change(judge, path, NULL), ==, REACT_CANCEL);
        }
        judge_free(judge);
    }
}

static void test_names(void)
{
    for (const char *const *name = WORDS(".A.cs.swp", ".A.cs.swx", "4913", "A.cs~", ".#A.cs",
                                         "#A.cs#", "A.cs___jb_tmp___", "msbuild.binlog", "app.log");
         *name != NULL; name++)
        g_assert_true(name_is_noise(*name));
    for (const char *const *name = WORDS("A.cs", ".editorconfig", ".runsettings", "Catalog");
         *name != NULL; name++)
        g_assert_false(name_is_noise(*name));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/judge/muted-until-saved", test_a_generated_file_is_muted_until_it_is_saved);
    g_test_add_func("/judge/trust", test_the_users_files_are_trusted);
    g_test_add_func("/judge/claims", test_claims);
    g_test_add_func("/judge/rounds-end-and-saves-count", test_rounds_end_and_saves_count);
    g_test_add_func("/judge/names", test_names);
    return g_test_run();
}
