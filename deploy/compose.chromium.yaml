# Gives the workers a browser: docker compose -f compose.yaml -f compose.chromium.yaml up --build --detach
services:
  worker:
    build:
      args: { WITH_CHROMIUM: "1" }
    # To reap what an ended Chromium leaves.
    init: true
    tmpfs: [/tmp]
    # Chromium's sandbox needs user namespaces, which Docker's own profile forbids.
    security_opt: ["seccomp=unconfined"]
