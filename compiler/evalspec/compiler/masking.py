"""A plan that can be shown: without the credentials that a suite spells out."""

import re
from collections.abc import Collection
from typing import Any

from msgspec.structs import replace

from evalspec.compiler.schema.lookup import entry_schema, item_schema
from evalspec.language.templates import as_text
from evalspec.plan import Plan, Step
from evalspec.plan.credentials import secret_params
from evalspec.plan.model import CheckForm
from evalspec.schemas import Family, Schema, kind_schema

MASK = "***"
_SHORTEST_SECRET = 4
_ONLY_PLACEHOLDERS = re.compile(r"(?:(?:Bearer|Basic|Token) )?\{\{\s*\w+\.\w+\s*\}\}")
_URL_SECRET = re.compile(
    r"(?<=://)[^/@{]+(?=@)|(?i:(?<=key=)|(?<=token=)|(?<=secret=)|(?<=password=))[^&#{]+"
)


def masked_plan(plan: Plan) -> Plan:
    given = secret_params(plan.params).values()
    secrets = list(given)

    def mask_step(family: Family, step: Step) -> Step:
        options = _mask(_without(step.options, given), kind_schema(family, step.type), secrets)
        return replace(step, options=options, params=mask_params(step.params))

    def mask_form(form: CheckForm) -> CheckForm:
        return replace(form, scorer=replace(form.scorer, step=mask_step("scorers", form.scorer.step)))

    def mask_params(params: dict[str, Any]) -> dict[str, Any]:
        """A param may be what a credential was rendered from."""
        return {name: MASK if _is_part(as_text(value), secrets) else value for name, value in params.items()}

    target = mask_step("targets", plan.target)
    scorers = {
        name: replace(each, step=mask_step("scorers", each.step)) for name, each in plan.scorers.items()
    }
    row_checks = {
        name: replace(each, forms=tuple(map(mask_form, each.forms))) for name, each in plan.row_checks.items()
    }
    return replace(
        plan, target=target, scorers=scorers, row_checks=row_checks, params=mask_params(plan.params)
    )


def _without(value: Any, secrets: Collection[str]) -> Any:
    if isinstance(value, dict):
        return {key: _without(each, secrets) for key, each in value.items()}
    if isinstance(value, list):
        return [_without(each, secrets) for each in value]
    for secret in secrets if isinstance(value, str) else ():
        value = value.replace(secret, MASK)
    return value


def _mask(value: Any, schema: Schema, secrets: list[str]) -> Any:
    if isinstance(value, dict):
        return {key: _mask(each, entry_schema(schema, key), secrets) for key, each in value.items()}
    if isinstance(value, list):
        return [_mask(each, item_schema(schema), secrets) for each in value]
    if isinstance(value, str) and schema.get("x-credential") and not _ONLY_PLACEHOLDERS.fullmatch(value):
        secrets.append(value)
        return MASK
    if isinstance(value, str) and schema.get("x-host"):
        secrets += _URL_SECRET.findall(value)
        return _URL_SECRET.sub(MASK, value)
    return value


def _is_part(text: str, secrets: list[str]) -> bool:
    return len(text) >= _SHORTEST_SECRET and any(
        text in secret or secret in text for secret in secrets if secret
    )
