"""One job each. Tasks return results and never print; the Python API and the CLI both call them."""
