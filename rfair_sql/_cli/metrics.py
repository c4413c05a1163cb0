"""`rfair metrics`."""

from dataclasses import asdict, dataclass
from typing import Annotated, Literal

from typer import Option

from rfair_sql._cli.inputs import Inputs
from rfair_sql._cli.opening import add_groups, input_paths, opened
from rfair_sql._cli.option_groups import with_option_groups
from rfair_sql._cli.options import Database, GroupBy, MaxGroups, Output, TopK
from rfair_sql._cli.shares import parse_shares
from rfair_sql._errors import RFairError
from rfair_sql._flat.defaults import DECAY, P
from rfair_sql._options import ATTENTION, MAX_GROUPS


@dataclass(kw_only=True)
class MetricOptions:
    """Each field is the argument of `Audit.group_metrics` that has its name."""

    metric: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="EXP, EXPU, EXPRU, AWRF, ERBE, ERBP, ERBR, ARP, NDKL or IAA. Repeatable. "
            "By default, all that the data allows.",
        ),
    ] = None
    candidate_id: Annotated[
        str | None, Option(metavar="SQL", help="What is ranked.  [default: candidate_id]")
    ] = None
    clicks: Annotated[
        str | None, Option(metavar="SQL", help="The click rate, for EXPRU.  [default: clicks]")
    ] = None
    candidates: Annotated[
        str | None, Option(metavar="PATH", help="The whole pool, with each candidate's group.")
    ] = None
    p: Annotated[float, Option("--p", metavar="X", help="AWRF's attention at the top.")] = P
    decay: Annotated[float, Option(metavar="X", help="The patience in ERBE, ERBP, ERBR.")] = DECAY
    pooling: Annotated[Literal["mean", "sum"], Option(help="How rankings are combined.")] = "mean"
    per_ranking: Annotated[bool, Option("--per-ranking", help="Measure each one apart.")] = False
    top_k: TopK = None
    attention: Annotated[str, Option(metavar="SQL", help="Attention by position.")] = ATTENTION
    max_groups: MaxGroups = MAX_GROUPS


@with_option_groups
def metrics(
    *,
    inputs: Inputs,
    group_by: GroupBy = None,
    level: Annotated[
        Literal["summary", "group"], Option(help="A value for each combo, or for each group.")
    ] = "summary",
    options: MetricOptions,
    combo: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="MinMaxRatio, MaxMinRatio, MaxMinDiff, MaxAbsDiff, MeanAbsDev, LTwo or Variance. "
            "Repeatable. By default, all.",
        ),
    ] = None,
    target: Annotated[
        str | None, Option(metavar="SHARES", help="NDKL's target, as in a=0.3,b=0.7.")
    ] = None,
    output: Output,
    database: Database,
) -> None:
    """Measure flat rankings with the ten metrics of FairRankTune.

    \b
    rfair metrics rankings.csv --group-by gender --combo MinMaxRatio
    rfair metrics people.csv --ranking-id 1 --order-by "score desc" --group-by gender --level group
    """
    if level == "group" and (combo or target):
        raise RFairError("--combo and --target have no part in --level group. Leave them out.")
    shares = parse_shares("--target", target)
    output.check()
    with opened(inputs, database) as audit:
        pool = [options.candidates] if options.candidates else []
        names = group_by if pool and group_by else add_groups(audit, group_by)
        groups = names[0] if len(names) == 1 else names
        if level == "group":
            table = audit.group_metrics(groups, **asdict(options))
        else:
            table = audit.metrics(groups, combo=combo, target=shares, **asdict(options))
        output.write(table, [*input_paths(audit, database), *pool])
