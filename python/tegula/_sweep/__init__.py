"""The `tegula-sweep` command: models times target settings, on Dask."""
