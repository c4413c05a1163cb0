"""`rfair demo`."""


def demo() -> None:
    """Audit a small synthetic platform, offline."""
    from rfair_sql import connect
    from rfair_sql._cli.terminal import print_table
    from rfair_sql._templates import shipped

    folder = shipped("datasets") / "demo"
    with connect() as opened:
        opened.load(
            folder / "reviews.parquet",
            items=folder / "items.parquet",
            reviewers=folder / "reviewers.parquet",
            order_by="date desc",
            utility="useful + 1",
        )
        opened.add_query("stars desc")
        print_table(opened.summary(["membership", "device"]))
