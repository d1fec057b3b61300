"""Runs rows on a Dask cluster. The journal, the budget and the verdict stay with the client."""
