"""What `tracejury golden run --agent-callable agent.py:answer` calls. RESEARCH_SPEC names the variant."""

import os
import warnings
from pathlib import Path
from typing import Any

import mlflow
from autogen_agentchat.messages import TextMessage
from autogen_core.models import ModelInfo
from autogen_ext.models.openai import OpenAIChatCompletionClient
from spec import Spec, read_spec
from teams import ANSWERERS, build_team

from tracejury.settings import load_settings

# AutoGen refuses a model that it does not know, unless it is told what the model can do.
ABILITIES = ModelInfo(
    function_calling=True, vision=False, json_output=False, structured_output=False, family="unknown"
)

# It would warn at every call to a server that names the model in another way.
warnings.filterwarnings("ignore", "Resolved model mismatch")

SPEC = read_spec(Path(os.environ["RESEARCH_SPEC"]))
mlflow.set_experiment(load_settings().experiment)
mlflow.autogen.autolog()
mlflow.openai.autolog()  # AutoGen's spans do not name the model, and without its name there is no cost


async def research(question: str, spec: Spec) -> dict[str, Any]:
    model = OpenAIChatCompletionClient(model=spec.model, model_info=ABILITIES)
    with mlflow.start_span("research") as span:
        span.set_inputs({"question": question})
        try:
            result = await build_team(spec, model).run(task=question)
        finally:
            await model.close()
        drafts = [m.content for m in result.messages if isinstance(m, TextMessage) and m.source in ANSWERERS]
        # A team that was stopped still gives a reply, so that its trace is scored and counts as a loop.
        answer = drafts[-1] if drafts else "The team was stopped before it had an answer."
        # The messages say who spoke, and the stop reason whether a limit ended the run.
        span.set_outputs({"answer": answer, **result.model_dump(mode="json", serialize_as_any=True)})
    return {"messages": [{"role": "assistant", "content": answer}], "trace_id": span.trace_id}


async def answer(messages: list[dict[str, str]]) -> dict[str, Any]:
    return await research(messages[-1]["content"], SPEC)
