#include "lock/lock.h"

#include "../project/tree.h"

enum {
    MAX_WAITERS = 12,
    STEPS = 2000,
};

typedef struct {
    Lock *lock;
    bool exclusive;
} Waiter;

static void compare_with_model(const GArray *queue)
{
    g_autoptr(GArray) entries = lock_entries(".", NULL);
    g_assert_cmpuint(entries->len, ==, queue->len);
    bool exclusive_ahead = false;
    for (size_t i = 0; i < queue->len; i++) {
        const Waiter *waiter = &g_array_index(queue, Waiter, i);
        bool holds = waiter->exclusive ? i == 0 : !exclusive_ahead;
        g_autofree char *obstacle = lock_obstacle(waiter->lock);
        g_assert_cmpint(obstacle == NULL, ==, holds);
        g_assert_cmpint(g_array_index(entries, LockEntry, i).holds, ==, holds);
        g_assert_cmpint(g_array_index(entries, LockEntry, i).exclusive, ==, waiter->exclusive);
        exclusive_ahead |= waiter->exclusive;
    }
}

static void waiter_clear(void *waiter)
{
    lock_free(((Waiter *)waiter)->lock);
}

static void test_first_come_first_served(Tree *tree, const void *unused)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    g_autoptr(GArray) queue = g_array_new(false, false, sizeof(Waiter));
    g_array_set_clear_func(queue, waiter_clear);
    for (int step = 0; step < STEPS; step++) {
        unsigned index = g_rand_int_range(random, 0, MAX_WAITERS);
        if (index >= queue->len) {
            Waiter waiter = {.exclusive = g_rand_int_range(random, 0, 3) == 0};
            waiter.lock = lock_join(".", waiter.exclusive, NULL);
            g_array_append_val(queue, waiter);
        } else if (index == 0 && g_rand_boolean(random)) {
            lock_share(g_array_index(queue, Waiter, 0).lock);
            g_array_index(queue, Waiter, 0).exclusive = false;
        } else {
            g_array_remove_index(queue, index);
        }
        compare_with_model(queue);
    }
}

static void test_nested_outlives_its_holder(Tree *tree, const void *unused)
{
    Lock *outer = lock_join(".", true, NULL);
    g_autoptr(Lock) waiter = lock_join(".", false, NULL);
    g_assert_true(lock_wait(outer, 1, -1, NULL));
    Lock *inner = lock_join(".", true, NULL);
    g_assert_true(lock_wait(inner, 1, -1, NULL));

    lock_free(outer);
    g_autoptr(GError) error = NULL;
    g_assert_false(lock_wait(waiter, 1, -1, &error));
    assert_failure(error, EXIT_SETUP, "--lock-timeout");
    lock_free(inner);
    g_assert_true(lock_wait(waiter, 1, -1, NULL));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    tree_add_test("/lock/first-come-first-served", test_first_come_first_served);
    tree_add_test("/lock/nested-outlives-its-holder", test_nested_outlives_its_holder);
    return g_test_run();
}
