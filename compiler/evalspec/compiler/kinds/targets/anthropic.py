from evalspec.compiler.kinds.targets.openai import Rules

__all__ = ["Rules"]
