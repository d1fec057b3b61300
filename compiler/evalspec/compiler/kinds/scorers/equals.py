from evalspec.compiler.kinds.exact_text import ExactTextRules as Rules

__all__ = ["Rules"]
