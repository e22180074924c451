"""The application: options, the Beam graph, runner set-up and the command line."""
