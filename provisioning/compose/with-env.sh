#!/bin/sh
# Usage: with-env.sh FILE PROGRAM [ARGUMENT]...
# Compose reads an env_file before any container runs, and so cannot pass on what the first start makes.
set -ae
. "$1"
shift
exec "$@"
