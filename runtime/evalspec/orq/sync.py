"""Creates what a suite needs on orq. What is there already stays as it is."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from evalspec.errors import EvalspecError, FatalError, RowError
from evalspec.orq.changes import Change
from evalspec.orq.sdk import Sdk
from evalspec.orq.sync_dataset import DatasetSync
from evalspec.plan import Plan
from evalspec.providers.orq import Connection, Resource, segment
from evalspec.providers.orq.judges import check_fit, find_judge, output_type
from evalspec.services.http import HttpClient
from evalspec.services.pacer import Pacer
from evalspec.services.secrets.environment import Environment

Options = dict[str, Any]


async def sync(plan: Plan, tell: Callable[[Change], None], *, dry_run: bool, publish: bool) -> None:
    """Tells of each resource when it is done, so that a later failure hides nothing that was created."""
    judges = _judges(plan)
    has_dataset, has_agent = plan.dataset.type == "orq", plan.target.type == "orq_agent"
    if publish and not (has_agent and plan.target.options.get("instructions", "").strip()):
        raise EvalspecError(
            "--publish needs an `orq_agent` target with `instructions`, such as {file: instructions.md}."
        )
    if not (has_dataset or has_agent or judges):
        raise EvalspecError(
            "the suite names no orq dataset, agent or judge, so there is nothing to sync. "
            "Give it `dataset: {type: orq, name: …, create_from: …}`."
        )
    environment = Environment(Path(plan.folder))
    http = HttpClient(plan.run, Pacer(plan.run.rate_limit), variables=environment.variables)
    try:
        with environment.redacting():
            sdk = Sdk(Connection(environment, http))
            if has_dataset:
                tell(await DatasetSync(plan, sdk).run(dry_run))
            for name, options in judges.items():
                tell(await _sync_judge(sdk, name, options, plan.orq.path, dry_run))
            if has_agent:
                tell(await _sync_agent(sdk, plan.target.options, publish, dry_run))
    except RowError as error:
        raise FatalError(f"{str(error).rstrip('.')}. It is safe to run `evalspec sync` again.") from None
    finally:
        await http.close()


def _judges(plan: Plan) -> dict[str, Options]:
    """Each judge once, checked before anything is written."""
    judges: dict[str, Options] = {}
    for options in (each.step.options for each in plan.scorers.values() if each.step.type == "orq_evaluator"):
        name = str(options.get("key") or options["id"]).partition("@")[0]
        other = judges.setdefault(name, options)
        if "create" in options:
            check_fit(name, options["create"], options)
            if other.get("create", options["create"]) != options["create"]:
                raise EvalspecError(
                    f"two scorers `create` the judge `{name}` differently. Give one another `key`."
                )
            judges[name] = options
    return judges


async def _sync_judge(sdk: Sdk, name: str, options: Options, path: str | None, dry_run: bool) -> Change:
    api = sdk.orq.evals
    stored = await find_judge(sdk.lister(api.all_async), name, options)
    wanted = _definition(options) if "create" in options else {}
    if stored:
        differences = [
            f"its {field} is not the suite's" + ("" if field == "prompt" else f": {stored[field]}")
            for field in ("prompt", "model", "output_type", "categories")
            if field in wanted and stored.get(field) and _trimmed(stored[field]) != _trimmed(wanted[field])
        ]
        return Change("judge", name, stored["_id"], "exists", differences)
    if not wanted:
        raise FatalError(f"orq has no judge `{name}`. Check the name, or give its scorer a `create` block.")
    if dry_run:
        return Change("judge", name, None, "would be created")
    request = {"type": "llm_eval", "mode": "single", "key": name, **wanted} | ({"path": path} if path else {})
    return Change("judge", name, (await sdk.call(api.create_async, request=request)).get("_id"), "created")


def _definition(options: Options) -> Options:
    definition: Options = options["create"] | {"output_type": output_type(options)}
    if labels := list(options.get("choices", ())):
        definition["categories"] = labels
        definition["categorical_labels"] = [{"value": label, "description": label} for label in labels]
    return definition


def _trimmed(value: Any) -> Any:
    return value.replace("\r\n", "\n").strip() if type(value) is str else value


async def _retrieve_agent(sdk: Sdk, key: str) -> Resource:
    # The SDK puts the key into the path as it is.
    return await sdk.call(sdk.orq.agents.retrieve_async, agent_key=segment(key))


async def _sync_agent(sdk: Sdk, options: Options, publish: bool, dry_run: bool) -> Change:
    key = str(options["agent"])
    try:
        agent = await _retrieve_agent(sdk, key)
    except RowError as error:
        remedy = "Check that it is in the Studio, in the key's project"
        if publish:
            raise FatalError(f"cannot read the agent `{key}` to publish it: {error}. {remedy}.") from None
        # Only --publish needs it, and an agent that cannot be read may still be called.
        return Change("agent", key, None, f"could not be read. {remedy}")
    version = agent.get("version")
    change = Change("agent", key, agent.get("_id"), f"exists, at version {version}" if version else "exists")
    if "instructions" in options and _trimmed(options["instructions"]) != _trimmed(agent.get("instructions")):
        if not publish:
            change.differences.append("its instructions are not the suite's; --publish makes them a version")
            return change
        if dry_run:
            change.outcome = f"would get a version after {version}"
            return change
        updated = await sdk.call(
            sdk.orq.agents.update_async,
            agent_key=segment(key),
            instructions=options["instructions"],
            version_increment="minor",
            version_description="Published by evalspec sync",
        )
        if updated.get("version") in (None, version):
            updated = await _retrieve_agent(sdk, key)
        # With the old number, the gate would pass or fail the old instructions.
        version = None if updated.get("version") == version else updated.get("version")
        change.outcome = f"published as version {version}"
    if publish:
        if version is None:
            raise FatalError(
                f"the agent `{key}` has the instructions, but orq names no version for them. "
                "Publish it in the Studio."
            )
        change.version = version
    return change
