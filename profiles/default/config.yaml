# Snakemake reads this by itself, also beside another profile.
cores: all
scheduler: greedy
# gamelearn has its own lock, which a killed run cannot leave behind, and never shows an unfinished dataset.
nolock: true
rerun-incomplete: true
rerun-triggers: [mtime, input]
quiet: [host]
