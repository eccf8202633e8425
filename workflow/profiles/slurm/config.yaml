executor: slurm
jobs: 50
retries: 2
latency-wait: 30
# As in the default profile, which this one replaces.
rerun-triggers: [mtime, params, input]
rerun-incomplete: true
scheduler: greedy

# Megabytes and minutes: over the peaks measured on the public data sets and on 6,000 images,
# which are 4.3 GB and a few minutes. Both double on each retry.
default-resources:
  mem_mb: 2000 * 2 ** (attempt - 1)
  runtime: 10 * 2 ** (attempt - 1)
  # slurm_account: my_account
  # slurm_partition: my_partition

set-resources:
  pixel_classifier: &large
    mem_mb: 6000 * 2 ** (attempt - 1)
    runtime: 20 * 2 ** (attempt - 1)
  region_classifier: *large
  scene_classifier: *large
  detector: *large
  object_detector: *large
  first_layer: *large
  second_layer: *large
  crf: &medium
    mem_mb: 4000 * 2 ** (attempt - 1)
    runtime: 10 * 2 ** (attempt - 1)
  rescorer: *medium
  joint_outcomes: *medium
  baseline_outcomes: *medium
  patches: &backbone
    mem_mb: 3000 * 2 ** (attempt - 1)
    runtime: 20 * 2 ** (attempt - 1)
    # gpu: 1
  task_features: *backbone
