"""Training, which needs PyTorch. Nothing that runs a model imports this."""
