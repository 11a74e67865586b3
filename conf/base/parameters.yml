# docs/parameters.md lists every parameter and its default. Put your own in
# conf/local/parameters.yml, or give them as in `kedro run --params split.seed=3`.

input:  # A file or a folder of partitions. Left empty, the example runs.
output: data/split

columns:
#  key: image_id
#  labels: [tags]
#  groups: [patient]

split:
#  fractions: {train: 0.8, dev: 0.1, val: 0.1}
#  train_fraction: 0.8  # Enough alone: dev and val share the rest.
#  seed: 0

audit:
#  threshold: 0.1
#  fail_on: [shared_key, shared_group, future_in_train, missing_label]

sweep:
#  ratios: [50/50, 70/30, 80/20, 90/10]  # Left out, they are shaped like the split.
#  trials: 30

workers:
#  scheduler: tcp://127.0.0.1:8786

# A synthetic image manifest. Its columns apply only while `input` is empty.
example:
  input: data/01_raw/example
  columns:
    key: img_url
    groups: [scene]
