"""The expression language: parsed once, type-checked, and compiled to closures."""

from evalspec.language.expr.canonical_form import canonical, conjuncts
from evalspec.language.expr.checker import check, check_lets
from evalspec.language.expr.evaluate import (
    Scope,
    compile_assertions,
    compile_condition,
    compile_expression,
    compile_number,
)
from evalspec.language.expr.problems import Checked, Problem
from evalspec.language.expr.types import (
    ANY,
    BOOLEAN,
    NULL,
    NUMBER,
    TEXT,
    ListOf,
    Record,
    Type,
    infer_type,
    output_type,
    unify,
)

__all__ = [
    "ANY",
    "BOOLEAN",
    "NULL",
    "NUMBER",
    "TEXT",
    "Checked",
    "ListOf",
    "Problem",
    "Record",
    "Scope",
    "Type",
    "canonical",
    "check",
    "check_lets",
    "compile_assertions",
    "compile_condition",
    "compile_expression",
    "compile_number",
    "conjuncts",
    "infer_type",
    "output_type",
    "unify",
]
