"""What is due: pure functions of the manifests, the ledger and the declared versions."""
