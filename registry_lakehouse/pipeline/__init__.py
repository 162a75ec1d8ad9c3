"""The steps of a run: each calls one stage and records its outcome in the ledger."""
