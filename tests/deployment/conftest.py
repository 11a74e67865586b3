# These tests download packages, so they run only when named. The Makefile has a target for each.
collect_ignore_glob = ["test_*.py"]
