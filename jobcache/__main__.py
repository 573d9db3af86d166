"""`python -m jobcache` runs the `jobcache` command."""

from jobcache.cli import main

main(prog_name="jobcache")
