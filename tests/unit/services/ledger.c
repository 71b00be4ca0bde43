#include "services/ledger.h"

#include "base/files.h"

#define RUN "20300101-235959-0badcafe"

static const LedgerKey key = {"my.db", "localhost:1433"};

static unsigned count_abandoned(const char *folder, LedgerKey wanted)
{
    g_autoptr(GPtrArray) entries = ledger_take_abandoned(folder, wanted, 10);
    return entries->len;
}

static void test_only_the_abandoned_with_that_key(void)
{
    g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
    LedgerEntry *entry = ledger_add(folder, key, RUN, 12, NULL);
    ledger_mark_made(entry);
    g_assert_cmpuint(count_abandoned(folder, key), ==, 0);
    g_assert_null(ledger_add(folder, key, RUN, 12, NULL));
    ledger_entry_free(entry);
    g_assert_cmpuint(count_abandoned(folder, (LedgerKey){"db", key.place}), ==, 0);
    g_assert_cmpuint(count_abandoned(folder, (LedgerKey){key.service, "localhost:143"}), ==, 0);

    g_autoptr(GPtrArray) taken = ledger_take_abandoned(folder, key, 10);
    g_assert_cmpuint(taken->len, ==, 1);
    entry = taken->pdata[0];
    g_assert_cmpstr(entry->run, ==, RUN);
    g_assert_true(entry->lane == 12 && entry->is_made);
    g_assert_cmpuint(count_abandoned(folder, key), ==, 0);
    tree_remove(folder);
}

static void test_other_files_stand_for_nothing(void)
{
    g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
    ledger_entry_free(ledger_add(folder, key, "master; --", 1, NULL));
    g_autofree char *empty = g_strconcat(folder, "/" RUN ".2.my.db", NULL);
    g_file_set_contents(empty, "", 0, NULL);
    ledger_entry_free(ledger_add(folder, key, RUN, 3, NULL));

    g_autoptr(GPtrArray) taken = ledger_take_abandoned(folder, key, 10);
    g_assert_cmpuint(taken->len, ==, 1);
    const LedgerEntry *entry = taken->pdata[0];
    g_assert_true(entry->lane == 3 && !entry->is_made);
    tree_remove(folder);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/ledger/only-the-abandoned-with-that-key",
                    test_only_the_abandoned_with_that_key);
    g_test_add_func("/ledger/other-files-stand-for-nothing", test_other_files_stand_for_nothing);
    return g_test_run();
}
