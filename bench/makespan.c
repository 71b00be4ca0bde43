/* Replays the classes of a report on the scheduler, which knows their times only to within 20%.
 * Prints the mean and the worst makespan over the bound, for each number of lanes. */
#include "../tests/unit/schedule/simulation.h"
#include "import/durations.h"

#include <stdio.h>

enum {
    ROUNDS = 100
};

static double replay(const Durations *durations, int lanes, int seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_auto(Simulation) run = {.lanes = lanes, .costs_known = true};
    for (size_t i = 0; i < durations->classes->len; i++) {
        const ClassDuration *class = durations->classes->pdata[i];
        double usec = (double)class->usec * g_rand_double_range(random, 0.8, 1.2);
        simulation_add(&run, 0, (int)class->tests, (int64_t)usec, true)->expected_usec =
            class->usec;
    }
    return simulate_ratio(&run);
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    Durations *durations = argc == 2 ? durations_from_path(argv[1], &error) : NULL;
    if (durations == NULL) {
        fprintf(stderr, "%s\n", error != NULL ? error->message : "usage: makespan REPORT");
        return 1;
    }
    for (int lanes = 4; lanes <= MAX_LANES; lanes *= 2) {
        double mean = 0, worst = 0;
        for (int seed = 0; seed < ROUNDS; seed++) {
            double ratio = replay(durations, lanes, seed);
            mean += ratio / ROUNDS;
            worst = MAX(worst, ratio);
        }
        printf("%d %.3f %.3f\n", lanes, mean, worst);
    }
    durations_free(durations);
    return 0;
}
