"""The evaluation that `evaluate` returns: its figures, and the ways to put them into words."""

from html import escape

from cfcore.arguments import checks_keywords
from cfcore.evaluation.metrics.registry import RECALLS
from cfcore.reporting import leaderboard, tables, verdict
from cfcore.reporting.report import html_report
from cfcore.text import plural
from cfcore.workflows import evaluate as evaluating


class Evaluation(evaluating.Evaluation):
    """The outcome of testing some models, as tables, as sentences and as a report.

    Start with `headline()`, `findings()` and `table()`. The methods share these arguments:

        metric    a name such as "recall", "full_recall" or "ndcg"; by default `default_metric`
        protocol  "sampled" or "full"; by default that of `default_metric`
        n         the list length, from 1 to the `max_n` that the models were tested with
        model     a model's SPEC; by default the one with the best full recall

    In a table, a figure that does not exist is NaN, and a model that failed has its `problem`.
    """

    @classmethod
    def of(cls, figures: evaluating.Evaluation) -> "Evaluation":
        """Return the outcome of the evaluation workflow with the methods that word it."""
        return cls(figures.setup, figures.outcomes, figures.remarks, figures.pending)

    def __repr__(self) -> str:
        headline = self.headline(n=self.default_n) if self.results else "No model has a result."
        return f"<Evaluation of {plural(len(self.outcomes), 'model')}: {headline}>"

    def _repr_html_(self) -> str:
        """Return what a notebook shows: the verdict, the leaderboard and the findings."""
        n = self.default_n
        sentences = [*self.findings(n=n), *self.problems, *self.notes]
        paragraphs = "".join(f"<p>{escape(sentence)}</p>" for sentence in sentences)
        picture = self.svg(n=n) if len(self.study.cases) else ""
        return f"<p><b>{escape(self.headline(n=n))}</b></p>{picture}{paragraphs}"

    @checks_keywords
    def headline(self, metric: str | None = None, n: int = 10) -> str:
        """Return the verdict in the one sentence that the dashboard and the report start with."""
        return verdict.headline(self.standings(metric, n), self.setup.loaded.words)

    @checks_keywords
    def findings(
        self, protocol: str | None = None, n: int = 10, metric: str | None = None
    ) -> list[str]:
        """Return the verdict as sentences, followed by any warnings.

        It goes by `metric`, or without one by the recall of `protocol`. Where the test cannot tell
        the models apart, the sentences say why.
        """
        if protocol:
            self._check(protocol, n)
            metric = metric or RECALLS[protocol].name
        sentences = verdict.findings(self.standings(metric, n), self.setup.loaded.words)
        return [*sentences, *self.warnings]

    @checks_keywords
    def latex(self, metric: str | None = None, n: int = 10) -> str:
        """Return the table of one metric as LaTeX, for the package booktabs."""
        return tables.as_latex(self.standings(metric, n))

    @checks_keywords
    def markdown(self, metric: str | None = None, n: int = 10) -> str:
        """Return the table of one metric as Markdown."""
        return tables.as_markdown(self.standings(metric, n))

    @checks_keywords
    def svg(self, metric: str | None = None, n: int = 10) -> str:
        """Return the leaderboard as an SVG picture."""
        return leaderboard.leaderboard(self.standings(metric, n))

    @checks_keywords
    def report(self, metric: str | None = None, n: int = 10) -> str:
        """Return the report, as one HTML page that needs no network."""
        return html_report(self, self.standings(metric, n))
