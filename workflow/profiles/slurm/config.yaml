executor: slurm
jobs: 50
retries: 2
latency-wait: 30
# Lower it if your nodes have fewer cores.
max-threads: 8
# As in the default profile, which this one replaces.
rerun-triggers: [mtime, params, input]
rerun-incomplete: true
scheduler: greedy

# Each rule works out its own memory. Times are in minutes. Both double on each retry.
default-resources:
  runtime: 20 * 2 ** (attempt - 1)
  # slurm_account: my_account
  # slurm_partition: my_partition

set-resources:
  fit_evidence: &long
    runtime: 90 * 2 ** (attempt - 1)
  joint_study: *long
  label_budget: *long
  predict_shard: *long
  object_counter: *long
  describe: &backbone
    runtime: 30 * 2 ** (attempt - 1)
    # gpu: 1
  task_features: *backbone
