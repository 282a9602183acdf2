"""What a user may set, validated. Nothing here imports numpy: every Snakemake call loads it."""
