"""What carries from one run to the next: the ledger, the manifest and the output folder."""
