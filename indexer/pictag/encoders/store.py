"""Where `pictag doctor` finds the folder of models."""

from pictag.encoders.model_files import ModelStore

__all__ = ["ModelStore"]
