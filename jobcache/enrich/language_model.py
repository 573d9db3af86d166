"""A language model behind an OpenAI-compatible endpoint, as llama.cpp, Ollama and vLLM serve one."""

import os
from dataclasses import dataclass, field
from typing import Self

from jobcache.contract import BadInput, TaskFailure

TIMEOUT_SECONDS = 120
MAX_ANSWER_TOKENS = 24


@dataclass(frozen=True)
class LanguageModel:
    """The device's owner names it. A lease never can."""

    url: str  # such as http://localhost:11434/v1
    model: str
    key: str = field(default="", repr=False)

    @classmethod
    def from_environment(cls) -> Self | None:
        if not (url := os.environ.get("JOBCACHE_LLM_URL")):
            return None
        if not (model := os.environ.get("JOBCACHE_LLM_MODEL")):
            raise BadInput("JOBCACHE_LLM_URL is set, so JOBCACHE_LLM_MODEL must name a model that it serves.")
        return cls(url, model, os.environ.get("JOBCACHE_LLM_KEY", ""))

    def ask(self, prompt: str) -> str:
        import httpx

        request = {
            "model": self.model,
            "messages": [{"role": "user", "content": prompt}],
            "temperature": 0,
            "max_tokens": MAX_ANSWER_TOKENS,
        }
        try:
            response = httpx.post(
                f"{self.url.rstrip('/')}/chat/completions",
                json=request,
                headers={"Authorization": f"Bearer {self.key}"} if self.key else None,
                timeout=TIMEOUT_SECONDS,
                trust_env=False,
            )
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            problem = type(error).__name__
            raise TaskFailure(
                "network", f"The device's language model doesn't answer ({problem})."
            ) from error
        if response.status_code in (400, 413, 422):  # as for a prompt too long, so the next ad may do
            raise ValueError(f"the language model {self.model} answered HTTP {response.status_code}.")
        if not response.is_success:
            code = "missing_model" if response.status_code == 404 else "server_error"
            raise TaskFailure(code, f"The language model {self.model} answered HTTP {response.status_code}.")
        try:
            return str(response.json()["choices"][0]["message"]["content"] or "")
        except ValueError, LookupError, TypeError:
            raise TaskFailure("bad_response", "The language model's answer is no chat completion.") from None
