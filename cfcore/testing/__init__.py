"""The contract tests for a model of your own. They need no test framework.

`check_model(MyModel)` fits the model on a small table, and checks all that CF Lab relies on. The
built-in models pass the same checks.
"""

from cfcore.testing.runner import ContractError, check_model

__all__ = ["ContractError", "check_model"]
