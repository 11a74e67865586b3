# Every dataset of every pipeline. The ${globals:...} values come from the parameters.
# ${globals:run} is the published run's folder, except during a run, when it is that run's own.
# ${globals:names...} are the constants of evensplit.history.store.names.

_utf8: &utf8
  fs_args: {open_args_load: {encoding: utf-8}, open_args_save: {encoding: utf-8}}

# A PartitionedDataset that takes any mix of formats, and passes over stray files.
partitions:
  type: evensplit.datasets.InputDataset
  path: ${globals:input}
  load_args: ${globals:load_args}
  output:
    path: ${globals:output}
    credentials: ${globals:output_credentials}
    fresh: ${globals:fresh}
  credentials: ${globals:input_credentials}
  metadata: {kedro-viz: {layer: input}}

# For the audit pipeline: the files of a split made elsewhere.
subset_files:
  type: evensplit.datasets.SubsetFilesDataset
  paths: ${globals:subset_files}
  load_args: ${globals:load_args}
  credentials: ${globals:input_credentials}
  metadata: {kedro-viz: {layer: input}}

# The manifest and the ledger of the run that CURRENT names. Empty on a first run.
previous_run:
  type: evensplit.datasets.PublicationDataset
  path: ${globals:output}
  credentials: ${globals:output_credentials}
  metadata: {kedro-viz: {layer: input}}

previous_digests:
  type: evensplit.datasets.DigestsDataset
  path: ${globals:run}/${globals:names.DIGESTS}
  credentials: ${globals:output_credentials}
  metadata: {kedro-viz: {layer: input}}

fingerprints:
  type: evensplit.datasets.ModelDataset
  path: ${globals:run}/${globals:names.CACHE}/fingerprints.json
  model: evensplit.history.store.manifest.Sources
  credentials: ${globals:output_credentials}
  metadata: {kedro-viz: {layer: compact}}

# Per partition, only the cells that bear on the split.
digests:
  type: evensplit.datasets.DigestsDataset
  path: ${globals:run}/${globals:names.DIGESTS}
  workers: ${globals:workers}
  credentials: ${globals:output_credentials}
  metadata: {kedro-viz: {layer: compact}}

# Keys, groups, sparse labels and bin codes of the whole data set.
# A large one is stored only if the stages run apart. A stage that misses it makes it again.
compact_table:
  type: evensplit.datasets.CompactTableDataset
  path: ${globals:run}/${globals:names.CACHE}/compact_table
  model: evensplit.model.compact.CompactTable
  credentials: ${globals:output_credentials}
  metadata: {kedro-viz: {layer: compact}}

given_split:
  type: evensplit.datasets.RecordDataset
  path: ${globals:run}/${globals:names.CACHE}/given_split
  model: evensplit.history.given_split.GivenSplit
  credentials: ${globals:output_credentials}
  metadata: {kedro-viz: {layer: compact}}

# Which rows belong on one side, and why.
links:
  type: evensplit.datasets.RecordDataset
  path: ${globals:run}/${globals:names.CACHE}/links
  model: evensplit.links.link_sets.Links
  credentials: ${globals:output_credentials}
  metadata: {kedro-viz: {layer: links}}

# A line per link: the two rows, the reason and their similarity.
links_table:
  type: evensplit.datasets.LedgerDataset
  path: ${globals:run}/${globals:names.REPORTS}/links.parquet
  credentials: ${globals:output_credentials}
  metadata: {kedro-viz: {layer: links}}

# Each row's subset, what changed, and any promise that could not be kept.
placement:
  type: evensplit.datasets.RecordDataset
  path: ${globals:run}/${globals:names.CACHE}/placement
  model: evensplit.history.placement.Placement
  credentials: ${globals:output_credentials}
  metadata: {kedro-viz: {layer: assignment}}

# How much of each fixed subset the input has copies of, and some texts that two subsets share.
overlap:
  type: evensplit.datasets.RecordDataset
  path: ${globals:run}/${globals:names.CACHE}/overlap
  model: evensplit.diagnostics.overlap.Overlap
  credentials: ${globals:output_credentials}
  metadata: {kedro-viz: {layer: assignment}}

# One file, or a folder of parts once it is long. A rerun shares the parts that have not changed.
ledger:
  type: evensplit.datasets.LedgerDataset
  path: ${globals:run}/${globals:names.ROW_LEDGER}
  credentials: ${globals:output_credentials}
  metadata: {kedro-viz: {layer: assignment}}

group_ledger:
  type: evensplit.datasets.LedgerDataset
  path: ${globals:run}/${globals:names.GROUP_LEDGER}
  credentials: ${globals:output_credentials}
  metadata: {kedro-viz: {layer: assignment}}

# What is needed of each text, image and embedding to know its copies after it has left.
remembered:
  type: evensplit.datasets.RememberedDataset
  path: ${globals:run}/${globals:names.REMEMBERED}
  credentials: ${globals:output_credentials}
  metadata: {kedro-viz: {layer: assignment}}

# PartitionedDatasets with the input's file names, formats and cells.
train:
  type: evensplit.datasets.SubsetDataset
  path: ${globals:run}/train
  load_args: ${globals:load_args}
  workers: ${globals:workers}
  credentials: ${globals:output_credentials}
  metadata: {kedro-viz: {layer: subsets}}

dev:
  type: evensplit.datasets.SubsetDataset
  path: ${globals:run}/dev
  load_args: ${globals:load_args}
  workers: ${globals:workers}
  credentials: ${globals:output_credentials}
  metadata: {kedro-viz: {layer: subsets}}

val:
  type: evensplit.datasets.SubsetDataset
  path: ${globals:run}/val
  load_args: ${globals:load_args}
  workers: ${globals:workers}
  credentials: ${globals:output_credentials}
  metadata: {kedro-viz: {layer: subsets}}

# Loads the subsets with other names, such as test or fold_1. It saves all subsets, in one pass.
other_subsets:
  type: evensplit.datasets.SubsetDataset
  path: ${globals:run}
  other_than:
    - train
    - dev
    - val
    - ${globals:names.CACHE}
    - ${globals:names.REMEMBERED}
    - ${globals:names.REPORTS}
    - ${globals:names.ROW_LEDGER}
    - ${globals:names.SET_ASIDE}
  load_args: ${globals:load_args}
  workers: ${globals:workers}
  credentials: ${globals:output_credentials}
  metadata: {kedro-viz: {layer: subsets}}

# The rows that are in no subset, in a folder for each reason.
set_aside_rows:
  type: evensplit.datasets.SubsetDataset
  path: ${globals:run}/${globals:names.SET_ASIDE}
  other_than: []
  overwrite: true
  load_args: ${globals:load_args}
  workers: ${globals:workers}
  credentials: ${globals:output_credentials}
  metadata: {kedro-viz: {layer: subsets}}

label_counts:
  type: pandas.ParquetDataset
  filepath: ${globals:run}/${globals:names.CACHE}/label_counts.parquet
  credentials: ${globals:output_credentials}
  metadata: {kedro-viz: {layer: diagnostics}}

audit:
  type: evensplit.datasets.RecordDataset
  path: ${globals:run}/${globals:names.CACHE}/audit
  model: evensplit.diagnostics.results.Audit
  credentials: ${globals:output_credentials}
  metadata: {kedro-viz: {layer: diagnostics}}

sweep:
  type: evensplit.datasets.RecordDataset
  path: ${globals:run}/${globals:names.CACHE}/sweep
  model: evensplit.diagnostics.results.Sweep
  credentials: ${globals:output_credentials}
  metadata: {kedro-viz: {layer: diagnostics}}

drift:
  type: pandas.ParquetDataset
  filepath: ${globals:run}/${globals:names.CACHE}/drift.parquet
  credentials: ${globals:output_credentials}
  metadata: {kedro-viz: {layer: diagnostics}}

manifest:
  type: evensplit.datasets.ModelDataset
  path: ${globals:run}/${globals:names.MANIFEST}
  model: evensplit.history.store.manifest.Manifest
  credentials: ${globals:output_credentials}
  metadata: {kedro-viz: {layer: reporting}}

report:
  type: text.TextDataset
  filepath: ${globals:run}/${globals:names.REPORT}
  <<: *utf8
  credentials: ${globals:output_credentials}
  metadata: {kedro-viz: {layer: reporting}}

# Tells Hugging Face's load_dataset which folders are the splits.
dataset_card:
  type: text.TextDataset
  filepath: ${globals:run}/${globals:names.DATASET_CARD}
  <<: *utf8
  credentials: ${globals:output_credentials}
  metadata: {kedro-viz: {layer: reporting}}

summary:
  type: json.JSONDataset
  filepath: ${globals:run}/${globals:names.SUMMARY}
  credentials: ${globals:output_credentials}
  metadata: {kedro-viz: {layer: reporting}}

labels_table:
  type: evensplit.datasets.ReportTableDataset
  filepath: ${globals:run}/${globals:names.REPORTS}/labels.csv
  <<: *utf8
  credentials: ${globals:output_credentials}
  metadata: {kedro-viz: {layer: reporting}}

variables_table:
  type: evensplit.datasets.ReportTableDataset
  filepath: ${globals:run}/${globals:names.REPORTS}/variables.csv
  <<: *utf8
  credentials: ${globals:output_credentials}
  metadata: {kedro-viz: {layer: reporting}}

leaks_table:
  type: evensplit.datasets.ReportTableDataset
  filepath: ${globals:run}/${globals:names.REPORTS}/leaks.csv
  <<: *utf8
  credentials: ${globals:output_credentials}
  metadata: {kedro-viz: {layer: reporting}}

disagreements_table:
  type: evensplit.datasets.ReportTableDataset
  filepath: ${globals:run}/${globals:names.REPORTS}/disagreements.csv
  <<: *utf8
  credentials: ${globals:output_credentials}
  metadata: {kedro-viz: {layer: reporting}}

drift_table:
  type: evensplit.datasets.ReportTableDataset
  filepath: ${globals:run}/${globals:names.REPORTS}/drift.csv
  <<: *utf8
  credentials: ${globals:output_credentials}
  metadata: {kedro-viz: {layer: reporting}}

set_aside_table:
  type: evensplit.datasets.ReportTableDataset
  filepath: ${globals:run}/${globals:names.REPORTS}/set_aside_rows.csv
  <<: *utf8
  credentials: ${globals:output_credentials}
  metadata: {kedro-viz: {layer: reporting}}

sweep_summary_table:
  type: evensplit.datasets.ReportTableDataset
  filepath: ${globals:run}/${globals:names.REPORTS}/sweep_summary.csv
  <<: *utf8
  credentials: ${globals:output_credentials}
  metadata: {kedro-viz: {layer: reporting}}

# Each ratio against the limits that the advice follows from.
sweep_limits_table:
  type: evensplit.datasets.ReportTableDataset
  filepath: ${globals:run}/${globals:names.REPORTS}/sweep_limits.csv
  <<: *utf8
  credentials: ${globals:output_credentials}
  metadata: {kedro-viz: {layer: reporting}}

sweep_variables_table:
  type: evensplit.datasets.ReportTableDataset
  filepath: ${globals:run}/${globals:names.REPORTS}/sweep_variables.csv
  <<: *utf8
  credentials: ${globals:output_credentials}
  metadata: {kedro-viz: {layer: reporting}}

sweep_splits_table:
  type: evensplit.datasets.ReportTableDataset
  filepath: ${globals:run}/${globals:names.REPORTS}/sweep_splits.csv
  <<: *utf8
  credentials: ${globals:output_credentials}
  metadata: {kedro-viz: {layer: reporting}}

sweep_scores_table:
  type: pandas.ParquetDataset
  filepath: ${globals:run}/${globals:names.REPORTS}/sweep_scores.parquet
  credentials: ${globals:output_credentials}
  metadata: {kedro-viz: {layer: reporting}}

label_balance_chart:
  type: plotly.JSONDataset
  filepath: ${globals:run}/${globals:names.REPORTS}/charts/label_balance.json
  credentials: ${globals:output_credentials}
  metadata: {kedro-viz: {layer: reporting}}

worst_variables_chart:
  type: plotly.JSONDataset
  filepath: ${globals:run}/${globals:names.REPORTS}/charts/worst_variables.json
  credentials: ${globals:output_credentials}
  metadata: {kedro-viz: {layer: reporting}}

sweep_bars_chart:
  type: plotly.JSONDataset
  filepath: ${globals:run}/${globals:names.REPORTS}/charts/sweep_bars.json
  credentials: ${globals:output_credentials}
  metadata: {kedro-viz: {layer: reporting}}

sweep_spread_chart:
  type: plotly.JSONDataset
  filepath: ${globals:run}/${globals:names.REPORTS}/charts/sweep_spread.json
  credentials: ${globals:output_credentials}
  metadata: {kedro-viz: {layer: reporting}}

sweep_heat_map_chart:
  type: plotly.JSONDataset
  filepath: ${globals:run}/${globals:names.REPORTS}/charts/sweep_heat_map.json
  credentials: ${globals:output_credentials}
  metadata: {kedro-viz: {layer: reporting}}

# Saving this replaces CURRENT, which is what publishes a run.
published_run:
  type: evensplit.datasets.PublicationDataset
  path: ${globals:output}
  credentials: ${globals:output_credentials}
  metadata: {kedro-viz: {layer: publication}}
