/* OpenSSH's ssh, running git-upload-pack on a server. */
#pragma once

#include "base/error.h"
#include "base/transfer.h"
#include "probes/readers/git_address.h"

/* Its pipes do not block. Each is -1 once it is closed. */
typedef struct {
    GPid pid;
    int input, output, errors;
    char *folder; /* with copies of the key and the known hosts, until it has logged in */
} SshProcess;

SshProcess *ssh_process_start(const GitAddress *address, const Access *access, GError **error);
void ssh_process_forget_keys(SshProcess *process);

/* Kills it. Takes NULL. */
void ssh_process_free(SshProcess *process);

void ssh_close_pipe(int *pipe);

/* The cause and the cure, from what it wrote to `errors` before it ended. Free the result. */
char *ssh_explain(const GitAddress *address, const Access *access, const char *said);
