from evalspec.compiler.kinds.scorers.python import Rules

__all__ = ["Rules"]
