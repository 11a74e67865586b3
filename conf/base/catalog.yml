# Every dataset of every pipeline. The ${globals:...} values come from the parameters.
# ${globals:run} is the published run's folder, except during a run, when it is that run's own.
# ${globals:names...} are the constants of evensplit.history.store.names.
# Kedro-Viz shows a description on one line of about 50 characters. It must hold no full stop.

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
  metadata: {kedro-viz: {layer: input}, description: "The files to split"}

# For the audit pipeline: the files of a split made elsewhere.
subset_files:
  type: evensplit.datasets.SubsetFilesDataset
  paths: ${globals:subset_files}
  load_args: ${globals:load_args}
  credentials: ${globals:input_credentials}
  metadata: {kedro-viz: {layer: input}, description: "The files of a split to audit"}

# The manifest and the ledger of the run that CURRENT names. Empty on a first run.
previous_run:
  type: evensplit.datasets.PublicationDataset
  path: ${globals:output}
  credentials: ${globals:output_credentials}
  metadata: {kedro-viz: {layer: input}, description: "The run that was published before this one"}

previous_digests:
  type: evensplit.datasets.DigestsDataset
  path: ${globals:run}/${globals:names.DIGESTS}
  credentials: ${globals:output_credentials}
  metadata: {kedro-viz: {layer: input}, description: "The parsed columns that the last run cached"}

shelf:
  type: evensplit.datasets.ShelfDataset
  path: ${globals:run}/${globals:names.CACHE}
  credentials: ${globals:output_credentials}
  metadata: {kedro-viz: {layer: input}, description: "The folder for files that tasks hand on"}

fingerprints:
  type: evensplit.datasets.ModelDataset
  path: ${globals:run}/${globals:names.CACHE}/fingerprints.json
  model: evensplit.history.store.manifest.Sources
  credentials: ${globals:output_credentials}
  metadata: {kedro-viz: {layer: compact}, description: "A checksum of each input file"}

# Per partition, only the cells that bear on the split.
digests:
  type: evensplit.datasets.DigestsDataset
  path: ${globals:run}/${globals:names.DIGESTS}
  workers: ${globals:workers}
  credentials: ${globals:output_credentials}
  metadata: {kedro-viz: {layer: compact}, description: "Each file's parsed columns, cached for reruns"}

# Keys, groups, sparse labels and bin codes of the whole data set.
# Of a long table, only a sample. A large one is dropped on publishing, and made again if needed.
compact_table:
  type: evensplit.datasets.RecordDataset
  path: ${globals:run}/${globals:names.CACHE}/compact_table
  model: evensplit.model.compact.CompactTable
  credentials: ${globals:output_credentials}
  metadata: {kedro-viz: {layer: compact}, description: "The keys, groups, labels and bins of the rows"}

survey:
  type: evensplit.datasets.RecordDataset
  path: ${globals:run}/${globals:names.CACHE}/survey
  model: evensplit.history.long_tables.survey.Survey
  credentials: ${globals:output_credentials}
  metadata: {kedro-viz: {layer: compact}, description: "Over a million rows: the work left per file"}

given_split:
  type: evensplit.datasets.RecordDataset
  path: ${globals:run}/${globals:names.CACHE}/given_split
  model: evensplit.history.given_split.GivenSplit
  credentials: ${globals:output_credentials}
  metadata: {kedro-viz: {layer: compact}, description: "The split to audit, as read"}

# Which rows belong on one side, and why.
links:
  type: evensplit.datasets.RecordDataset
  path: ${globals:run}/${globals:names.CACHE}/links
  model: evensplit.links.link_sets.Links
  credentials: ${globals:output_credentials}
  metadata: {kedro-viz: {layer: links}, description: "Rows that must stay together"}

# A line per link: the two rows, the reason and their similarity.
links_table:
  type: evensplit.datasets.LedgerDataset
  path: ${globals:run}/${globals:names.REPORTS}/links.parquet
  credentials: ${globals:output_credentials}
  metadata: {kedro-viz: {layer: links}, description: "Pairs of rows that stay together, and why"}

# Each row's subset, what changed, and any promise that could not be kept.
placement:
  type: evensplit.datasets.RecordDataset
  path: ${globals:run}/${globals:names.CACHE}/placement
  model: evensplit.history.placement.Placement
  credentials: ${globals:output_credentials}
  metadata: {kedro-viz: {layer: assignment}, description: "Each row's subset, and what changed"}

# How much of each fixed subset the input has copies of, and some texts that two subsets share.
overlap:
  type: evensplit.datasets.RecordDataset
  path: ${globals:run}/${globals:names.CACHE}/overlap
  model: evensplit.diagnostics.overlap.Overlap
  credentials: ${globals:output_credentials}
  metadata: {kedro-viz: {layer: assignment}, description: "Copies that are found in two subsets"}

# One file, or a folder of parts once it is long. A rerun shares the parts that have not changed.
ledger:
  type: evensplit.datasets.LedgerDataset
  path: ${globals:run}/${globals:names.ROW_LEDGER}
  credentials: ${globals:output_credentials}
  metadata: {kedro-viz: {layer: assignment}, description: "Each row's subset, for reruns"}

group_ledger:
  type: evensplit.datasets.LedgerDataset
  path: ${globals:run}/${globals:names.GROUP_LEDGER}
  credentials: ${globals:output_credentials}
  metadata: {kedro-viz: {layer: assignment}, description: "Each group's subset, for reruns"}

# What is needed of each text, image and embedding to know its copies after it has left.
remembered:
  type: evensplit.datasets.RememberedDataset
  path: ${globals:run}/${globals:names.REMEMBERED}
  credentials: ${globals:output_credentials}
  metadata: {kedro-viz: {layer: assignment}, description: "Texts and images kept to spot later copies"}

# PartitionedDatasets with the input's file names, formats and cells.
train:
  type: evensplit.datasets.SubsetDataset
  path: ${globals:run}/train
  load_args: ${globals:load_args}
  workers: ${globals:workers}
  credentials: ${globals:output_credentials}
  metadata: {kedro-viz: {layer: subsets}, description: "The rows to train on"}

dev:
  type: evensplit.datasets.SubsetDataset
  path: ${globals:run}/dev
  load_args: ${globals:load_args}
  workers: ${globals:workers}
  credentials: ${globals:output_credentials}
  metadata: {kedro-viz: {layer: subsets}, description: "The rows to tune on"}

val:
  type: evensplit.datasets.SubsetDataset
  path: ${globals:run}/val
  load_args: ${globals:load_args}
  workers: ${globals:workers}
  credentials: ${globals:output_credentials}
  metadata: {kedro-viz: {layer: subsets}, description: "The rows for the final score"}

# Loads the subsets with other names, such as test or fold_1. It saves all subsets, in one pass.
other_subsets:
  type: evensplit.datasets.SubsetDataset
  path: ${globals:run}
  other_than:
    - train
    - dev
    - val
    - ${globals:names.CACHE}
    - ${globals:names.GROUP_LEDGER}
    - ${globals:names.REMEMBERED}
    - ${globals:names.REPORTS}
    - ${globals:names.ROW_LEDGER}
    - ${globals:names.SET_ASIDE}
  load_args: ${globals:load_args}
  workers: ${globals:workers}
  credentials: ${globals:output_credentials}
  metadata: {kedro-viz: {layer: subsets}, description: "Subsets with other names"}

# The rows that are in no subset, in a folder for each reason.
set_aside_rows:
  type: evensplit.datasets.SubsetDataset
  path: ${globals:run}/${globals:names.SET_ASIDE}
  other_than: []
  overwrite: true
  load_args: ${globals:load_args}
  workers: ${globals:workers}
  credentials: ${globals:output_credentials}
  metadata: {kedro-viz: {layer: subsets}, description: "The rows in no subset"}

label_counts:
  type: pandas.ParquetDataset
  filepath: ${globals:run}/${globals:names.CACHE}/label_counts.parquet
  credentials: ${globals:output_credentials}
  metadata: {kedro-viz: {layer: diagnostics}, description: "Each label's count by subset"}

audit:
  type: evensplit.datasets.RecordDataset
  path: ${globals:run}/${globals:names.CACHE}/audit
  model: evensplit.diagnostics.results.Audit
  credentials: ${globals:output_credentials}
  metadata: {kedro-viz: {layer: diagnostics}, description: "The verdict, and its findings"}

sweep:
  type: evensplit.datasets.RecordDataset
  path: ${globals:run}/${globals:names.CACHE}/sweep
  model: evensplit.diagnostics.results.Sweep
  credentials: ${globals:output_credentials}
  metadata: {kedro-viz: {layer: diagnostics}, description: "Trial ratios, and the advice"}

drift:
  type: pandas.ParquetDataset
  filepath: ${globals:run}/${globals:names.CACHE}/drift.parquet
  credentials: ${globals:output_credentials}
  metadata: {kedro-viz: {layer: diagnostics}, description: "New rows compared with old"}

manifest:
  type: evensplit.datasets.ModelDataset
  path: ${globals:run}/${globals:names.MANIFEST}
  model: evensplit.history.store.manifest.Manifest
  credentials: ${globals:output_credentials}
  metadata: {kedro-viz: {layer: reporting}, description: "What the run read and changed"}

report:
  type: text.TextDataset
  filepath: ${globals:run}/${globals:names.REPORT}
  <<: *utf8
  credentials: ${globals:output_credentials}
  metadata: {kedro-viz: {layer: reporting}, description: "The report, as a web page"}

# Tells Hugging Face's load_dataset which folders are the splits.
dataset_card:
  type: text.TextDataset
  filepath: ${globals:run}/${globals:names.DATASET_CARD}
  <<: *utf8
  credentials: ${globals:output_credentials}
  metadata: {kedro-viz: {layer: reporting}, description: "The splits, for Hugging Face"}

summary:
  type: json.JSONDataset
  filepath: ${globals:run}/${globals:names.SUMMARY}
  credentials: ${globals:output_credentials}
  metadata: {kedro-viz: {layer: reporting}, description: "The verdict and advice, as JSON for programs"}

labels_table:
  type: evensplit.datasets.ReportTableDataset
  filepath: ${globals:run}/${globals:names.REPORTS}/labels.csv
  <<: *utf8
  credentials: ${globals:output_credentials}
  metadata: {kedro-viz: {layer: reporting}, description: "Label counts against targets"}

variables_table:
  type: evensplit.datasets.ReportTableDataset
  filepath: ${globals:run}/${globals:names.REPORTS}/variables.csv
  <<: *utf8
  credentials: ${globals:output_credentials}
  metadata: {kedro-viz: {layer: reporting}, description: "How hold-outs differ from train"}

leaks_table:
  type: evensplit.datasets.ReportTableDataset
  filepath: ${globals:run}/${globals:names.REPORTS}/leaks.csv
  <<: *utf8
  credentials: ${globals:output_credentials}
  metadata: {kedro-viz: {layer: reporting}, description: "Each leak between subsets"}

disagreements_table:
  type: evensplit.datasets.ReportTableDataset
  filepath: ${globals:run}/${globals:names.REPORTS}/disagreements.csv
  <<: *utf8
  credentials: ${globals:output_credentials}
  metadata: {kedro-viz: {layer: reporting}, description: "Linked rows whose labels disagree"}

drift_table:
  type: evensplit.datasets.ReportTableDataset
  filepath: ${globals:run}/${globals:names.REPORTS}/drift.csv
  <<: *utf8
  credentials: ${globals:output_credentials}
  metadata: {kedro-viz: {layer: reporting}, description: "How new rows differ from old"}

set_aside_table:
  type: evensplit.datasets.ReportTableDataset
  filepath: ${globals:run}/${globals:names.REPORTS}/set_aside_rows.csv
  <<: *utf8
  credentials: ${globals:output_credentials}
  metadata: {kedro-viz: {layer: reporting}, description: "Why each row was left out"}

sweep_summary_table:
  type: evensplit.datasets.ReportTableDataset
  filepath: ${globals:run}/${globals:names.REPORTS}/sweep_summary.csv
  <<: *utf8
  credentials: ${globals:output_credentials}
  metadata: {kedro-viz: {layer: reporting}, description: "Scores by ratio and method"}

# Each ratio against the limits that the advice follows from.
sweep_limits_table:
  type: evensplit.datasets.ReportTableDataset
  filepath: ${globals:run}/${globals:names.REPORTS}/sweep_limits.csv
  <<: *utf8
  credentials: ${globals:output_credentials}
  metadata: {kedro-viz: {layer: reporting}, description: "What rules each ratio out"}

sweep_variables_table:
  type: evensplit.datasets.ReportTableDataset
  filepath: ${globals:run}/${globals:names.REPORTS}/sweep_variables.csv
  <<: *utf8
  credentials: ${globals:output_credentials}
  metadata: {kedro-viz: {layer: reporting}, description: "Each variable's score by ratio"}

sweep_splits_table:
  type: evensplit.datasets.ReportTableDataset
  filepath: ${globals:run}/${globals:names.REPORTS}/sweep_splits.csv
  <<: *utf8
  credentials: ${globals:output_credentials}
  metadata: {kedro-viz: {layer: reporting}, description: "Each trial split's score"}

sweep_scores_table:
  type: pandas.ParquetDataset
  filepath: ${globals:run}/${globals:names.REPORTS}/sweep_scores.parquet
  credentials: ${globals:output_credentials}
  metadata: {kedro-viz: {layer: reporting}, description: "Scores by trial and variable"}

label_balance_chart:
  type: plotly.JSONDataset
  filepath: ${globals:run}/${globals:names.REPORTS}/charts/label_balance.json
  credentials: ${globals:output_credentials}
  metadata: {kedro-viz: {layer: reporting}, description: "Each label's share by subset"}

worst_variables_chart:
  type: plotly.JSONDataset
  filepath: ${globals:run}/${globals:names.REPORTS}/charts/worst_variables.json
  credentials: ${globals:output_credentials}
  metadata: {kedro-viz: {layer: reporting}, description: "The most shifted variables"}

sweep_bars_chart:
  type: plotly.JSONDataset
  filepath: ${globals:run}/${globals:names.REPORTS}/charts/sweep_bars.json
  credentials: ${globals:output_credentials}
  metadata: {kedro-viz: {layer: reporting}, description: "Balanced variables by ratio"}

sweep_spread_chart:
  type: plotly.JSONDataset
  filepath: ${globals:run}/${globals:names.REPORTS}/charts/sweep_spread.json
  credentials: ${globals:output_credentials}
  metadata: {kedro-viz: {layer: reporting}, description: "The spread of trial scores"}

sweep_heat_map_chart:
  type: plotly.JSONDataset
  filepath: ${globals:run}/${globals:names.REPORTS}/charts/sweep_heat_map.json
  credentials: ${globals:output_credentials}
  metadata: {kedro-viz: {layer: reporting}, description: "The worst variables by ratio"}

# Saving this replaces CURRENT, which is what publishes a run.
published_run:
  type: evensplit.datasets.PublicationDataset
  path: ${globals:output}
  credentials: ${globals:output_credentials}
  metadata: {kedro-viz: {layer: publication}, description: "This run, once it is published"}
