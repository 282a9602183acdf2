"""The `gamelearn` command. It makes workspaces and inspects them; only Snakemake runs the pipeline."""
