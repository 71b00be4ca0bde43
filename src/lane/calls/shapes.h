/* The system calls that take a path: what each does, and where its arguments are. */
#pragma once

#include "lane/calls/lane_path.h"

typedef enum {
    ACTION_OPEN,
    ACTION_OPEN_HOW, /* its flags are the first member of a struct */
    ACTION_LOOK,
    ACTION_WRITE,   /* to what a link points to */
    ACTION_REPLACE, /* makes the name itself */
    ACTION_DELETE,
    ACTION_MAKE_FOLDER,
    ACTION_RENAME,
    ACTION_EXECUTE,
    ACTION_TRUNCATE_OPEN, /* the file of a descriptor */
} Action;

typedef struct {
    int number;
    Action action;
    PathArguments path;
    int flags;            /* which argument has them; 0 for none */
    PathArguments target; /* of a rename; or what a hard link is made to */
    bool is_input_only;   /* it makes no claim, and is held only for the log of inputs */
} Shape;

/* Ends in one with a negative number. */
extern const Shape call_shapes[];

/* NULL for another call. */
const Shape *call_shape(int number);
/* For ACTION_OPEN and ACTION_OPEN_HOW. */
uint64_t call_open_flags(const TrappedCall *call, const Shape *shape);
