/* Whether a server outside the lane answers a connection that the keeper has begun. */
#pragma once
#include <stdbool.h>

/* Waits for a moment. Returns whether the attempt is over, either way. */
bool server_answer_await(int fd, bool is_far);

/* For one that is not: takes the descriptor, and claims the server if it still answers. */
void server_answer_claim_late(int fd, int process, const char *server);
