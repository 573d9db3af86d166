from jobcache.cli import main

main(prog_name="jobcache")
