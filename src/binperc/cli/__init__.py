"""The command line. Each command imports its machinery when it runs, so that --help is quick."""
