"""What an endpoint's refusal means. Servers agree on the API, and not on its errors."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

from rfair_sql._infer.pacing import requested_wait

_OUT_OF_QUOTA = re.compile(
    r"(?i)insufficient.(quota|balance|credit|funds)|credit.balance|available credits|arrearage"
    r"|(spend(ing)?|usage|key).limit|billing_|budget.(has been )?exceeded|exceeded_current_quota"
)
_ABOUT_THE_TEXT = re.compile(r"(?i)flagged|moderation|guardrail|content.(policy|filter)|safety")
# Google says "quota" of a limit per minute too, and tells them apart only in its details.
_DAILY_LIMIT = re.compile(r'"quotaId": *"[^"]*PerDay')
_RETRY_DELAY = re.compile(r'"retryDelay": *"([\d.]+)s"')


@dataclass(frozen=True)
class Refusal:
    status: int
    message: str
    codes: str
    body: str
    wait: float | None
    """The seconds that the server asks for."""

    @classmethod
    def of(cls, response: Any) -> Self | None:
        """None for a success. An error inside a 200 has the status that it gives, or else 502."""
        error = _error_in(response.text, is_failure=not response.is_success)
        status = response.status_code
        if response.is_success:
            if not error:
                return None
            code = str(error.get("code"))
            status = int(code) if re.fullmatch(r"[45]\d\d", code) else 502
        message = str(error.get("message") or error.get("detail") or "")
        codes = " ".join(str(error.get(name) or "") for name in ("code", "type", "param"))
        wait = requested_wait(response.headers)
        if wait is None and (delay := _RETRY_DELAY.search(response.text)):
            wait = float(delay[1])
        return cls(status, message, codes, response.text, wait)

    @property
    def is_out_of_quota(self) -> bool:
        if self.status == 402 or _DAILY_LIMIT.search(self.body):
            return True
        if self.wait is not None:
            return "insufficient_quota" in self.codes
        is_spent = "exceeded your current quota" in self.message and "PerMinute" not in self.body
        return is_spent or bool(_OUT_OF_QUOTA.search(f"{self.codes} {self.message}"))

    @property
    def is_about_the_key(self) -> bool:
        is_named = self.status == 400 and re.search(r"(?i)api.key", self.message)
        return self.status == 401 or bool(is_named)

    @property
    def is_about_the_text(self) -> bool:
        return bool(_ABOUT_THE_TEXT.search(f"{self.codes} {self.message}"))


def _error_in(body: str, *, is_failure: bool) -> dict[str, Any]:
    with suppress(ValueError, LookupError, TypeError, AttributeError):
        found = json.loads(body)
        found = found[0] if isinstance(found, list) else found
        if isinstance(found, dict):
            is_error = is_failure or found.get("object") == "error"
            choice = (found.get("choices") or [{}])[0]
            found = found.get("error") or choice.get("error") or (found if is_error else {})
        elif not is_failure:
            return {}
        return found if isinstance(found, dict) else {"message": found}
    return {}
