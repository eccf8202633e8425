# Each rule's parameter holds a hash of its code and settings, which is more exact than
# Snakemake's own code and environment triggers.
rerun-triggers: [mtime, params, input]
rerun-incomplete: true
scheduler: greedy
cores: all
