/* Tells a user's saves from what a round itself writes in the tree. It reads no file and no clock.
 *
 * What tests and services claim is theirs. Of any other change during a round, nothing says who
 * made it. So within a chain, which is rounds that follow each other with no rest, a path cancels
 * the first rounds in which it changes, lets the next ones finish, and is then muted. */
#pragma once
#include <glib.h>
#include <stdbool.h>

/* In how many rounds of a chain a path's change has each effect. */
enum {
    JUDGE_CANCELS = 3,
    /* For one that has changed between rounds, or stayed as it was through a whole one. An editor
     * that saves by itself changes it in many rounds running. */
    JUDGE_TRUSTED_CANCELS = 20,
    JUDGE_QUEUES = 2,
};

typedef enum {
    REACT_IGNORE,
    REACT_MUTE,   /* ignore it from now on, until it changes at rest; given once */
    REACT_QUEUE,  /* another round is to follow this one */
    REACT_CANCEL, /* the same, and this one is to stop */
} Reaction;

typedef struct Judge Judge;

/* It starts at rest. */
Judge *judge_new(void);
void judge_free(Judge *judge);

void judge_begin_round(Judge *judge);

/* The round has run to its end. */
void judge_complete_round(Judge *judge);

/* Nothing runs that could write without a claim. This ends the chain. */
void judge_rest(Judge *judge);

/* A test or a service is about to write that file, or anywhere below that folder. */
void judge_claim(Judge *judge, const char *path, bool is_folder);

/* Their processes have ended, and all of their changes have been judged. */
void judge_drop_claims(Judge *judge);

/* `origin` is NULL for a file that has always been there, and else the nearest folder that has.
 * Files with new names count together by it, or such names could keep the rounds going. */
Reaction judge_change(Judge *judge, const char *path, const char *origin);
