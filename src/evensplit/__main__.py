"""`python -m evensplit` is the `evensplit` command."""

from evensplit.cli.main import main

if __name__ == "__main__":
    main(prog_name="evensplit")
