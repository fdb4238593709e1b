"""The `deciban` command. Modules import heavy code late, so that `--help` stays quick."""
