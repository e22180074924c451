"""One module for each command, with `add_arguments(parser)` and `main(args)`, which returns the exit code."""
