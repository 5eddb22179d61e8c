"""What auditors and providers ask of the ledger. Call each inside `Database.snapshot`."""
