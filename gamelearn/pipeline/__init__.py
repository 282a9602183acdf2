"""What the Snakemake rules call: the plan, the stages and publishing."""
