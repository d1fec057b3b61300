from evalspec.compiler.kinds.targets.python import Rules

__all__ = ["Rules"]
